// The search field. It filters the list once typing pauses, so a key press never waits for a search.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { JobSession } from "../../state/job-session.ts";
import { formatCount } from "../../text/format.ts";

const SEARCH_DELAY_MS = 200;

export interface SearchProps {
  session: JobSession;
  searchRef: RefObject<HTMLInputElement | null>;
}

export function SearchField({ session: { list, cursor }, searchRef }: SearchProps) {
  const timerRef = useRef<number>(undefined);
  const { search } = list.options.value;
  useLayoutEffect(() => {
    searchRef.current!.value = search;
  }, [search]);

  const applySearch = () => {
    clearTimeout(timerRef.current);
    const input = searchRef.current;
    if (input && input.value !== list.options.peek().search) list.setOptions({ search: input.value });
  };
  const scheduleSearch = () => {
    clearTimeout(timerRef.current);
    timerRef.current = window.setTimeout(applySearch, SEARCH_DELAY_MS);
  };
  const handleKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    applySearch();
    cursor.focusEditor();
  };
  return (
    <div role="search">
      <span class="muted" role="status">
        {search.trim() && formatCount(list.indices.value.length, "result")}
      </span>
      <input
        ref={searchRef}
        type="search"
        dir="auto"
        aria-label="Search"
        placeholder="Search text or number"
        onInput={scheduleSearch}
        onBlur={applySearch}
        onKeyDown={handleKeyDown}
      />
    </div>
  );
}
