import { SharedWork } from "@surgkit/base/internal";
import type { KnownOperations } from "@surgkit/study";
import { ApiError } from "../api-error.js";
import { Folder } from "../folder/folder.js";
import type { Contents } from "../folder/listing.js";
import type { Config } from "../options.js";
import { chartsOf } from "../overview/cohort.js";
import { Overviews } from "../overview/overviews.js";
import type { OperationsQuery } from "../overview/schemas.js";
import type { JobTask } from "../processes/protocol.js";
import { openFolderStudy } from "../study/open.js";

/** `operations` and `cohort` give JSON. */
export type OverviewJobs = {
  /** Reads what the first list will need. */
  start: (input: object) => Promise<void>;
  contents: (input: object) => Promise<Contents>;
  operations: (input: OperationsQuery) => Promise<string>;
  cohort: (input: { by?: string }, task: JobTask) => Promise<string>;
};

/** For one request, while something keeps changing. */
const MOST_READINGS = 4;
/** A file within a folder of labels may change without a sign. */
const KEEP_MILLISECONDS = 30_000;

export function createJobs(config: Config): OverviewJobs {
  const stop = new AbortController();
  process.on("disconnect", () => stop.abort());
  const overviews = new Overviews(config, stop.signal);
  const reading = new SharedWork<KnownOperations>();
  let kept: { basis: string; known: KnownOperations; time: number } | undefined;

  async function read(signal: AbortSignal): Promise<KnownOperations> {
    await using study = await openFolderStudy(config);
    return await study.operations({ signal });
  }

  /** It opens every labelled recording, which takes long enough for an exclusion to be saved meanwhile. */
  async function known(signal: AbortSignal): Promise<KnownOperations> {
    for (let tries = 0; tries < MOST_READINGS; tries++) {
      const { all, hidden } = await overviews.basis();
      if (kept?.basis === all && performance.now() - kept.time < KEEP_MILLISECONDS) return kept.known;
      const found = await reading.join(all, signal, read);
      if ((await overviews.basis()).hidden !== hidden) continue;
      kept = { basis: all, known: found, time: performance.now() };
      return found;
    }
    throw new ApiError(409, "EXCLUSIONS_CHANGED", "What is excluded keeps changing. Try again.");
  }

  return {
    start: () => overviews.prepare(),
    contents: () => overviews.contents(),
    operations: (query) => overviews.reply(query),
    cohort: async ({ by }, { signal }) => JSON.stringify(chartsOf(await known(signal), new Folder(config.folder), by)),
  };
}
