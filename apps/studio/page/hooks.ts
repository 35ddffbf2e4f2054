import type { Progress } from "@surgkit/base";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { follow, get, type Failure } from "./api.js";
import { onSession, session } from "./session.js";

/** The session's key, which changes when the page signs in again. Undefined while it has yet to. */
export function useSession(): string | undefined {
  const [, redraw] = useState({});
  useLayoutEffect(() => onSession(() => redraw({})), []);
  return session?.key;
}

export interface LoadState<T> {
  /** While another address loads, this is still the last one's. */
  value?: T;
  failure?: Failure;
  loading: boolean;
  reload: () => void;
}

/** It loads again when `version` changes. */
export function useLoad<T>(url: string, version = ""): LoadState<T> {
  const [[round, setRound], signedIn] = [useState(0), useSession()];
  const [state, setState] = useState<{ key?: string; value?: T; failure?: Failure }>({});
  const key = [round, url, version, signedIn].join(" ");
  useEffect(() => {
    if (!signedIn) return undefined;
    const stop = new AbortController();
    const settle = (outcome: typeof state): void => {
      if (!stop.signal.aborted) setState({ key, ...outcome });
    };
    get<T>(url, stop.signal).then(
      (value) => settle({ value }),
      (failure: unknown) => settle({ failure: failure as Failure }),
    );
    return () => stop.abort();
  }, [key]);
  return { ...state, loading: state.key !== key, reload: () => setRound((last) => last + 1) };
}

export interface Job<T> {
  /** Present while it runs. */
  progress?: Progress;
  failure?: Failure;
  /** Undefined if it failed or was cancelled. */
  start: (body: object) => Promise<T | undefined>;
  cancel: () => void;
}

/** A long job on the server, which is cancelled when its view is left. */
export function useJob<T>(url: string): Job<T> {
  const [state, setState] = useState<Pick<Job<T>, "progress" | "failure">>({});
  const current = useRef<AbortController | undefined>(undefined);
  const cancel = (): void => current.current?.abort();
  useLayoutEffect(() => cancel, []);
  async function start(body: object): Promise<T | undefined> {
    const { signal } = (current.current = new AbortController());
    setState({ progress: { stage: "Starting", done: 0 } });
    try {
      const result = await follow<T>(url, body, { signal, onProgress: (progress) => setState({ progress }) });
      setState({});
      return result;
    } catch (failure) {
      setState({ failure: signal.aborted ? undefined : (failure as Failure) });
      return undefined;
    }
  }
  return { ...state, start, cancel };
}

/** Kept by the browser. */
export function useLocalStorage(name: string, first = ""): [string, (value: string) => void] {
  const [value, setValue] = useState(localStorage.getItem(name) ?? first);
  return [
    value,
    (next) => {
      localStorage.setItem(name, next);
      setValue(next);
    },
  ];
}

/** Single keys, wherever nothing is being typed. */
export function useKeys(actions: Record<string, () => unknown>): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      const typing = (event.target as Element).matches("textarea, select, input:not([type=radio], [type=range])");
      const action = actions[event.key.toLowerCase()];
      if (typing || !action || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
}
