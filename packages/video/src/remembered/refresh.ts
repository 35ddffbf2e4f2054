// Brings the record of one footage up to date with its manifests.
import { existsSync } from "node:fs";
import { SurgkitError } from "@surgkit/base";
import { messageOf } from "@surgkit/base/internal";
import { purgeWithdrawn } from "../derived/store-index.js";
import { inRealFolder } from "../manifest/catalogue.js";
import { readManifest } from "../manifest/manifest.js";
import { footageId, type Source } from "../source.js";
import type { Sources } from "../sources.js";
import { noteOccupant } from "./occupant.js";
import {
  changeRecord,
  isSame,
  readRecord,
  rulesOn,
  type FootageRecord,
  type Reading,
  type Sighting,
} from "./record.js";
import { reread, type Pass, type Present } from "./reread.js";
import { showsAlike, sightingOf } from "./sighting.js";
import { succeed, type Reread } from "./succession.js";

/** A source that holds the footage now. Its place is kept if a manifest speaks for it, if any other is, or if it `isNeeded`. */
export interface Opening {
  source: Source;
  given?: Present["given"];
  isNeeded?: boolean;
}

export interface Refreshed {
  record: FootageRecord;
  /** How many stored entries it withdrew. */
  removed: number;
  notices: string[];
}

const isAt = (a: Sighting, b: Sighting): boolean => a.path === b.path && a.image === b.image && showsAlike(a, b);
const readingsIn = ({ sightings }: FootageRecord): Reading[] => sightings.flatMap(({ readings }) => readings);

async function updated(record: FootageRecord, sources: Sources, opening?: Opening): Promise<FootageRecord> {
  const pass: Pass = { id: record.id, sources, manifests: new Map() };
  const given = opening?.given && { ...opening.given, path: await inRealFolder(opening.given.path) };
  const known = [...readingsIn(record).map(({ manifest }) => manifest), ...(given ? [given.path] : [])];
  const places: { sighting: Sighting; present?: Present }[] = record.sightings.map((sighting) => ({ sighting }));
  async function meet(present: Present): Promise<void> {
    const sighting = await sightingOf(present.source);
    const place = places.find((other) => isAt(other.sighting, sighting));
    if (place) place.present ??= present;
    else places.push({ sighting, present });
  }
  if (opening) await meet({ source: opening.source, known, given });

  const rereads: Reread[] = [];
  for (const { sighting, present } of places) {
    const { fresh, successor } = await reread(sighting, pass, present);
    if (successor) await meet({ source: successor, known });
    rereads.push({ sighting, fresh });
  }
  const sightings = succeed(rereads, pass.manifests);
  if (sightings.length === record.sightings.length) return { ...record, sightings };
  const isWanted = record.sightings.length > 0 || opening?.isNeeded === true;
  // Places that are empty, and that no manifest spoke for, make way for the new one.
  return {
    ...record,
    sightings: sightings.filter(({ path, readings }) => readings.length > 0 || (isWanted && existsSync(path))),
  };
}

async function save(saved: FootageRecord, sources: Sources, opening?: Opening): Promise<Omit<Refreshed, "removed">> {
  let record = await updated(saved, sources, opening);
  try {
    // Everything is read again under the lock, so that a slow job cannot save what a manifest no longer says.
    if (!isSame(record, saved))
      record = await changeRecord(saved.id, (now) => updated(now, sources.afresh(), opening), sources.signal);
    const here = opening && record.sightings.length > 0 ? await sightingOf(opening.source) : undefined;
    if (here && record.sightings.some((sighting) => isAt(sighting, here))) await noteOccupant(here, saved.id);
    return { record, notices: [] };
  } catch (error) {
    if (!(error instanceof SurgkitError && ["WRITE_FAILED", "DISK_FULL", "FILE_NOT_FOUND"].includes(error.code)))
      throw error;
    const notice = `What is hidden here was not remembered, and will not follow a copy of this footage. ${error.message} SURGKIT_HOME names that folder.`;
    return { record, notices: rulesOn(record).length > 0 ? [notice] : [] };
  }
}

/** What an operation hides of its other files has now been read too. One that cannot be opened says so when it is needed. */
async function spread(path: string, sources: Sources): Promise<number> {
  const passOver = (error: unknown): undefined => {
    if (!(error instanceof SurgkitError)) throw error;
  };
  let removed = 0;
  for (const [rank, place] of (await readManifest(path).catch(passOver))?.files?.entries() ?? []) {
    const refreshing = sources
      .peek(place)
      .then((source) => refresh(footageId(source), sources, { source, given: { path, rank } }));
    removed += (await refreshing.catch(passOver))?.removed ?? 0;
  }
  return removed;
}

/** Also purges from every store what the record withdraws. The other files of the manifest that is `given` are the caller's to refresh. */
export async function refresh(id: string, sources: Sources, opening?: Opening): Promise<Refreshed> {
  const saved = await readRecord(id);
  const { record, notices } = await save(saved, sources, opening);
  const purged = await purgeWithdrawn(record, isSame(record, saved));
  const own = opening?.given && (await inRealFolder(opening.given.path));
  const isNew = ({ manifest, operation }: Reading): boolean =>
    operation !== undefined &&
    !readingsIn(saved).some((old) => old.manifest === manifest && old.operation === operation);
  const operations =
    notices.length > 0
      ? []
      : readingsIn(record)
          .filter(isNew)
          .map(({ manifest }) => manifest);
  for (const manifest of new Set(operations))
    if (manifest !== own && sources.isFirstToSpread(manifest)) purged.removed += await spread(manifest, sources);
  const failures = purged.failures.map(
    (failure) => `What is stored of hidden footage was not all removed. ${messageOf(failure)}`,
  );
  return { record, removed: purged.removed, notices: [...notices, ...failures] };
}
