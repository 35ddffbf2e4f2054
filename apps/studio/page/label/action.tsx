import type { ComponentChildren, VNode } from "preact";

interface Props {
  /** Its key, which is shown but is no part of its name. */
  keys?: string;
  run: () => unknown;
  disabled?: boolean;
  class?: string;
  children: ComponentChildren;
}

export function Action({ keys, run, children, ...rest }: Props): VNode {
  return (
    <button type="button" aria-keyshortcuts={keys} onClick={() => run()} {...rest}>
      {children}
      {keys && <kbd aria-hidden="true">{keys === "Delete" ? "Del" : keys === "Escape" ? "Esc" : keys}</kbd>}
    </button>
  );
}
