// What is remembered of a footage, as it falls on one file that holds it.
import type { Rectangle } from "../image/image.js";
import { Part, type Remembered } from "../part.js";
import { overlap, rangesOf, type Range } from "../ranges.js";
import type { Source } from "../source.js";
import { concerns, isSame, type FootageRecord, type Reading } from "./record.js";
import { rectangleOf, type Region } from "./regions.js";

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

export const appliesTo = (reading: Reading, source: Source): boolean =>
  concerns(reading, reading.only && rangesOf(Array.from(source.pictures)));

function placeOn(source: Source, { manifest, rules }: Reading): Remembered {
  const masks = rules.flatMap((rule) => ("mask" in rule ? areaOn(source, rule.region, "mask") : []));
  return {
    manifest,
    positions: rules.flatMap((rule) => ("span" in rule ? positionsOf(source, rule.pictures) : [])),
    masks: masks.filter(({ width, height }) => width > 0 && height > 0),
    crops: rules.flatMap((rule) => ("crop" in rule ? areaOn(source, rule.region, "crop") : [])),
  };
}

export function rememberedOf({ sightings }: FootageRecord, source: Source): Remembered[] {
  const readings = sightings.flatMap(({ readings }) => readings);
  return readings
    .filter((reading) => reading.rules.length > 0 && appliesTo(reading, source))
    .map((reading) => placeOn(source, reading));
}

/** Says why more is hidden than the manifests at hand account for. */
export function explainRemembered({ source, place, rules, remembered }: Part): string[] {
  const hiddenWith = (others: readonly Remembered[]): unknown => {
    const { allowed, masks, crop } = new Part(source, place, rules, others, {
      span: { from: 0, to: Infinity },
      exclude: [],
    });
    return [allowed, masks.length, crop];
  };
  if (remembered.length === 0 || isSame(hiddenWith(remembered), hiddenWith([]))) return [];
  // It is not named, since a file is often renamed to be rid of a patient's name.
  return [
    `What a manifest elsewhere hid of this footage is hidden in ${source.path} too. "surgkit exclusions" lists that, and can lift it.`,
  ];
}
