// Brings the record of one footage up to date with its manifests.
import { existsSync } from "node:fs";
import { SurgkitError } from "@surgkit/base";
import { messageOf } from "@surgkit/base/internal";
import { purgeWithdrawn } from "../derived/store-index.js";
import { inRealFolder } from "../manifest/catalogue.js";
import type { Source } from "../source.js";
import type { Sources } from "../sources.js";
import {
  changeRecord,
  effectOf,
  readRecord,
  rulesOn,
  type FootageRecord,
  type Reading,
  type Sighting,
} from "./record.js";
import { isSame, noteOccupant, reread, type Present } from "./reread.js";
import { showsAlike, sightingOf } from "./sighting.js";

/** A source that holds the footage now. Its place is kept if a manifest speaks for it, or if it `isNeeded` anyway. */
export interface Opening {
  source: Source;
  given?: Present["given"];
  isNeeded?: boolean;
}

export interface Refreshed {
  record: FootageRecord;
  /** The manifests of several files that have come to hide something else, if the change was saved. */
  changed: string[];
  removed: number;
  notices: string[];
}

const isAt = (a: Sighting, b: Sighting): boolean => a.path === b.path && a.image === b.image && showsAlike(a, b);
const isLive = (sighting: Sighting | undefined, manifest: string): boolean =>
  sighting?.readings.some((reading) => reading.manifest === manifest && !reading.detached) ?? false;

/**
 * When a manifest is first met, and an earlier one has gone, it may be that one moved. It takes over all that one's rules
 * if it is the same file, and otherwise only those that it repeats. Removing them from it then lifts them.
 */
function handOver(before: readonly Sighting[], after: readonly Sighting[]): Sighting[] {
  const newcomers = after.flatMap(({ readings }, place) =>
    readings
      .filter(({ manifest, detached }) => !detached && !isLive(before[place], manifest))
      .map((reading) => ({ ...reading, place })),
  );
  const left = (old: Reading, place: number): Reading[] => {
    const heirs = newcomers.filter((heir) => heir.place === place || !existsSync(after[place]!.path));
    if (!old.detached || heirs.length === 0) return [old];
    const wasEdited = ({ manifest }: Reading): boolean => manifest === old.manifest && isLive(before[place], manifest);
    if (heirs.some((heir) => (heir.inode !== undefined && heir.inode === old.inode) || wasEdited(heir))) return [];
    const repeated = new Set(heirs.flatMap(({ rules }) => rules.map(effectOf)));
    const rules = old.rules.filter((rule) => !repeated.has(effectOf(rule)));
    return rules.length > 0 ? [{ ...old, rules }] : [];
  };
  return after.map((sighting, place) => ({
    ...sighting,
    readings: sighting.readings.flatMap((old) => left(old, place)),
  }));
}

async function updated({ id, sightings }: FootageRecord, sources: Sources, opening?: Opening): Promise<FootageRecord> {
  const here = opening && (await sightingOf(opening.source));
  const known = here && sightings.find((sighting) => isAt(sighting, here));
  const manifests = sightings.flatMap(({ readings }) => readings.map(({ manifest }) => manifest));
  if (opening?.given) manifests.push(await inRealFolder(opening.given.manifest.path));
  const after: Sighting[] = [];
  for (const sighting of here && !known ? [...sightings, here] : sightings) {
    const present = opening && sighting === (known ?? here) ? { ...opening, manifests } : undefined;
    const readings = await reread(sighting, id, sources, present);
    if (sighting !== here || readings.length > 0 || opening?.isNeeded) after.push({ ...sighting, readings });
  }
  return { id, sightings: handOver(sightings, after) };
}

function changedOperations(before: FootageRecord, after: FootageRecord): string[] {
  const [old, now] = [before, after].map(({ sightings }) => sightings.flatMap(({ readings }) => readings));
  const isNew = ({ manifest, operation }: Reading): boolean =>
    operation !== undefined && !old!.some((other) => other.manifest === manifest && other.operation === operation);
  return now!.filter(isNew).map(({ manifest }) => manifest);
}

/** Also purges from every store what the record withdraws. */
export async function refresh(id: string, sources: Sources, opening?: Opening): Promise<Refreshed> {
  const saved = await readRecord(id);
  let record = await updated(saved, sources, opening);
  const [changed, notices]: [string[], string[]] = [[], []];
  try {
    if (!isSame(record, saved)) {
      // Everything is read again under the lock, so that a slow job cannot save what a manifest no longer says.
      record = await changeRecord(id, (now) => updated(now, sources.afresh(), opening), sources.signal);
      changed.push(...changedOperations(saved, record));
    }
    const here = opening && record.sightings.length > 0 ? await sightingOf(opening.source) : undefined;
    if (here && record.sightings.some((sighting) => isAt(sighting, here))) await noteOccupant(here, id);
  } catch (error) {
    if (!(error instanceof SurgkitError && ["WRITE_FAILED", "DISK_FULL", "FILE_NOT_FOUND"].includes(error.code)))
      throw error;
    if (rulesOn(record).length > 0)
      notices.push(
        `What is hidden here was not remembered, and will not follow a copy of this footage. ${error.message} SURGKIT_HOME names that folder.`,
      );
  }
  const { removed, failures } = await purgeWithdrawn(record);
  for (const failure of failures)
    notices.push(`What is stored of hidden footage was not all removed. ${messageOf(failure)}`);
  return { record, changed, removed, notices };
}
