// Keeps a page's idea of a recording up to date, whoever changes it.
import { useLayoutEffect, useState } from "preact/hooks";
import type { RecordingDetails, Sighted } from "../../src/schemas.js";
import { address, footageAddress, get } from "../api.js";
import { useSession } from "../hooks.js";

const POLL_MILLISECONDS = 400;
/** Browsers slow down a page whose sockets keep failing, as they do behind some proxies. */
const POLLS_BETWEEN_SOCKETS = 25;

/** While it is `stale`, nobody knows what is excluded, so none of its pictures may be shown. */
export type Watched = RecordingDetails & { stale: boolean };

/** Until it closes. A socket is not one of the six connections that a host gets, and it wakes a tab in the background. */
function listen(recording: string, signal: AbortSignal, onSight: (sighted: Sighted) => void): Promise<unknown> {
  const socket = new WebSocket(
    new URL(footageAddress("api/watch", { recording }), location.href).href.replace("http", "ws"),
  );
  socket.onmessage = ({ data }) => onSight(JSON.parse(data as string) as Sighted);
  signal.onabort = () => socket.close();
  return new Promise((resolve) => (socket.onclose = resolve));
}

async function watch(recording: string, signal: AbortSignal, onSight: (sighted: Sighted) => void): Promise<void> {
  for (let round = 0; !signal.aborted; round++) {
    if (round % POLLS_BETWEEN_SOCKETS === 0) await listen(recording, signal, onSight);
    await get<RecordingDetails>(address("api/recording", { recording }), signal).then(
      (result) => onSight({ result }),
      (error: unknown) => onSight({ error: error as Error }),
    );
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

/** After a failure, `details` are the last that were known. */
export function useRecording(recording: string): { details?: Watched; failure?: { message: string } } {
  const [[state, setState], key] = [useState<ReturnType<typeof useRecording>>({}), useSession()];
  useLayoutEffect(() => {
    const stop = new AbortController();
    const onSight = (sighted: Sighted): void => {
      if (stop.signal.aborted) return;
      setState(({ details }) =>
        "result" in sighted
          ? { details: { ...sighted.result, stale: false } }
          : {
              details: details && { ...details, stale: true },
              failure: "error" in sighted ? sighted.error : undefined,
            },
      );
    };
    if (key) void watch(recording, stop.signal, onSight);
    else onSight({ doubt: true });
    return () => stop.abort();
  }, [recording, key]);
  return state;
}
