// The player's time and zoom, to and from the address.
import { useLayoutEffect, useRef } from "preact/hooks";
import { currentRoute, setParams, type Route } from "../route.js";
import type { PlaybackRef } from "./use-playback.js";
import { lengthOf, readZoom, type Zoom } from "./zoom.js";

/** Browsers refuse a page that changes its address more often. */
const WRITE_MILLISECONDS = 400;

/** Rounded down, so that it still names its frame. */
const textOf = (seconds: number): string => String(Math.floor(seconds * 1000 + 1e-4) / 1000);

export function useAddressedMoment(playback: PlaybackRef, zoom: Zoom): void {
  const writeSoon = useRef<() => void>(undefined);
  useLayoutEffect(() => {
    const first = currentRoute();
    const isOurs = ({ view, params }: Route): boolean =>
      view === first.view && params.recordings === first.params.recordings;
    let timer: ReturnType<typeof setTimeout> | undefined;

    function write(): void {
      if (timer === undefined) return;
      clearTimeout(timer);
      timer = undefined;
      const { span } = zoom;
      const route = currentRoute();
      const t = playback.current.time > 0 ? textOf(playback.current.time) : undefined;
      const shown = lengthOf(span) < zoom.duration ? `${textOf(span.from)}-${textOf(span.to)}` : undefined;
      const isWritten = t === route.params.t && shown === route.params.zoom && !route.params.until;
      if (isOurs(route) && !isWritten) setParams({ t, zoom: shown, until: undefined });
    }

    function read(route: Route): void {
      if (!isOurs(route)) return;
      const span = readZoom(route.params.zoom);
      const from = Number(route.params.t);
      const to = Number(route.params.until);
      if (to > from) playback.current.playExcerpt({ from, to });
      else if (Number.isFinite(from) && textOf(from) !== textOf(playback.current.time)) playback.current.seek(from);
      if (span) zoom.show(span);
      writeSoon.current!();
    }

    writeSoon.current = () => void (timer ??= setTimeout(write, WRITE_MILLISECONDS));
    const stop = new AbortController();
    addEventListener("hashchange", ({ newURL }) => read(currentRoute(new URL(newURL).hash)), stop);
    // A link that is about to be followed, or a reload, must have the very latest.
    for (const name of ["pointerdown", "beforeunload"])
      addEventListener(name, write, { signal: stop.signal, capture: true });
    addEventListener("keydown", ({ key }) => key === "Enter" && write(), { signal: stop.signal, capture: true });
    const unsubscribe = playback.current.subscribe(writeSoon.current);
    read(first);
    return () => {
      stop.abort();
      unsubscribe();
      clearTimeout(timer);
    };
  }, [zoom]);
  useLayoutEffect(() => writeSoon.current!(), [zoom.span]);
}
