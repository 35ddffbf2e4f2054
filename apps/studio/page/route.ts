// The address is `#VIEW?NAME=VALUE`. It holds whatever a link or a reload should bring back.
import { useLayoutEffect, useState } from "preact/hooks";
import { address, type Query } from "./api.js";

export interface Route {
  view: string;
  /** `recordings`, `sets` and `runs` are the paths that have been chosen, `t` is the player's time, and `zoom` is what its timeline shows. */
  params: Partial<Record<string, string>>;
}

export function currentRoute(hash = location.hash): Route {
  const [, view, query] = /^#?([^?]*)\??(.*)$/.exec(hash)!;
  return { view: view!, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** It keeps what has been chosen, and the time unless the recording changes. A view's own settings stay behind. */
export function linkTo(view: string, given: Query = {}): string {
  const { recordings, sets, runs, t, zoom } = currentRoute().params;
  const isSame = (given.recordings ?? recordings) === recordings;
  return address(`#${view}`, { recordings, sets, runs, ...(isSame && !("t" in given) && { t, zoom }), ...given });
}

/** Adds no step to the browser's history. An undefined or empty value takes its name out. */
export function setParams(changed: Query): void {
  const { view, params } = currentRoute();
  history.replaceState(null, "", address(`#${view}`, { ...params, ...changed }));
  dispatchEvent(new Event("paramschange"));
}

/** `hashchange` is a link being followed, and `paramschange` is the page noting its own state. */
function useAddress<T extends string | undefined>(read: () => T): T {
  const [, setSeen] = useState<T>();
  useLayoutEffect(() => {
    const stop = new AbortController();
    setSeen(read());
    for (const name of ["hashchange", "paramschange"]) addEventListener(name, () => setSeen(read()), stop);
    return () => stop.abort();
  });
  return read();
}

export const useView = (): string => useAddress(() => currentRoute().view);

/** State that is kept in the address. `fallback` is left out of it. */
export function useParam(name: string, fallback = ""): [string, (value: string) => void] {
  const value = useAddress(() => currentRoute().params[name]);
  return [value ?? fallback, (next) => setParams({ [name]: next === fallback ? undefined : next })];
}
