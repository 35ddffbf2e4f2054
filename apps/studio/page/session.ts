// A cookie would be sent to every port of this host, and so to other users' programs. Storage is for one port alone.
import type { Session } from "../src/schemas.js";

/** Behind a proxy, two studios may share a port. */
const NAME = `session ${location.pathname}`;
const listeners = new Set<() => void>();
const stored = (): Session | undefined =>
  (JSON.parse(localStorage.getItem(NAME) ?? "null") as Session | null) ?? undefined;

export let session = stored();

function adopt(): void {
  session = stored();
  for (const listener of listeners) listener();
}

// To sign in in one tab is to do so in all.
addEventListener("storage", ({ key }) => key === NAME && adopt());

export function keepSession(given: Session): void {
  localStorage.setItem(NAME, JSON.stringify(given));
  adopt();
}

/** Unless a newer one has taken its place. */
export function endSession(refused: Session | undefined): void {
  if (stored()?.key === refused?.key) localStorage.removeItem(NAME);
  adopt();
}

/** Returns what stops it. */
export function onSession(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
