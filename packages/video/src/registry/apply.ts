// Maps a record's rules, which are in terms of coded pictures, onto the frames of one file that holds the footage.
import type { Rectangle } from "../image/image.js";
import { rectangleOf, type Region } from "../image/regions.js";
import { Part, type RememberedRules } from "../part.js";
import { overlap, rangesOf, type Range } from "../ranges.js";
import type { Source } from "../source.js";
import { coversPictures, isSameJson, readingsIn, type FootageRecord, type ManifestReading } from "./record.js";

/** For each source, its positions' pictures as runs that count up by one. Nearly every file is a single run. */
const runsBySource = new WeakMap<Source, (Range & { position: number })[]>();

function runsOf(source: Source): (Range & { position: number })[] {
  const runs = runsBySource.get(source) ?? [];
  if (runs.length > 0) return runs;
  for (let position = 0; position < source.pictures.length; position++) {
    const [picture, last] = [source.pictures[position]!, runs.at(-1)];
    if (last?.end === picture) last.end++;
    else runs.push({ start: picture, end: picture + 1, position });
  }
  runsBySource.set(source, runs);
  return runs;
}

export function positionsOf(source: Source, pictures: readonly Range[]): Range[] {
  return runsOf(source).flatMap((run) =>
    pictures
      .filter((range) => overlap([range], [run]))
      .map(({ start, end }) => ({
        start: run.position + Math.max(start, run.start) - run.start,
        end: run.position + Math.min(end, run.end) - run.start,
      })),
  );
}

export function areaOn({ display, size }: Source, region: Region, kind: "mask" | "crop"): Rectangle {
  const area = rectangleOf(region, display, kind);
  return {
    ...area,
    width: Math.min(area.width, size.width - area.x),
    height: Math.min(area.height, size.height - area.y),
  };
}

export const appliesTo = (reading: ManifestReading, source: Source): boolean =>
  coversPictures(reading, reading.only && rangesOf(Array.from(source.pictures)));

function rulesOnSource(source: Source, { manifest, rules }: ManifestReading): RememberedRules {
  const masks = rules.flatMap((rule) => ("mask" in rule ? areaOn(source, rule.region, "mask") : []));
  return {
    manifest,
    positions: rules.flatMap((rule) => ("span" in rule ? positionsOf(source, rule.pictures) : [])),
    masks: masks.filter(({ width, height }) => width > 0 && height > 0),
    crops: rules.flatMap((rule) => ("crop" in rule ? areaOn(source, rule.region, "crop") : [])),
  };
}

export function rememberedRulesFor(record: FootageRecord, source: Source): RememberedRules[] {
  return readingsIn(record)
    .filter((reading) => reading.rules.length > 0 && appliesTo(reading, source))
    .map((reading) => rulesOnSource(source, reading));
}

/** Says why more is hidden than the manifests at hand account for. */
export function explainRemembered({ source, place, rules, remembered }: Part): string[] {
  const hiddenWith = (others: readonly RememberedRules[]): unknown => {
    const { allowed, masks, crop } = new Part(source, place, rules, others);
    return [allowed, masks.length, crop];
  };
  if (remembered.length === 0 || isSameJson(hiddenWith(remembered), hiddenWith([]))) return [];
  // It is not named, since a file is often renamed to be rid of a patient's name.
  return [
    `What a manifest elsewhere hid of this footage is hidden in ${source.path} too. "surgkit exclusions" lists that, and can lift it.`,
  ];
}
