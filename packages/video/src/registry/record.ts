// The registry makes an exclusion follow its footage through a rename, a move or a copy. It has one record for each
// footage id, in the user's home:
//
//   record -> locations (files that have held the footage) -> readings (one for each manifest) -> rules (spans, masks, crops)
//
// Opening a recording calls `refresh` (refresh.ts), which reads those manifests again (read-manifests.ts), keeps the rules
// that they no longer give (detached-rules.ts) and purges the stores. apply.ts then maps the rules onto the opened file.
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import {
  badData,
  fileError,
  FileFormat,
  homePath,
  isAbsent,
  makePrivateFolder,
  namesIn,
  withLock,
  writePrivately,
} from "@surgkit/base/internal";
import { z } from "zod";
import { ID } from "../identity/picture-digest.js";
import { outside, regionSchema, type Region } from "../image/regions.js";
import { rectangleSchema } from "../manifest/manifest.js";
import { overlap, rangeSchema, type Range } from "../ranges.js";

/** A span, mask or crop: as its manifest wrote it, and in terms of the coded pictures, which all copies share. */
const ruleSchema = z.union([
  z.object({ span: z.object({ from: z.number(), to: z.number() }), pictures: z.array(rangeSchema) }),
  z.object({ mask: rectangleSchema, region: regionSchema }),
  z.object({ crop: rectangleSchema, region: regionSchema }),
]);
export type Rule = z.infer<typeof ruleSchema>;

const readingSchema = z.object({
  manifest: z.string(),
  /** The file's place in the manifest's list. */
  rank: z.int(),
  /** Tells a manifest that has moved from a new one. */
  inode: z.string().optional(),
  /** Digests of the files before this one, and of the rate and the gaps; and when the footage starts on the manifest's clock. */
  placing: z.object({
    files: z.string(),
    timing: z.string(),
    start: z.number().optional(),
    startApart: z.number().optional(),
  }),
  /** The manifest no longer puts these rules on these pictures. They still hold, and a new manifest at its path cannot lift them. */
  detached: z.literal(true).optional(),
  /** Detached, but the manifest still applies to the footage, so removing a rule from it lifts that rule. */
  tied: z.literal(true).optional(),
  /** The pictures that the manifest's prefix picks, if not all of a folder's. */
  only: z.array(rangeSchema).optional(),
  /** A digest of all that the manifest hides, where it hides anything and lists other files too. */
  operation: z.string().optional(),
  rules: z.array(ruleSchema),
  /** The `effectOf` each rule that a person has lifted, while the manifest that the footage left behind still has it. */
  lifted: z.array(z.string()).optional(),
});
/** What one manifest said when it was last read. */
export type ManifestReading = z.infer<typeof readingSchema>;

const locationSchema = z.object({
  path: z.string(),
  /** In a folder, the first image of the series. */
  image: z.string().optional(),
  /** Where it was read as a piece of a split stream: all of the files, and which it is. */
  piece: z.object({ paths: z.array(z.string()), rank: z.int() }).optional(),
  samples: z.array(z.tuple([z.string(), z.string()])).optional(),
  size: z.object({ width: z.int(), height: z.int() }),
  orientation: z.object({ transpose: z.boolean(), flipX: z.boolean(), flipY: z.boolean() }),
  /** Each frame's time and picture, compressed, so that a span can still be placed once the file has gone. */
  clock: z.string(),
  readings: z.array(readingSchema),
});
/** One file or folder that has held the footage. The record's file calls them `sightings`. */
export type FootageLocation = z.infer<typeof locationSchema>;

const IF_DAMAGED =
  "It says what is excluded of this footage. Delete it, and open the recording where its manifest applies.";
const FORMAT = new FileFormat({
  name: "surgkit-footage",
  version: 1,
  schema: z.object({ sightings: z.array(locationSchema) }),
  remedy: IF_DAMAGED,
});

export interface FootageRecord {
  id: string;
  locations: FootageLocation[];
}

const fileOf = (id: string): string => homePath("footage", `${id}.json`);

export const readRecord = (id: string): Promise<FootageRecord> => recordFrom(id, (file) => readFile(file, "utf8"));

/** The same without a turn of the event loop, which takes longer than the reading. */
export const readRecordAtOnce = (id: string): Promise<FootageRecord> =>
  recordFrom(id, (file) => readFileSync(file, "utf8"));

async function recordFrom(id: string, read: (file: string) => string | Promise<string>): Promise<FootageRecord> {
  const file = fileOf(id);
  try {
    return { id, locations: FORMAT.parse(JSON.parse(await read(file)), { file }).sightings };
  } catch (cause) {
    // A home that cannot exist holds nothing. Any other failure might hide an exclusion.
    if (isAbsent(cause)) return { id, locations: [] };
    throw cause instanceof SyntaxError
      ? badData({ file }, "It is damaged.", IF_DAMAGED, cause)
      : fileError(cause, "read", file);
  }
}

/** Saves what `change` makes of the record. Changes that are made at the same time take turns. */
export async function changeRecord(
  id: string,
  change: (record: FootageRecord) => Promise<FootageRecord>,
  signal?: AbortSignal,
): Promise<FootageRecord> {
  await makePrivateFolder(homePath("footage"));
  return withLock(fileOf(id), { signal }, async () => {
    const record = await change(await readRecord(id));
    await writePrivately(fileOf(id), `${JSON.stringify(FORMAT.stamp({ sightings: record.locations }))}\n`);
    return record;
  });
}

export async function recordedIds(): Promise<string[]> {
  const names = await namesIn(homePath("footage"));
  return names
    .flatMap((name) => (name.endsWith(".json") && ID.test(name.slice(0, -5)) ? name.slice(0, -5) : []))
    .sort();
}

export const coversPictures = ({ only }: ManifestReading, pictures?: readonly Range[]): boolean =>
  !only || !pictures || overlap(only, pictures);

export const readingsIn = ({ locations }: FootageRecord): ManifestReading[] =>
  locations.flatMap(({ readings }) => readings);

/** The rules that concern these pictures, or else all of them. */
export function rulesOn(record: FootageRecord, pictures?: readonly Range[]): Rule[] {
  return readingsIn(record).flatMap((reading) => (coversPictures(reading, pictures) ? reading.rules : []));
}

export const excludedPictures = (rules: readonly Rule[]): Range[][] =>
  rules.flatMap((rule) => ("span" in rule ? [rule.pictures] : []));

export const hiddenRegions = (rules: readonly Rule[]): Region[] =>
  rules.flatMap((rule) => ("mask" in rule ? [rule.region] : "crop" in rule ? outside(rule.region) : []));

/** Equal for rules that hide the same, however they were written. */
export const effectOf = (rule: Rule): string =>
  JSON.stringify("span" in rule ? rule.pictures : ["mask" in rule, rule.region.map((edge) => edge.toFixed(8))]);

/** Compares values as they would be saved: a key that is undefined is absent. */
export const isSameJson = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
