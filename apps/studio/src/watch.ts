// Anyone may change a manifest at any time, so whatever shows or reads a recording keeps looking at it.
import { setTimeout as sleep } from "node:timers/promises";
import type { MediaJobs } from "./jobs/media.js";
import type { Located } from "./jobs/opened.js";
import type { Child } from "./processes/child.js";
import { refusalOf, type Refusal } from "./refusal.js";

/** A look reads only manifests. Events from the file system would miss what another machine writes to a share. */
const LOOK_MILLISECONDS = 200;
/** A changed recording that takes longer than this to open is in doubt until it has. */
const PATIENCE_MILLISECONDS = 300;
/** One that cannot be opened shows nothing, and each try may read all of it. */
const RETRY_MILLISECONDS = 2000;

export type Sighting = { located: Located } | { refusal: Refusal } | { doubt: true };

/** Tells `onSight` how the recording stands, again and again, until `signal` aborts. */
export async function watch(
  media: Child<MediaJobs>,
  recording: string,
  signal: AbortSignal,
  onSight: (sighting: Sighting) => void,
): Promise<void> {
  for (let refused = false; !signal.aborted;) {
    let timer: NodeJS.Timeout | undefined;
    const onProgress = (): void => {
      if (!refused) timer ??= setTimeout(() => signal.aborted || onSight({ doubt: true }), PATIENCE_MILLISECONDS);
    };
    const sighting: Sighting = await media.call("locate", { recording }, { signal, onProgress, owed: true }).then(
      (located) => ({ located }),
      (error: unknown) => ({ refusal: refusalOf(error) }),
    );
    clearTimeout(timer);
    refused = "refusal" in sighting;
    if (!(signal.aborted as boolean)) onSight(sighting);
    await sleep(refused ? RETRY_MILLISECONDS : LOOK_MILLISECONDS, undefined, { signal }).catch(() => undefined);
  }
}
