// Binds TanStack Virtual to Preact. Its own binding is for React only.

import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type VirtualizerOptions,
} from "@tanstack/virtual-core";
import { useLayoutEffect, useState } from "preact/hooks";

type Options = VirtualizerOptions<HTMLElement, HTMLElement>;

export function useVirtualizer(
  options: Omit<Options, "observeElementRect" | "observeElementOffset" | "scrollToFn">,
): Virtualizer<HTMLElement, HTMLElement> {
  const [, setChangeCount] = useState(0);
  const completeOptions: Options = {
    ...options,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: () => setChangeCount((count) => count + 1),
  };
  const [virtualizer] = useState(() => new Virtualizer(completeOptions));
  virtualizer.setOptions(completeOptions);
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());
  return virtualizer;
}
