// Finds one footage on both sides by its id, whatever its files are called.
import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import { identifyRecording, openRecording } from "@surgkit/video";
import { identifyImages, readImage } from "@surgkit/video/internal";
import { unlessUnreadable } from "../records/footage.js";
import { isBlank, isOneColour } from "../records/blank.js";
import { existingMedia, isImage, readEach, type Media } from "./media.js";
import type { Sample } from "./samples.js";

/** A few blank clips may be from footage that is not. */
const MOST_DECODED = 8;

/** An image is read only if the other side has one of its size. */
function worthReading(train: readonly Media[], test: readonly Media[]): Media[] {
  const sized = (mediaList: readonly Media[]): Map<number, Media[]> =>
    groupBy(mediaList.filter(isImage), ({ path }) => statSync(path).size);
  const [known, tested] = [sized(train), sized(test)];
  const images = [...tested].flatMap(([size, own]) => (known.has(size) ? [...own, ...known.get(size)!] : []));
  return [...images, ...[...train, ...test].filter((media) => !isImage(media))];
}

async function isBlankMedia(media: Media, signal?: AbortSignal): Promise<boolean> {
  if (isImage(media)) return isOneColour(await readImage(media.path, signal));
  return isBlank(await openRecording(media.path, { signal }), signal);
}

interface FootageIds {
  /** Those of a row's ids that show a leak: both sides have them, and their footage is not blank. */
  idsOf: (sample: Sample) => string[];
  /** Why each file that could not be identified could not. */
  failures: string[];
}

/** Rows that Surgkit built bring their ids. Unless all do, each file is asked for its own. */
export async function identify(
  train: readonly Sample[],
  test: readonly Sample[],
  task: TaskOptions,
): Promise<FootageIds> {
  const [known, tested] = [existingMedia(train), existingMedia(test)];
  const isStated = (samples: readonly Sample[]): boolean => samples.every(({ sourceIds }) => sourceIds);
  const isComparable = (samples: readonly Sample[]): boolean =>
    samples.some(({ media, sourceIds }) => sourceIds ?? media.kind !== "absent");
  const isNeeded = !(isStated(train) && isStated(test)) && isComparable(train) && isComparable(test);
  const unread = isNeeded ? worthReading(known, tested) : [];
  const { results, failures } = await readEach(unread, "Identifying recordings", task, async (media, signal) => {
    const { path } = media;
    if (isImage(media)) return [(await identifyImages(dirname(path), [basename(path)])).id];
    return (await identifyRecording(path, { signal })).sourceIds;
  });
  const idsOf = ({ media, sourceIds = [] }: Sample): string[] => [...sourceIds, ...(results.get(media) ?? [])];

  const trained = new Set(train.flatMap(idsOf));
  const shared = test.flatMap((sample) => idsOf(sample).flatMap((id) => (trained.has(id) ? { id, sample } : [])));
  const nonBlank = new Set<string>();
  for (const [id, own] of groupBy(shared, ({ id }) => id)) {
    const mediaList = existingMedia(own.map(({ sample }) => sample)).slice(0, MOST_DECODED);
    let blank = mediaList.length > 0;
    for (const media of mediaList) blank &&= (await isBlankMedia(media, task.signal).catch(unlessUnreadable)) ?? false;
    if (!blank) nonBlank.add(id);
  }
  return { idsOf: (sample) => idsOf(sample).filter((id) => nonBlank.has(id)), failures };
}
