// Saves wait in the browser's storage until the server has them on disk. Any tab may send any, so each must be
// harmless to send twice.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { Failure, post } from "./api.js";
import { refresh, useSession } from "./hooks.js";
import { inStudy, isOverflowing, parseStored, store, stored, storedKeys, useStored } from "./storage.js";

export interface Save<Body extends object = object> {
  url: string;
  body: Body;
  /** What it is, for a person: "Your labels of case1.mp4". */
  what: string;
  /** What was typed, to be shown if the save fails. */
  typed?: string[];
  /** Saves of one queue are sent in order. The default is `what`. */
  queue?: string;
  /** Addresses that start with any of these are loaded again before it leaves the outbox. */
  outdates?: string[];
  failure?: Pick<Failure, "code" | "message" | "status">;
  /** It is on disk, and stays only until what it outdates has been loaded again. */
  sent?: true;
}
export type Unsaved<Body extends object = object> = Save<Body> & { key: string };

const RETRY_MILLISECONDS = 2000;
const SLOW_MILLISECONDS = 15_000;
const GIVE_UP_MILLISECONDS = 120_000;
const SLOW = { code: "SLOW", message: "The studio has not answered yet." };
/** The server has understood and said no, so it would say the same again. */
const REFUSALS = [400, 409, 410, 413];
/** Of those, the ones that say only that the moment was wrong. */
const PASSING = ["CHANGED", "CANCELLED"];

/** It is not tried again until a person asks, and holds up no later save. */
export const isRefused = ({ failure }: Pick<Save, "failure">): boolean =>
  failure !== undefined && REFUSALS.includes(failure.status ?? 0) && !PASSING.includes(failure.code);

