import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Kind } from "../src/schemas.js";
import { linkTo } from "./route.js";
import { Sidebar } from "./sidebar.js";

const CHOSEN: Record<Kind, string> = { recordings: "operation", sets: "question set", runs: "run" };

interface Props {
  kind: Kind;
  view: string;
  folder: string;
  /** Empty until something is chosen. */
  path: string;
}

/** The list to choose from. Once something is chosen, it folds away behind that thing's name. */
export function Chooser({ kind, view, folder, path }: Props): VNode {
  const [isOpen, setOpen] = useState(false);
  const whole = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (!isOpen) return undefined;
    const stop = new AbortController();
    const leave = ({ target }: Event): void => setOpen(whole.current!.contains(target as Node));
    for (const name of ["pointerdown", "focusin"])
      addEventListener(name, leave, { signal: stop.signal, capture: true });
    addEventListener("click", ({ target }) => (target as Element).closest("a") && setOpen(false), stop);
    addEventListener("hashchange", () => setOpen(false), stop);
    whole.current!.querySelector("input")?.focus();
    return () => stop.abort();
  }, [isOpen]);
  function onKeyDown(event: KeyboardEvent): void {
    if (!isOpen) return;
    // The view's keys wait while the list covers it.
    event.stopPropagation();
    if (event.key !== "Escape") return;
    whole.current!.querySelector("button")!.focus();
    setOpen(false);
  }
  return (
    <section ref={whole} class={path ? "chooser folded" : "chooser"} aria-label="What is open" onKeyDown={onKeyDown}>
      {path && (
        <button type="button" class="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <strong>{path === "." ? folder : path}</strong> <span>Switch {CHOSEN[kind]} ▾</span>
        </button>
      )}
      {(isOpen || !path) && (
        <Sidebar
          kind={kind}
          folder={folder}
          current={path || undefined}
          linkTo={(own) => linkTo(view, { [kind]: own })}
        />
      )}
    </section>
  );
}
