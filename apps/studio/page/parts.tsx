// Small pieces that every view uses.
import type { Progress } from "@surgkit/base";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { LoadState } from "./hooks.js";

export function Problem({ failure, retry }: { failure?: { message: string }; retry?: () => void }): VNode | null {
  const shown = useRef<HTMLDivElement>(null);
  // It may appear in a part of a list that has been scrolled away.
  useLayoutEffect(() => {
    shown.current?.scrollIntoView({ block: "nearest" });
  }, [failure?.message]);
  if (!failure) return null;
  return (
    <div ref={shown} class="problem" role="alert">
      <p>{failure.message}</p>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Notices({ notices }: { notices: readonly string[] }): VNode | null {
  return notices.length === 0 ? null : (
    <ul class="notices">
      {notices.map((notice) => (
        <li>{notice}</li>
      ))}
    </ul>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** Shows what has loaded, or why it has not. */
export function Await<T>({
  loaded,
  label,
  children,
}: {
  loaded: LoadState<T>;
  label: string;
  children: (value: T) => ComponentChildren;
}): VNode {
  const { value, failure, reload } = loaded;
  return (
    <>
      <Problem failure={failure} retry={reload} />
      {value !== undefined
        ? children(value)
        : !failure && (
            <p class="muted" role="status">
              {label}…
            </p>
          )}
    </>
  );
}

export function JobProgress({
  progress: { stage, done, total, unit },
  cancel,
}: {
  progress: Progress;
  cancel: () => void;
}): VNode {
  const amount =
    total && (unit && unit !== "bytes" ? `${done} of ${total} ${unit}` : `${Math.floor((100 * done) / total)}%`);
  return (
    <div class="working">
      <span role="status">{stage}</span>
      <span class="muted">{amount}</span>
      {total ? <progress aria-label={stage} max={total} value={done} /> : <progress aria-label={stage} />}
      <button type="button" onClick={cancel}>
        Cancel
      </button>
    </div>
  );
}

interface SelectProps {
  label: string;
  value: string | number;
  onChange: (value: string) => void;
  children: ComponentChildren;
}

/** After a choice by pointer it gives up the focus, or the view's keys would go on choosing. */
export function Select({ label, value, onChange, children }: SelectProps): VNode {
  const byPointer = useRef(false);
  return (
    <select
      aria-label={label}
      value={value}
      onPointerDown={() => (byPointer.current = true)}
      onKeyDown={() => (byPointer.current = false)}
      onChange={({ currentTarget }) => {
        if (byPointer.current && !currentTarget.closest("dialog")) currentTarget.blur();
        onChange(currentTarget.value);
      }}
    >
      {children}
    </select>
  );
}

interface ChoiceProps<Value> {
  label: string;
  value: Value;
  options: readonly (readonly [Value, string])[];
  onChange: (value: Value) => void;
}

export function Choice<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <Select label={label} value={value} onChange={(chosen) => onChange(chosen as Value)}>
        {options.map(([own, name]) => (
          <option value={own}>{name}</option>
        ))}
      </Select>
    </label>
  );
}

export function Tabs<Value>({ label, value, options, onChange }: ChoiceProps<Value>): VNode {
  return (
    <div class="tabs" role="group" aria-label={label}>
      {options.map(([own, name]) => (
        <button type="button" aria-pressed={own === value} onClick={() => onChange(own)}>
          {name}
        </button>
      ))}
    </div>
  );
}

export type Tone = "plain" | "good" | "unsure" | "bad";

/** Its words must say all that its tone does. */
export const Tag = ({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode => (
  <span class={`tag ${tone}`}>{children}</span>
);

export function Table({
  caption,
  columns,
  rows,
}: {
  caption: string;
  columns: string[];
  rows: (string | number)[][];
}): VNode | null {
  if (rows.length === 0) return null;
  return (
    <table>
      <caption>{caption}</caption>
      <thead>
        <tr>
          {columns.map((name) => (
            <th scope="col">{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(([first, ...rest]) => (
          <tr>
            <th scope="row">{first}</th>
            {rest.map((cell) => (
              <td>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The inside of a `dl`. Each row has its keys, with a space between two, and what they do. */
export const keyRows = (rows: readonly (readonly [keys: string, does: string, ...unknown[]])[]): VNode[] =>
  rows.map(([keys, does]) => (
    <>
      <dt>
        {keys.split(" ").map((key) => (
          <kbd>{key}</kbd>
        ))}
      </dt>
      <dd>{does}</dd>
    </>
  ));

export const submitting =
  (action: () => unknown) =>
  (event: Event): void => {
    event.preventDefault();
    action();
  };

/** The second click of a pair would land on whatever has taken the place of what the first was for. */
export const once =
  (action: () => unknown) =>
  ({ detail: clicks }: MouseEvent): void => {
    if (clicks < 2) action();
  };

/** Enter sends a text area's form, and Shift with Enter breaks the line. */
export function enterSubmits(event: KeyboardEvent): void {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  (event.target as HTMLTextAreaElement).form!.requestSubmit();
}

/** For a `ref`. */
export const focus = (element: HTMLElement | null): void => element?.focus();