/** `crypto.randomUUID` is absent from a page that a tablet reaches by plain HTTP. */
export const makeId = (): string => [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("");

const keys = (): string[] => storedKeys(inStudy("save "));

/** So that a save stays the same object until it changes. */
let parsed = new Map<string, { text: string | null; save?: Unsaved }>();

/** What `useUnsaved` gives, at this very moment. */
export function unsaved<Body extends object>(url?: string): Unsaved<Body>[] {
  const last = parsed;
  parsed = new Map();
  for (const key of keys()) {
    const text = stored(key);
    const known = last.get(key);
    const save = known?.text === text ? undefined : parseStored<Save>(text);
    parsed.set(key, known?.text === text ? known : { text, save: save && { ...save, key } });
  }
  return [...parsed.values()].flatMap(({ save }) =>
    save && (url === undefined || save.url === url) ? (save as Unsaved<Body>) : [],
  );
}

/** Unless another tab, or the person, has taken it out meanwhile. */
function update(key: string, changed: Partial<Save>): void {
  const save = parseStored<Save>(stored(key));
  if (save && !save.sent) store(key, JSON.stringify({ ...save, ...changed }));
}

export function enqueue(save: Save): void {
  const last = Number(keys().at(-1)?.split(" ").at(-2) ?? 0);
  store(inStudy(`save ${Math.max(Date.now(), last + 1)} ${makeId()}`), JSON.stringify(save));
  send();
}

async function atMost<T>(milliseconds: number, work: Promise<T>): Promise<T> {
  let timer: number | undefined;
  const late = new Promise<never>(
    (_, reject) => (timer = setTimeout(() => reject(new Failure(SLOW.code, SLOW.message)), milliseconds)),
  );
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

const isWaiting = (save: Save): boolean => !save.sent && !isRefused(save);

const queueOf = ({ queue, what }: Save): string => queue ?? what;

const nextOf = (queue: string): Unsaved | undefined =>
  unsaved().find((save) => isWaiting(save) && queueOf(save) === queue);

/** Whether the saves behind it may go. */
async function sendOne({ key, url, body }: Unsaved): Promise<boolean> {
  const timer = setTimeout(() => update(key, { failure: SLOW }), SLOW_MILLISECONDS);
  try {
    await atMost(GIVE_UP_MILLISECONDS, post(url, body));
    update(key, { sent: true, failure: undefined });
    return true;
  } catch (error) {
    const { code, message, status } = error as Failure;
    const failure = { code, message, status };
    update(key, { failure });
    return isRefused({ failure });
  } finally {
    clearTimeout(timer);
  }
}

const sending = new Set<string>();

async function sendAll(queue: string): Promise<void> {
  sending.add(queue);
  const inTurn = async (): Promise<void> => {
    for (let save; (save = nextOf(queue)) && (await sendOne(save));) void settle();
  };
  // Otherwise a slow tab's copy of a save could arrive after a later save. Plain HTTP has no locks.
  await (isSecureContext ? navigator.locks.request(inStudy(queue), inTurn) : inTurn());
  sending.delete(queue);
  // One may have come while the lock was being given back.
  if (nextOf(queue) && !nextOf(queue)!.failure) void sendAll(queue);
}

let isSettling = false;

/** One reload serves all that has been sent by then, and nothing waits for it to be sent. */
async function settle(): Promise<void> {
  if (isSettling) return;
  isSettling = true;
  for (let sent; (sent = unsaved().filter((save) => save.sent)).length > 0;) {
    const outdated = new Set(sent.flatMap(({ outdates = [] }) => outdates));
    // A view shows its own failure to load.
    await atMost(SLOW_MILLISECONDS, refresh(...outdated)).catch(() => undefined);
    for (const { key } of sent) store(key, undefined);
  }
  isSettling = false;
}

function send(): void {
  for (const queue of new Set(unsaved().filter(isWaiting).map(queueOf))) if (!sending.has(queue)) void sendAll(queue);
  void settle();
}

/** What the server's replies may not show yet, oldest first. A view draws these over what the server has. */
export function useUnsaved<Body extends object>(url?: string): Unsaved<Body>[] {
  const state = useStored(() => JSON.stringify(unsaved(url).map(({ key, failure, sent }) => [key, failure, sent])));
  return useMemo(() => unsaved<Body>(url), [state]);
}

/** Whether one of these has been given up since the last was made, so that their absence does not mean saved. */
export function useGivenUp(saves: readonly Unsaved[]): boolean {
  const last = useRef({ saves, isGivenUp: false });
  const lacks = (all: readonly Unsaved[], { key }: Unsaved): boolean => !all.some((own) => own.key === key);
  const isNew = saves.some((save) => lacks(last.current.saves, save));
  const hasLeft = last.current.saves.some((save) => save.failure && lacks(saves, save));
  last.current = { saves, isGivenUp: hasLeft || (last.current.isGivenUp && !isNew) };
  return last.current.isGivenUp;
}

interface Attempt {
  /** By which a view finds its own. */
  about: string;
  what: string;
  /** Whether the caller shows a refusal itself, so that only other failures are kept. */
  ownsRefusal?: boolean;
}
type FailedAttempt = Attempt & { message: string };

const attemptKey = (what = ""): string => inStudy(`failed ${what}`);

/** For a change that must not arrive late. It is sent once, and its failure shows until it succeeds or is given up. */
export async function attempt<T>(tried: Attempt, work: () => Promise<T>): Promise<T> {
  try {
    const result = await work();
    store(attemptKey(tried.what), undefined);
    return result;
  } catch (error) {
    const failure = error as Failure;
    const isShown = tried.ownsRefusal && isRefused({ failure });
    store(attemptKey(tried.what), isShown ? undefined : JSON.stringify({ ...tried, message: failure.message }));
    throw error;
  }
}

export function useFailedAttempts(about?: string): FailedAttempt[] {
  const texts = useStored(() => JSON.stringify(storedKeys(attemptKey()).map(stored)));
  return (JSON.parse(texts) as string[])
    .flatMap((text) => parseStored<FailedAttempt>(text) ?? [])
    .filter((own) => about === undefined || own.about === about);
}

function FailedSave({ save }: { save: Unsaved }): VNode {
  const { key, what, failure, typed = [] } = save;
  const retry = (): void => {
    update(key, { failure: undefined });
    send();
  };
  return (
    <div class="problem" role="alert">
      <p>
        <strong>Not saved: {what}.</strong> {failure!.message} This browser keeps the change
        {isRefused(save) ? "." : ", and goes on trying."}
      </p>
      {isRefused(save) && typed.map((text) => <p>“{text}”</p>)}
      <div class="row">
        {isRefused(save) && (
          <button type="button" onClick={retry}>
            Try again
          </button>
        )}
        <button type="button" onClick={() => confirm("Give up this change for good?") && store(key, undefined)}>
          Give it up
        </button>
      </div>
    </div>
  );
}

/** Keeps sending, and shows each save that has failed until it succeeds or is given up. */
export function FailedSaves(): VNode {
  const saves = useUnsaved();
  const attempts = useFailedAttempts();
  const signedIn = useSession();
  const isFull = useStored(isOverflowing);
  useEffect(() => {
    if (!signedIn) return undefined;
    send();
    const timer = setInterval(() => send(), RETRY_MILLISECONDS);
    return () => clearInterval(timer);
  }, [signedIn]);
  return (
    <>
      {saves.map((save) => save.failure && <FailedSave key={save.key} save={save} />)}
      {attempts.map(({ what, message }) => (
        <div key={what} class="problem" role="alert">
          <p>
            <strong>Not saved: {what}.</strong> {message} It is not tried again until you repeat it.
          </p>
          <button type="button" onClick={() => store(attemptKey(what), undefined)}>
            Give it up
          </button>
        </div>
      ))}
      {isFull && (
        <p class="problem" role="alert">
          This browser's storage is full. Saving still works, but keep this tab open until your work is saved.
        </p>
      )}
    </>
  );
}
