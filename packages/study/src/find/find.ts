import type { TaskOptions } from "@surgkit/base";
import { checkInteger, formatCount, hasCode, invalidArgument } from "@surgkit/base/internal";
import type { Archive } from "../archive.js";
import { findByExample } from "./by-example.js";
import { findByLabel } from "./by-label.js";
import type { Example } from "./examples.js";
import { Setbacks, type FindResult, type Found } from "./moment.js";
import { checkReelPath, cutReel } from "./reel/write-reel.js";

export interface FindOptions extends TaskOptions {
  /** Finds moments that look like these. */
  like?: Example | readonly Example[];
  /** And not like these. */
  unlike?: Example | readonly Example[];
  /** Indexes nothing. Recordings without a track are listed under `unindexed`, and their examples passed over, as are excluded ones. */
  indexedOnly?: boolean;
  /** In place of examples: a class of the study's labels or timelines, in any case and with any separators. */
  label?: string;
  /** How many moments at most. The default is 10 by examples, and all by label. */
  top?: number;
  /** An MP4 file to cut the moments into. It may replace an earlier reel, and nothing else. */
  reel?: string;
}

const DEFAULT_TOP = 10;

export async function findMoments(archive: Archive, options: FindOptions): Promise<FindResult> {
  const { label, top, reel, indexedOnly = false, signal, onProgress } = options;
  const [like, unlike] = [[options.like ?? []].flat(), [options.unlike ?? []].flat()];
  if (label !== undefined && like.length + unlike.length > 0)
    throw invalidArgument("Give examples or a label, not both.");
  if (label === undefined && like.length === 0)
    throw invalidArgument(
      "Say what to find: an example, as in --like case3.mp4@12:30, or a class, as in --label clipper.",
    );
  if (top !== undefined) checkInteger("top", top, 1);
  const [task, setbacks] = [{ signal, onProgress }, new Setbacks()];
  if (reel !== undefined) await checkReelPath(reel, await archive.recordings(task), task);

  const search = (): Promise<Found[]> =>
    label === undefined
      ? findByExample(archive, { ...task, like, unlike, indexedOnly, top: top ?? DEFAULT_TOP }, setbacks)
      : findByLabel(archive, label, task, setbacks);
  // The search itself may have read a copy's manifest, which hides footage of a recording that it opened earlier.
  const all = await search().catch((error: unknown) => {
    if (!hasCode(error, "EXCLUDED_FOOTAGE")) throw error;
    setbacks.failed.length = 0;
    return search();
  });
  const [found, { failed, notices }] = [all.slice(0, top), setbacks];
  if (found.length < all.length)
    notices.add(
      `These are ${formatCount(found.length)} of ${formatCount(all.length)} moments. Leave out --top for all.`,
    );
  if (reel !== undefined && found.length === 0) notices.add(`There is no moment, so ${reel} was not written.`);
  const written = reel !== undefined && found.length > 0 && (await cutReel(reel, found, task));
  return {
    moments: found.map(({ moment }) => moment),
    ...(label !== undefined && { total: all.length }),
    ...(written && { reel: { path: written.path, seconds: written.seconds } }),
    failed,
    ...(indexedOnly && { unindexed: [...setbacks.unindexed.values()] }),
    notices: [...notices],
  };
}
