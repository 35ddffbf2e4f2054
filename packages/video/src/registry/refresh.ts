// Brings the record of one footage up to date with its manifests.
import { existsSync } from "node:fs";
import { hasCode, messageOf } from "@surgkit/base/internal";
import { purgeWithdrawn } from "../derived/store-index.js";
import { ignoreFault } from "../errors.js";
import { inRealFolder } from "../manifest/finder.js";
import { readManifest } from "../manifest/manifest.js";
import { footageId, type Source } from "../source.js";
import type { SourceOpener } from "../source-opener.js";
import { keepDetachedRules, type RereadLocation } from "./detached-rules.js";
import { hasSameDisplayAndClock, locationOf } from "./location.js";
import { saveLastId } from "./presence.js";
import { rereadLocation, type CurrentSource, type RefreshContext } from "./read-manifests.js";
import {
  changeRecord,
  isSameJson,
  readingsIn,
  readRecord,
  rulesOn,
  type FootageLocation,
  type FootageRecord,
  type ManifestReading,
} from "./record.js";

/** A file or folder that the caller has just opened, and so is known to hold the footage. */
export interface OpenedSource {
  source: Source;
  openedVia?: CurrentSource["openedVia"];
  /** Whether to record its location where no manifest applies there. The default is to, if any other is recorded. */
  keepLocation?: boolean;
}

export interface RefreshResult {
  record: FootageRecord;
  /** How many stored entries it withdrew. */
  removed: number;
  notices: string[];
}

const isSameLocation = (a: FootageLocation, b: FootageLocation): boolean =>
  a.path === b.path && a.image === b.image && hasSameDisplayAndClock(a, b);

async function updatedRecord(
  record: FootageRecord,
  opener: SourceOpener,
  opened?: OpenedSource,
): Promise<FootageRecord> {
  const context: RefreshContext = { id: record.id, opener, manifests: new Map() };
  const openedVia = opened?.openedVia && { ...opened.openedVia, path: await inRealFolder(opened.openedVia.path) };
  const known = [...readingsIn(record).map(({ manifest }) => manifest), ...(openedVia ? [openedVia.path] : [])];
  const pending: { location: FootageLocation; current?: CurrentSource }[] = record.locations.map((location) => ({
    location,
  }));
  async function addCurrent(current: CurrentSource): Promise<void> {
    const location = await locationOf(current.source);
    const existing = pending.find((other) => isSameLocation(other.location, location));
    if (existing) existing.current ??= current;
    else pending.push({ location, current });
  }
  if (opened) await addCurrent({ source: opened.source, known, openedVia });

  const rereads: RereadLocation[] = [];
  for (const { location, current } of pending) {
    const { fresh, replacement } = await rereadLocation(location, context, current);
    if (replacement) await addCurrent({ source: replacement, known });
    rereads.push({ location, fresh });
  }
  const locations = keepDetachedRules(rereads, context.manifests);
  if (locations.length === record.locations.length) return { ...record, locations };
  const hasManifest = ({ readings }: FootageLocation): boolean => readings.length > 0;
  const isKnown = (own: FootageLocation): boolean => record.locations.some((other) => isSameLocation(own, other));
  if (opened?.keepLocation === false)
    return { ...record, locations: locations.filter((own) => hasManifest(own) || isKnown(own)) };
  const isWanted = record.locations.length > 0 || opened?.keepLocation === true;
  // A location was added. Those with no manifest stay only if the record is wanted and their file still exists.
  return {
    ...record,
    locations: locations.filter((own) => hasManifest(own) || (isWanted && existsSync(own.path))),
  };
}

async function updateAndSave(
  saved: FootageRecord,
  opener: SourceOpener,
  opened?: OpenedSource,
): Promise<Omit<RefreshResult, "removed">> {
  let record = await updatedRecord(saved, opener, opened);
  try {
    // Everything is read again under the lock, so that a slow job cannot save what a manifest no longer says.
    if (!isSameJson(record, saved))
      record = await changeRecord(
        saved.id,
        (now) => updatedRecord(now, opener.withManifestsReread(), opened),
        opener.options.signal,
      );
    const here = opened && record.locations.length > 0 ? await locationOf(opened.source) : undefined;
    if (here && record.locations.some((location) => isSameLocation(location, here))) await saveLastId(here, saved.id);
    return { record, notices: [] };
  } catch (error) {
    if (!hasCode(error, "WRITE_FAILED", "DISK_FULL", "FILE_NOT_FOUND")) throw error;
    const notice = `What is hidden here was not remembered, and will not follow a copy of this footage. ${error.message} SURGKIT_HOME names that folder.`;
    return { record, notices: rulesOn(record).length > 0 ? [notice] : [] };
  }
}

/** A changed manifest also concerns the other files that it lists. One that cannot be opened is reported when it is used. */
async function refreshListedFiles(path: string, opener: SourceOpener): Promise<number> {
  let removed = 0;
  const files = (await readManifest(path).catch(ignoreFault))?.files ?? [];
  for (const [rank, place] of files.entries()) {
    const refreshing = opener.pieces
      .at(files, rank)
      .then((piece) => piece ?? opener.openBare(place))
      .then((source) => refresh(footageId(source), opener, { source, openedVia: { path, rank } }));
    removed += (await refreshing.catch(ignoreFault))?.removed ?? 0;
  }
  return removed;
}

/**
 * Reads the footage's manifests again, saves its record, and purges from every store what that now hides.
 * The caller refreshes the other files of the manifest in `opened.openedVia`.
 */
export async function refresh(id: string, opener: SourceOpener, opened?: OpenedSource): Promise<RefreshResult> {
  const saved = await readRecord(id);
  const { record, notices } = await updateAndSave(saved, opener, opened);
  const purged = await purgeWithdrawn(record, isSameJson(record, saved));
  const own = opened?.openedVia && (await inRealFolder(opened.openedVia.path));
  const isNew = ({ manifest, operation }: ManifestReading): boolean =>
    operation !== undefined &&
    !readingsIn(saved).some((old) => old.manifest === manifest && old.operation === operation);
  const changed = notices.length > 0 ? [] : readingsIn(record).filter(isNew);
  for (const manifest of new Set(changed.map(({ manifest }) => manifest)))
    if (manifest !== own && opener.markVisited(manifest)) purged.removed += await refreshListedFiles(manifest, opener);
  const failures = purged.failures.map(
    (failure) => `What is stored of hidden footage was not all removed. ${messageOf(failure)}`,
  );
  return { record, removed: purged.removed, notices: [...notices, ...failures] };
}
