// Long lists, of which only the rows in sight are drawn.
import {
  defaultRangeExtractor,
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type Range,
} from "@tanstack/virtual-core";
import type { ComponentChildren, RefObject, VNode } from "preact";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";

type Style = Record<string, string>;

export interface VirtualOptions {
  count: number;
  /** A guess at a row's height in pixels. Each is measured once it is drawn. */
  size: number;
  /** A row to bring into sight, whenever this changes. Tab enters the list there. */
  current?: number;
}

export interface VirtualRow {
  index: number;
  /** For the row's links and buttons, so that Tab visits one row, and then leaves the list. */
  tabIndex: 0 | -1;
  /** For the row's element. */
  props: { ref: (element: HTMLElement | null) => void; "data-index": number; style: Style; onFocusIn: () => void };
}

export interface Virtual {
  /** The `ref` of the element that scrolls, which needs a bounded height. */
  scroller: RefObject<HTMLDivElement | null>;
  /** For the element within it that holds the rows. */
  track: { style: Style; onKeyDown: (event: KeyboardEvent) => void };
  rows: VirtualRow[];
}

/** Home, End and the arrows left and right are the player's, so the list's ends take Ctrl or Command. */
function stepOf({ key, ctrlKey, metaKey, altKey }: KeyboardEvent, page: number): number | undefined {
  if (ctrlKey || metaKey) return { Home: -Infinity, End: Infinity }[key];
  return altKey ? undefined : { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page }[key];
}

/** The arrows up and down, Page Up and Page Down move the focus from row to row. */
export function useVirtual({ count, size, current = -1 }: VirtualOptions): Virtual {
  const scroller = useRef<HTMLDivElement>(null);
  const [, redraw] = useState({});
  const [visited, setVisited] = useState(0);
  const active = Math.min(visited, count - 1);
  const isMoving = useRef(false);
  // The row that has the focus stays, however far the list is scrolled.
  const rangeExtractor = useCallback(
    (range: Range) => [...new Set([...defaultRangeExtractor(range), active])].sort((a, b) => a - b),
    [active],
  );
  const options = {
    ...{ count, rangeExtractor, observeElementRect, observeElementOffset },
    overscan: 6,
    getScrollElement: () => scroller.current,
    estimateSize: () => size,
    scrollToFn: elementScroll,
    onChange: () => redraw({}),
  };
  const [list] = useState(() => new Virtualizer<HTMLDivElement, HTMLElement>(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), []);
  useLayoutEffect(() => {
    list._willUpdate();
    const row = isMoving.current && scroller.current?.querySelector(`[data-index="${active}"]`);
    if (!row) return;
    isMoving.current = false;
    const stop = row.matches("[tabindex]") ? row : row.querySelector("a[href], button:enabled, [tabindex]");
    (stop as HTMLElement | null)?.focus({ preventScroll: true });
  });
  useLayoutEffect(() => {
    if (current < 0 || current >= count) return;
    if (!scroller.current?.contains(document.activeElement)) setVisited(current);
    list.scrollToIndex(current);
  }, [current, current < count]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = stepOf(event, Math.max(1, list.range ? list.range.endIndex - list.range.startIndex : 1));
    if (step === undefined || (event.target as Element).matches("input, select, textarea")) return;
    event.preventDefault();
    event.stopPropagation();
    const next = Math.min(Math.max(active + step, 0), count - 1);
    isMoving.current = next !== active;
    setVisited(next);
    list.scrollToIndex(next);
  }

  const rows = list.getVirtualItems().map(({ index, start }): VirtualRow => {
    const style = { position: "absolute", top: `${start}px`, left: "0", right: "0" };
    return {
      index,
      tabIndex: index === active ? 0 : -1,
      props: { ref: list.measureElement, "data-index": index, style, onFocusIn: () => setVisited(index) },
    };
  });
  const style = { position: "relative", height: `${list.getTotalSize()}px` };
  return { scroller, track: { style, onKeyDown }, rows };
}

interface ListProps<Item> extends Omit<VirtualOptions, "count"> {
  items: readonly Item[];
  label: string;
  /** Of the element that scrolls. It must give that a height, or a greatest height. */
  class: string;
  children: (item: Item, row: Pick<VirtualRow, "index" | "tabIndex">) => ComponentChildren;
}

export function VirtualList<Item>({ items, label, class: name, children, ...options }: ListProps<Item>): VNode {
  const { scroller, track, rows } = useVirtual({ ...options, count: items.length });
  return (
    <div ref={scroller} class={name} style={{ overflow: "auto" }}>
      <ul aria-label={label} {...track}>
        {rows.map((row) => (
          <li key={row.index} aria-setsize={items.length} aria-posinset={row.index + 1} {...row.props}>
            {children(items[row.index]!, row)}
          </li>
        ))}
      </ul>
    </div>
  );
}
