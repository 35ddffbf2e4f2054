// Which rows rest on footage that has been excluded or masked since they were made.
import { existsSync } from "node:fs";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { groupBy, resolveStored } from "@surgkit/base/internal";
import { openRecording, readExclusions, type OpenOptions, type Span } from "@surgkit/video";
import { NothingAllowed, withdrawalsOf } from "@surgkit/video/internal";
import { plural, quoteList } from "../phrases.js";
import type { PredictionRow } from "../predictions/row.js";

export interface WithdrawalOptions extends TaskOptions {
  /** Whether to open the videos of predictions that do not record their footage, to find what is excluded. The default is true. */
  openVideos?: boolean;
}

const EVERYTHING = { from: 0, to: Infinity };

/** Scoring needs no video, so one that is gone or unreadable hides nothing. */
export async function hiddenSpans(video: string, { signal, fps, prefix }: OpenOptions): Promise<Span[]> {
  try {
    return existsSync(video) ? (await readExclusions(await openRecording(video, { signal, fps, prefix }))).hidden : [];
  } catch (error) {
    if (!(error instanceof SurgkitError)) throw error;
    return error instanceof NothingAllowed || error.code === "EXCLUDED_FOOTAGE" ? [EVERYTHING] : [];
  }
}

/** For rows that do not record their footage. It goes by the video's path, the span, and any frames' times. */
async function possiblyWithdrawn(
  file: string,
  rows: readonly PredictionRow[],
  task: TaskOptions,
): Promise<PredictionRow[]> {
  const suspects: PredictionRow[] = [];
  const videos = groupBy(rows, ({ video }) => resolveStored(file, video!));
  for (const [done, [video, own]] of [...videos].entries()) {
    task.onProgress?.({ stage: "Checking the videos", done, total: videos.size, unit: "files" });
    const hidden = await hiddenSpans(video, { signal: task.signal });
    for (const row of own) {
      const [{ from, to }, frames] = [row.span ?? EVERYTHING, "frames" in row ? row.frames : undefined];
      const meets = (span: Span): boolean =>
        frames ? frames.some(({ time }) => time >= span.from && time < span.to) : span.from < to && from < span.to;
      if (hidden.some(meets)) suspects.push(row);
    }
  }
  return suspects;
}

/** Warns of such rows, and returns them. `predicted` is the file that holds them, if `predict` wrote it. */
export async function findWithdrawn(
  { name, rows, predicted }: { name: string; rows: readonly PredictionRow[]; predicted: string | undefined },
  options: WithdrawalOptions,
  warnings: Set<string>,
): Promise<PredictionRow[]> {
  const recorded = rows.filter(({ footage }) => footage);
  const withdrawals = await withdrawalsOf(recorded.map(({ footage }) => footage!));
  const certain = recorded.filter((_, i) => withdrawals[i]);
  const unrecorded = rows.filter(({ footage, video }) => !footage && video !== undefined);
  const suspects =
    predicted && options.openVideos !== false ? await possiblyWithdrawn(predicted, unrecorded, options) : [];
  const warn = (some: readonly PredictionRow[], what: string): void => {
    if (some.length === 0) return;
    const ids = quoteList(some.map(({ id }) => id));
    warnings.add(`${name} has ${plural(some.length, "row")} ${what}: ${ids}. They still count. Predict them again.`);
  };
  warn(certain, "made from footage that has been excluded or masked since");
  warn(suspects, "that may have been made from footage that is now excluded");
  return [...certain, ...suspects];
}
