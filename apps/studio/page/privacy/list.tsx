import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { once } from "../parts.js";

export interface Item {
  key: string;
  name: string;
  /** Rows are in its order, and otherwise as they came. */
  rank?: number;
  /** Where it comes from. */
  detail?: string;
  remove: () => void;
  undo?: () => void;
}

interface Props {
  items: readonly Item[];
  words: [action: string, done: string];
}

/** A row outlasts its item, so that no other slides under the pointer or the focus, and so that it can be put back. */
export function HiddenList({ items, words: [action, done] }: Props): VNode {
  const rows = useRef(new Map<string, Item>()).current;
  for (const item of items) rows.set(item.key, item);
  if (rows.size === 0) return <p class="muted">None yet.</p>;
  const row = ({ key, name, detail, remove, undo }: Item): VNode => {
    const gone = !items.some((item) => item.key === key);
    return (
      <li key={key} class={`row ${gone ? "gone" : ""}`}>
        <span>
          {name}
          {detail && <small class="muted">{detail}</small>}
        </span>
        <button
          type="button"
          class="quiet"
          aria-label={`Undo ${name}`}
          style={{ visibility: gone && undo ? "visible" : "hidden" }}
          onClick={undo && once(undo)}
        >
          Undo
        </button>
        <button
          type="button"
          class="quiet"
          aria-label={`${gone ? done : action} ${name}`}
          aria-disabled={gone}
          onClick={gone ? undefined : once(remove)}
        >
          {gone ? done : action}
        </button>
      </li>
    );
  };
  return <ul class="hidden">{[...rows.values()].sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0)).map(row)}</ul>;
}
