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
  edit?: () => void;
  remove: () => void;
  undo?: () => void;
}

interface Props {
  items: readonly Item[];
  words: [action: string, done: string];
  /** The keys of those that have gone by being edited, and not restored. */
  replaced?: readonly string[];
}

/** A row outlasts its item, so that no other slides under the pointer or the focus, and so that it can be put back. */
export function HiddenList({ items, words: [action, done], replaced = [] }: Props): VNode {
  const rows = useRef(new Map<string, Item>()).current;
  for (const key of replaced) if (!items.some((item) => item.key === key)) rows.delete(key);
  for (const item of items) rows.set(item.key, item);
  if (rows.size === 0) return <p class="muted">None yet.</p>;
  const row = ({ key, name, detail, edit, remove, undo }: Item): VNode => {
    const gone = !items.some((item) => item.key === key);
    const other = gone ? undo : edit;
    return (
      <li key={key} class={`row ${gone ? "gone" : ""}`}>
        <span>
          {name}
          {detail && <small class="muted">{detail}</small>}
        </span>
        <button
          type="button"
          class="quiet"
          aria-label={`${gone ? "Undo" : "Edit"} ${name}`}
          style={{ visibility: other ? "visible" : "hidden" }}
          onClick={other && once(other)}
        >
          {gone ? "Undo" : "Edit"}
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
  return <ul class="hidden-list">{[...rows.values()].sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0)).map(row)}</ul>;
}
