// What the browser keeps, so that neither a reload nor a change of view loses it. All of a person's tabs share it.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

const listeners = new Set<() => void>();
const announce = (): void => listeners.forEach((listener) => listener());
addEventListener("storage", announce);

/** Calls the listener after each change, by this tab or another. */
export function onStored(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

let study = "";
/** Another folder may be served at this address later, and must not be sent this one's drafts. */
export const enterStudy = (id: string): void => void (study = id);
export const inStudy = (name: string): string => `${study} ${name}`;

/** What the browser had no room for. It lasts only as long as this tab. */
const overflow = new Map<string, string>();
export const isOverflowing = (): boolean => overflow.size > 0;
addEventListener("beforeunload", (event) => isOverflowing() && event.preventDefault());

export const stored = (key: string): string | null => overflow.get(key) ?? localStorage.getItem(key);

export const storedKeys = (start: string): string[] =>
  [...new Set([...Object.keys(localStorage), ...overflow.keys()])].filter((key) => key.startsWith(start)).sort();

function fits(key: string, text: string): boolean {
  try {
    localStorage.setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

/** Histories of undoing are all that grows, and they give way to anything else. */
const HISTORY = " history ";
export const historyKey = (name: string): string => study + HISTORY + name;

function keep(key: string, text: string): boolean {
  if (fits(key, text)) return true;
  const histories = Object.keys(localStorage).filter((own) => own.startsWith(HISTORY, own.indexOf(" ")));
  for (const history of histories) {
    localStorage.removeItem(history);
    if (fits(key, text)) return true;
  }
  return false;
}

export function store(key: string, text: string | undefined): void {
  if (text === undefined) {
    overflow.delete(key);
    localStorage.removeItem(key);
  } else overflow.set(key, text);
  for (const [own, waiting] of overflow) if (keep(own, waiting)) overflow.delete(own);
  announce();
}

/** Undefined for what is absent or damaged. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters
export function parseStored<T>(text: string | null): T | undefined {
  try {
    return text === null ? undefined : (JSON.parse(text) as T);
  } catch {
    return undefined;
  }
}

/** Draws again when what `read` gives has changed, in this tab or another. */
export function useStored<T extends string | boolean | null>(read: () => T): T {
  const [, setSeen] = useState<T>(read);
  useLayoutEffect(() => {
    const listener = (): void => setSeen(read());
    listener();
    return onStored(listener);
  });
  return read();
}

/** A person's own setting, whichever folder is served. */
export function useLocalStorage(name: string, first = ""): [string, (value: string) => void] {
  return [useStored(() => stored(name)) ?? first, (next) => store(name, next)];
}

/** What is typed or drawn, and not yet saved. It must be JSON. Setting it to `blank` forgets it. */
export function useDraft<T>(name: string, blank: T): [T, (next: T | ((last: T) => T)) => void] {
  const key = inStudy(`draft ${name}`);
  const orBlank = (value: T | undefined): T => (value === undefined ? blank : value);
  const set = (next: T | ((last: T) => T)): void => {
    const text = JSON.stringify(next instanceof Function ? next(orBlank(parseStored<T>(stored(key)))) : next);
    store(key, text === JSON.stringify(blank) ? undefined : text);
  };
  const text = useStored(() => stored(key));
  return [orBlank(useMemo(() => parseStored<T>(text), [text])), set];
}
