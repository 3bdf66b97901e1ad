// The list of segments. Only the visible rows and the active one are in the DOM.

import { defaultRangeExtractor, type Range, type Virtualizer } from "@tanstack/virtual-core";
import { useCallback, useLayoutEffect, useRef } from "preact/hooks";
import type { JobSession } from "../../state/job-session.ts";
import { SegmentCells } from "./segment-row.tsx";
import { useVirtualizer } from "./use-virtualizer.ts";

const ESTIMATED_ROW_HEIGHT = 56;
/** Keeps the active segment's neighbours in view. */
const SCROLL_PADDING = 80;

function handleRowClick(session: JobSession, index: number, event: MouseEvent): void {
  const clickedElement = event.target as Element;
  const isSelectingText =
    getSelection()?.isCollapsed === false && !document.activeElement?.closest(".editor");
  if (isSelectingText || clickedElement.closest(".editor, button")) return;
  session.cursor.activateSegment(index, { clickPoint: { left: event.clientX, top: event.clientY } });
}

function useActiveRowScrolling(
  session: JobSession,
  virtualizer: Virtualizer<HTMLElement, HTMLElement>,
): void {
  const { list, cursor } = session;
  const activePosition = cursor.position.value;
  const scrollToActiveRow = () => {
    if (activePosition >= 0) virtualizer.scrollToIndex(activePosition);
  };
  const focusRequest = cursor.focusRequest.value;
  useLayoutEffect(() => {
    // A clicked row is visible, and must stay under the pointer.
    if (focusRequest && !focusRequest.clickPoint) scrollToActiveRow();
  }, [focusRequest, activePosition]);
  // A rejection makes the row taller.
  const rejection = session.rejections.value.get(cursor.activeIndex.value ?? -1);
  useLayoutEffect(() => {
    if (rejection) scrollToActiveRow();
  }, [rejection]);
  useLayoutEffect(scrollToActiveRow, [list.options.value]);
  // New scores can insert rows above the active one. It stays in view, unless the user has scrolled away.
  const wasActiveVisible = useRef(false);
  useLayoutEffect(() => {
    if (wasActiveVisible.current && !focusRequest) scrollToActiveRow();
  }, [activePosition]);
  useLayoutEffect(() => {
    const { range } = virtualizer;
    wasActiveVisible.current =
      range !== null && range.startIndex <= activePosition && activePosition <= range.endIndex;
  });
}

export function SegmentTable({ session }: { session: JobSession }) {
  const { store, list, cursor } = session;
  const scrollRef = useRef<HTMLDivElement>(null);
  const indices = list.indices.value;
  const activePosition = cursor.position.value;

  // The editor keeps the focus and its IME composition when it scrolls out of view.
  const rangeExtractor = useCallback(
    (range: Range) => {
      const positions = new Set(defaultRangeExtractor(range));
      if (activePosition >= 0) positions.add(activePosition);
      return [...positions].sort((a, b) => a - b);
    },
    [activePosition],
  );
  const virtualizer = useVirtualizer({
    count: indices.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => ESTIMATED_ROW_HEIGHT,
    getItemKey: useCallback((position: number) => indices[position]!, [indices]),
    rangeExtractor,
    overscan: 4,
    scrollPaddingStart: SCROLL_PADDING,
    scrollPaddingEnd: SCROLL_PADDING,
  });

  useActiveRowScrolling(session, virtualizer);

  const items = virtualizer.getVirtualItems();
  session.assistant.visibleIndices = items.map((item) => indices[item.index]!);
  return (
    <div class="segment-table" role="table" aria-label="Segments" aria-rowcount={indices.length + 1}>
      <div role="row" aria-rowindex={1} class="segment-row header-row">
        <div role="columnheader" class="number-cell">
          No.
        </div>
        <div role="columnheader">Source</div>
        <div role="columnheader">Translation</div>
        <div role="columnheader">Status</div>
      </div>
      <div ref={scrollRef} role="rowgroup" class="segment-scroller">
        <div class="segment-rows" style={{ height: `${virtualizer.getTotalSize()}px` }}>
          {items.map(({ index: position, start }) => {
            const index = indices[position]!;
            const view = store.getView(index)!;
            const isActive = position === activePosition;
            return (
              <div
                key={index}
                ref={virtualizer.measureElement}
                data-index={position}
                role="row"
                aria-rowindex={position + 2}
                aria-current={isActive ? "true" : undefined}
                class={`segment-row ${view.status}`}
                style={{ transform: `translateY(${start}px)` }}
                onClick={(event) => handleRowClick(session, index, event)}
              >
                <SegmentCells session={session} view={view} isActive={isActive} />
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}
