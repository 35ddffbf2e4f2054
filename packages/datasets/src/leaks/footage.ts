// Finds one footage on both sides by its id, whatever its files are called.
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { groupBy, inParallel } from "@surgkit/base/internal";
import { identifyRecording, openRecording } from "@surgkit/video";
import { identifyImages, IMAGE_EXTENSION, readImage } from "@surgkit/video/internal";
import { unlessUnreadable } from "../records/footage.js";
import { isBlank, isOneColour } from "../records/same-footage.js";
import type { Place, Sample } from "./samples.js";

/** A few blank clips may be from footage that is not. */
const MOST_LOOKED_AT = 8;

const isImage = ({ kind, path }: Place): boolean => kind === "file" && IMAGE_EXTENSION.test(path);
const placesOf = (samples: readonly Sample[]): Place[] =>
  [...new Set(samples.map(({ place }) => place))].filter(({ kind }) => kind !== "absent");

/** An image is read only if the other side has one of its size. */
function worthReading(train: readonly Place[], test: readonly Place[]): Place[] {
  const sized = (places: readonly Place[]): Map<number, Place[]> =>
    groupBy(places.filter(isImage), ({ path }) => statSync(path).size);
  const [known, tested] = [sized(train), sized(test)];
  const images = [...tested].flatMap(([size, own]) => (known.has(size) ? [...own, ...known.get(size)!] : []));
  return [...images, ...[...train, ...test].filter((place) => !isImage(place))];
}

async function showsNothing(place: Place, signal?: AbortSignal): Promise<boolean> {
  if (isImage(place)) return isOneColour(await readImage(place.path, signal));
  return isBlank(await openRecording(place.path, { signal }), signal);
}

export interface Identified {
  /** Those of a row's ids that tell of a leak. */
  idsOf: (sample: Sample) => string[];
  /** Why each file that could not be identified could not. */
  failures: string[];
}

/** Rows that Surgkit built bring their ids. Unless all do, each file is asked for its own. */
export async function identify(
  train: readonly Sample[],
  test: readonly Sample[],
  { signal, onProgress }: TaskOptions,
): Promise<Identified> {
  const [known, tested] = [placesOf(train), placesOf(test)];
  const isStated = (samples: readonly Sample[]): boolean => samples.every(({ sourceIds }) => sourceIds);
  const isComparable = (samples: readonly Sample[]): boolean =>
    samples.some(({ place, sourceIds }) => sourceIds ?? place.kind !== "absent");
  const isNeeded = !(isStated(train) && isStated(test)) && isComparable(train) && isComparable(test);
  const unread = isNeeded ? worthReading(known, tested) : [];
  const results = new Map<Place, string[] | SurgkitError>();
  await inParallel(unread.values(), { jobs: availableParallelism(), signal }, async (place, signal) => {
    const { path } = place;
    const reading = isImage(place)
      ? identifyImages(dirname(path), [basename(path)]).then(({ id }) => [id])
      : identifyRecording(path, { signal }).then(({ sourceIds }) => sourceIds);
    const result = await reading.catch((error: unknown) => {
      if (error instanceof SurgkitError && !error.code.startsWith("SETUP")) return error;
      throw error;
    });
    results.set(place, result);
    onProgress?.({ stage: "Identifying recordings", done: results.size, total: unread.length, unit: "files" });
  });
  const idsOf = ({ place, sourceIds = [] }: Sample): string[] => {
    const own = results.get(place);
    return Array.isArray(own) ? [...sourceIds, ...own] : [...sourceIds];
  };

  const trained = new Set(train.flatMap(idsOf));
  const shared = test.flatMap((sample) => idsOf(sample).flatMap((id) => (trained.has(id) ? { id, sample } : [])));
  const telling = new Set<string>();
  for (const [id, own] of groupBy(shared, ({ id }) => id)) {
    const places = placesOf(own.map(({ sample }) => sample)).slice(0, MOST_LOOKED_AT);
    let blank = places.length > 0;
    for (const place of places) blank &&= (await showsNothing(place, signal).catch(unlessUnreadable)) ?? false;
    if (!blank) telling.add(id);
  }
  return {
    idsOf: (sample) => idsOf(sample).filter((id) => telling.has(id)),
    failures: unread
      .map((place) => results.get(place))
      .flatMap((result) => (result instanceof SurgkitError ? result.message : [])),
  };
}
