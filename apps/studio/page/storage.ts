// What the browser keeps, so that neither a reload nor a change of view loses it. All of a person's tabs share it.
import { useLayoutEffect, useState } from "preact/hooks";

const listeners = new Set<() => void>();
const announce = (): void => listeners.forEach((listener) => listener());
addEventListener("storage", announce);

let study = "";
/** Another folder may be served at this address later, and must not be sent this one's drafts. */
export const enterStudy = (id: string): void => void (study = id);
export const inStudy = (name: string): string => `${study} ${name}`;

export function store(key: string, text: string | undefined): void {
  if (text === undefined) localStorage.removeItem(key);
  else localStorage.setItem(key, text);
  announce();
}

/** Draws again when what `read` gives has changed, in this tab or another. */
export function useStored<T extends string | null>(read: () => T): T {
  const [, setSeen] = useState<T>();
  useLayoutEffect(() => {
    const listener = (): void => setSeen(read());
    listener();
    listeners.add(listener);
    return () => listeners.delete(listener);
  });
  return read();
}

/** A person's own setting, whichever folder is served. */
export function useLocalStorage(name: string, first = ""): [string, (value: string) => void] {
  return [useStored(() => localStorage.getItem(name)) ?? first, (next) => store(name, next)];
}

/** What is typed or drawn, and not yet saved. It must be JSON. Setting it to `blank` forgets it. */
export function useDraft<T>(name: string, blank: T): [T, (next: T | ((last: T) => T)) => void] {
  const key = inStudy(`draft ${name}`);
  const parse = (text: string | null): T => (text === null ? blank : (JSON.parse(text) as T));
  const set = (next: T | ((last: T) => T)): void => {
    const text = JSON.stringify(next instanceof Function ? next(parse(localStorage.getItem(key))) : next);
    store(key, text === JSON.stringify(blank) ? undefined : text);
  };
  return [parse(useStored(() => localStorage.getItem(key))), set];
}
