import type { Progress } from "@surgkit/base";
import { QueryClient, useQuery } from "@tanstack/preact-query";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { follow, get, type Failure } from "./api.js";
import { onSession, session } from "./session.js";

/** The session's key, which changes when the page signs in again. Undefined while it has yet to. */
export function useSession(): string | undefined {
  const [, redraw] = useState({});
  useLayoutEffect(() => onSession(() => redraw({})), []);
  return session?.key;
}

export interface LoadState<T> {
  /** While another address loads, or while the server cannot be reached, this is still the last that came. */
  value?: T;
  failure?: Failure;
  loading: boolean;
  reload: () => void;
}

/** Nothing outlasts its view, since it may tell of footage that is excluded meanwhile. The server needs no internet. */
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, gcTime: 0, networkMode: "always" } },
});

/** Failures that say nothing about what was asked for. */
const PASSING = ["UNREACHABLE", "BUSY", "STOPPING", "PROCESS_DIED", "TOKEN_NEEDED"];

/** Loads again whatever is shown from an address that starts with one of these. */
export const refresh = (...starts: string[]): Promise<void> =>
  queries.invalidateQueries({
    predicate: ({ queryKey: [url] }) => starts.some((start) => (url as string).startsWith(start)),
  });

/** It loads again when `version` changes, when the tab is returned to, and `every` so many milliseconds. */
export function useLoad<T>(url: string | undefined, version = "", { every }: { every?: number } = {}): LoadState<T> {
  const signedIn = useSession();
  const { data, error, isPending, isSuccess, refetch } = useQuery<T, Failure>({
    queryKey: [url ?? "", version, signedIn],
    queryFn: ({ signal }) => get<T>(url!, signal),
    enabled: signedIn !== undefined && url !== undefined,
    refetchInterval: every,
  });
  // The query's own state would bring back what the server has refused, and lose its failure, during the next try.
  const last = useRef<{ value?: T; failure?: Failure; key?: string }>({});
  const key = `${url} ${version}`;
  const { value, failure } = last.current;
  const isSame = last.current.key === key;
  if (url === undefined) last.current = {};
  else if (isSuccess) last.current = { key, value: data };
  else if (error)
    last.current = { key, failure: error, value: isSame && PASSING.includes(error.code) ? value : undefined };
  return {
    value: last.current.value,
    failure: isSuccess ? undefined : (error ?? (isSame ? failure : undefined)),
    loading: isPending,
    reload: () => void refetch(),
  };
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

export const isTyping = ({ target }: KeyboardEvent): boolean =>
  (target as Element).matches(
    "textarea, select, [contenteditable], input:not([type=radio], [type=range], [type=checkbox])",
  );

/** Single keys, wherever nothing is being typed. */
export function useKeys(actions: Record<string, () => unknown>): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      const action = actions[event.key.toLowerCase()];
      if (!action || isTyping(event) || event.defaultPrevented) return;
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
}
