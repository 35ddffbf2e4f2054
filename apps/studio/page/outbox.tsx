// Saves wait in the browser's storage until the server has them on disk. Any tab may send any, so each must be
// harmless to send twice.
import type { VNode } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { post, type Failure } from "./api.js";
import { refresh, useSession } from "./hooks.js";
import { inStudy, store, useStored } from "./storage.js";

export interface Save<Body extends object = object> {
  url: string;
  body: Body;
  /** What it is, for a person: "Your labels of case1.mp4". Saves with the same words are sent in order. */
  what: string;
  /** Addresses that start with any of these are loaded again before it leaves the outbox. */
  outdates?: string[];
  failure?: { code: string; message: string };
}

const RETRY_MILLISECONDS = 2000;

/** `crypto.randomUUID` is absent from a page that a tablet reaches by plain HTTP. */
export const makeId = (): string => [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("");

const keys = (): string[] =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(inStudy("save ")))
    .sort();
const read = (key: string): Save | null => JSON.parse(localStorage.getItem(key) ?? "null") as Save | null;

export function enqueue(save: Save): void {
  const last = Number(keys().at(-1)?.split(" ").at(-2) ?? 0);
  store(inStudy(`save ${Math.max(Date.now(), last + 1)} ${makeId()}`), JSON.stringify(save));
  void send();
}

let sending = false;

async function send(): Promise<void> {
  if (sending) return;
  sending = true;
  const [tried, stuck] = [new Set<string>(), new Set<string>()];
  for (let key; (key = keys().find((own) => !tried.has(own)));) {
    tried.add(key);
    const save = read(key);
    if (!save || stuck.has(save.what)) continue;
    try {
      await post(save.url, save.body);
      await refresh(...(save.outdates ?? []));
      store(key, undefined);
    } catch (error) {
      const { code, message } = error as Failure;
      stuck.add(save.what);
      if (read(key)) store(key, JSON.stringify({ ...save, failure: { code, message } }));
    }
  }
  sending = false;
}

/** What is not on disk yet, oldest first. A view draws these over what the server has. */
export function useUnsaved<Body extends object>(url?: string): (Save<Body> & { key: string })[] {
  const text = useStored(
    () =>
      `[${keys()
        .map((key) => `[${JSON.stringify(key)},${localStorage.getItem(key)}]`)
        .join()}]`,
  );
  return useMemo(
    () =>
      (JSON.parse(text) as [string, Save<Body> | null][]).flatMap(([key, save]) =>
        save && (url === undefined || save.url === url) ? { ...save, key } : [],
      ),
    [text, url],
  );
}

/** Keeps sending, and shows each save that has failed until it succeeds or is given up. */
export function FailedSaves(): VNode {
  const [unsaved, signedIn] = [useUnsaved(), useSession()];
  useEffect(() => {
    if (!signedIn) return undefined;
    void send();
    const timer = setInterval(() => void send(), RETRY_MILLISECONDS);
    return () => clearInterval(timer);
  }, [signedIn]);
  return (
    <>
      {unsaved.map(
        ({ key, what, failure }) =>
          failure && (
            <div key={key} class="problem" role="alert">
              <p>
                <strong>Not saved: {what}.</strong> {failure.message} This browser keeps the change, and goes on trying.
              </p>
              <button type="button" onClick={() => confirm("Give up this change for good?") && store(key, undefined)}>
                Give it up
              </button>
            </div>
          ),
      )}
    </>
  );
}
