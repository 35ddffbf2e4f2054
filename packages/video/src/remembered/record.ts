// What this user's Surgkit knows of one footage: where it has been, and what manifests have hidden of it.
import { readFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { SurgkitError } from "@surgkit/base";
import {
  fileError,
  homePath,
  isAbsent,
  makePrivateFolder,
  namesIn,
  systemCode,
  withLock,
  writePrivately,
} from "@surgkit/base/internal";
import { z } from "zod";
import { ID } from "../identity/picture-digest.js";
import { rectangleSchema } from "../manifest/manifest.js";
import { overlap, rangeSchema, type Range } from "../ranges.js";
import { outside, regionSchema, type Region } from "./regions.js";

const STAMP = { format: "surgkit-footage", version: 1 } as const;

/** Each as its manifest wrote it, and as it falls on the pictures. */
const ruleSchema = z.union([
  z.object({ span: z.object({ from: z.number(), to: z.number() }), pictures: z.array(rangeSchema) }),
  z.object({ mask: rectangleSchema, region: regionSchema }),
  z.object({ crop: rectangleSchema, region: regionSchema }),
]);
export type Rule = z.infer<typeof ruleSchema>;

const readingSchema = z.object({
  manifest: z.string(),
  rank: z.int(),
  /** Tells a manifest that has moved from a new one. */
  inode: z.string().optional(),
  /** Digests of the files before this one, and of the rate and the gaps; and when the footage starts on the manifest's clock. */
  placing: z.object({ files: z.string(), timing: z.string(), start: z.number().optional() }),
  /** The manifest no longer puts these rules on these pictures. One that appears in its place cannot lift them. */
  detached: z.literal(true).optional(),
  /** It still speaks for the footage, though, so removing a rule from it lifts that. */
  tied: z.literal(true).optional(),
  /** Where the manifest picks only some of a folder's images. */
  only: z.array(rangeSchema).optional(),
  /** A digest of all that the manifest hides, where it hides anything and lists other files too. */
  operation: z.string().optional(),
  rules: z.array(ruleSchema),
  /** The effects of rules that a person has lifted, though the manifest, which the footage has left, still has them. */
  lifted: z.array(z.string()).optional(),
});
/** What one manifest said when it was last read. */
export type Reading = z.infer<typeof readingSchema>;

const sightingSchema = z.object({
  path: z.string(),
  /** In a folder, the first image of the series. */
  image: z.string().optional(),
  samples: z.array(z.tuple([z.string(), z.string()])).optional(),
  size: z.object({ width: z.int(), height: z.int() }),
  orientation: z.object({ transpose: z.boolean(), flipX: z.boolean(), flipY: z.boolean() }),
  /** Packed, so that a span can still be placed once the file has gone. */
  clock: z.string(),
  readings: z.array(readingSchema),
});
/** One file or folder that held the footage. */
export type Sighting = z.infer<typeof sightingSchema>;

const recordSchema = z.object({
  format: z.literal(STAMP.format),
  version: z.literal(STAMP.version),
  sightings: z.array(sightingSchema),
});

export interface FootageRecord {
  id: string;
  sightings: Sighting[];
}

const fileOf = (id: string): string => homePath("footage", `${id}.json`);

export async function readRecord(id: string): Promise<FootageRecord> {
  try {
    return { id, sightings: recordSchema.parse(JSON.parse(await readFile(fileOf(id), "utf8"))).sightings };
  } catch (cause) {
    // A home that cannot exist holds nothing. Any other failure might hide an exclusion.
    if (isAbsent(cause)) return { id, sightings: [] };
    if (systemCode(cause)) throw fileError(cause, "read", fileOf(id));
    throw new SurgkitError(
      "BAD_DATA",
      `Cannot read ${fileOf(id)}, which says what is excluded of this footage: it is damaged, or is from a newer release. ` +
        "Update Surgkit, or delete that file and open the recording where its manifest applies.",
      { cause },
    );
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
    await writePrivately(fileOf(id), `${JSON.stringify({ ...STAMP, sightings: record.sightings })}\n`);
    return record;
  });
}

export async function recordedIds(): Promise<string[]> {
  const names = await namesIn(homePath("footage"));
  return names
    .flatMap((name) => (name.endsWith(".json") && ID.test(name.slice(0, -5)) ? name.slice(0, -5) : []))
    .sort();
}

export const concerns = ({ only }: Reading, pictures?: readonly Range[]): boolean =>
  !only || !pictures || overlap(only, pictures);

/** Those that concern these pictures, or any. */
export function rulesOn({ sightings }: FootageRecord, pictures?: readonly Range[]): Rule[] {
  const readings = sightings.flatMap(({ readings }) => readings).filter((reading) => concerns(reading, pictures));
  return readings.flatMap(({ rules }) => rules);
}

export const hiddenRegions = (rules: readonly Rule[]): Region[] =>
  rules.flatMap((rule) => ("mask" in rule ? [rule.region] : "crop" in rule ? outside(rule.region) : []));

/** Equal for rules that hide the same, however they were written. */
export const effectOf = (rule: Rule): string =>
  JSON.stringify("span" in rule ? rule.pictures : ["mask" in rule, rule.region.map((edge) => edge.toFixed(8))]);

/** As they would be saved: a key that is undefined is absent. */
export const isSame = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
