// Anyone may change a manifest at any time, so whatever shows or reads a recording keeps polling it.
import { setTimeout as sleep } from "node:timers/promises";
import { toApiError, type ApiError } from "./api-error.js";
import type { MediaJobs } from "./jobs/media.js";
import type { RecordingInfo } from "./jobs/recording-cache.js";
import type { JobProcess } from "./processes/job-process.js";

/** A poll reads only manifests. Events from the file system would miss what another machine writes to a share. */
const POLL_MILLISECONDS = 200;
/** A changed recording that takes longer than this to open is reported as in doubt until it has opened. */
const DOUBT_MILLISECONDS = 300;
/** One that cannot be opened shows nothing, and each try may read all of it. */
const RETRY_MILLISECONDS = 2000;

export type RecordingUpdate = { info: RecordingInfo } | { failure: ApiError } | { doubt: true };

/** Polls the recording, and passes each result to `onUpdate`, until `signal` aborts. */
export async function watch(
  media: JobProcess<MediaJobs>,
  recording: string,
  signal: AbortSignal,
  onUpdate: (update: RecordingUpdate) => void,
): Promise<void> {
  for (let refused = false; !signal.aborted;) {
    let timer: NodeJS.Timeout | undefined;
    const onProgress = (): void => {
      if (!refused) timer ??= setTimeout(() => signal.aborted || onUpdate({ doubt: true }), DOUBT_MILLISECONDS);
    };
    const update: RecordingUpdate = await media
      .call("locate", { recording }, { signal, onProgress, skipLimit: true })
      .then(
        (info) => ({ info }),
        (error: unknown) => ({ failure: toApiError(error) }),
      );
    clearTimeout(timer);
    refused = "failure" in update;
    if (!(signal.aborted as boolean)) onUpdate(update);
    await sleep(refused ? RETRY_MILLISECONDS : POLL_MILLISECONDS, undefined, { signal }).catch(() => undefined);
  }
}
