// Keeps a recording's details up to date in the page, whoever changes it.
import { useLayoutEffect, useState } from "preact/hooks";
import type { RecordingDetails, WatchMessage } from "../../src/schemas.js";
import { address, footageAddress, get } from "../api.js";
import { useSession } from "../hooks.js";

const POLL_MILLISECONDS = 400;
/** Browsers slow down a page whose sockets keep failing, as they do behind some proxies. */
const POLLS_BETWEEN_SOCKETS = 25;

/** While it is `stale`, nobody knows what is excluded, so none of its pictures may be shown. */
export type LiveDetails = RecordingDetails & { stale: boolean };

/** Until it closes. A socket is not one of the six connections that a host gets, and it wakes a tab in the background. */
function listen(recording: string, signal: AbortSignal, onUpdate: (message: WatchMessage) => void): Promise<unknown> {
  const socket = new WebSocket(
    new URL(footageAddress("api/watch", { recording }), location.href).href.replace("http", "ws"),
  );
  socket.onmessage = ({ data }) => onUpdate(JSON.parse(data as string) as WatchMessage);
  signal.onabort = () => socket.close();
  return new Promise((resolve) => (socket.onclose = resolve));
}

async function watch(recording: string, signal: AbortSignal, onUpdate: (message: WatchMessage) => void): Promise<void> {
  for (let round = 0; !signal.aborted; round++) {
    if (round % POLLS_BETWEEN_SOCKETS === 0) await listen(recording, signal, onUpdate);
    await get<RecordingDetails>(address("api/recording", { recording }), signal).then(
      (result) => onUpdate({ result }),
      (error: unknown) => onUpdate({ error: error as Error }),
    );
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

/** After a failure, `details` are the last that were known. */
export function useRecording(recording: string): { details?: LiveDetails; failure?: { message: string } } {
  const [[state, setState], key] = [useState<ReturnType<typeof useRecording>>({}), useSession()];
  useLayoutEffect(() => {
    const stop = new AbortController();
    const onUpdate = (message: WatchMessage): void => {
      if (stop.signal.aborted) return;
      setState(({ details }) =>
        "result" in message
          ? { details: { ...message.result, stale: false } }
          : {
              details: details && { ...details, stale: true },
              failure: "error" in message ? message.error : undefined,
            },
      );
    };
    if (key) void watch(recording, stop.signal, onUpdate);
    else onUpdate({ doubt: true });
    return () => stop.abort();
  }, [recording, key]);
  return state;
}
