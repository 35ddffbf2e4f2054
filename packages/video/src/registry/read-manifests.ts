// Reads again the manifests that apply to one location of some footage.
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { byCodeUnit } from "@surgkit/base/internal";
import { headOf } from "../folder/frame-folder.js";
import { digestOf } from "../identity/picture-digest.js";
import { inRealFolder, type ManifestMatch } from "../manifest/finder.js";
import type { Manifest } from "../manifest/manifest.js";
import type { Source } from "../source.js";
import { startsFor, type SourceOpener } from "../source-opener.js";
import { picturesPickedBy, rulesOf } from "./location.js";
import { isStillThere, presenceAt } from "./presence.js";
import { effectOf, isSameJson, type FootageLocation, type ManifestReading } from "./record.js";

/** Shared by the locations of one record. `manifests` collects, by path, those that were found to apply. */
export interface RefreshContext {
  id: string;
  opener: SourceOpener;
  manifests: Map<string, Manifest>;
}

/** A source that is known to hold the footage now, the paths of manifests that may apply, and the one that it was opened through. */
export interface CurrentSource {
  source: Source;
  known: string[];
  openedVia?: { path: string; rank: number; start?: number };
}

async function matchesFor(
  { path, image }: FootageLocation,
  known: readonly string[],
  { finder }: SourceOpener,
): Promise<ManifestMatch[]> {
  const [place, isFolder] = [{ path, prefix: image && headOf(image) }, image !== undefined];
  const beside = existsSync(dirname(path)) ? await finder.matchesFor(place, isFolder) : [];
  const elsewhere = await finder.matchesAmong(new Set(known.filter((file) => existsSync(file))), place, isFolder);
  const matches = await finder.withSources([...beside, ...elsewhere], place, isFolder);
  return matches.filter(({ manifest }) => !manifest.local);
}

async function inodeOf(path: string): Promise<string | undefined> {
  const status = await stat(path, { bigint: true }).catch(() => undefined);
  // File systems reuse inode numbers, so the creation time is part of it.
  return status?.birthtimeNs ? `${status.ino} ${status.birthtimeNs}` : undefined;
}

/** Where the footage lies on the manifest's clock. `openedStart` is its start in the recording that is being opened. */
async function placingOf(
  match: ManifestMatch,
  earlier: ManifestReading | undefined,
  opener: SourceOpener,
  openedStart?: number,
): Promise<ManifestReading["placing"]> {
  const { files = [], fps, exclude, joined } = match.manifest;
  const placing = {
    files: digestOf(files.slice(0, match.rank).map(({ path, prefix }) => [basename(path), prefix])),
    timing: digestOf([
      fps ?? 1,
      files.slice(0, match.rank + 1).reduce((sum, { gap }) => sum + gap, 0),
      ...(joined ? ["joined"] : []),
    ]),
  };
  const { start, startApart, ...before } = earlier?.placing ?? {};
  const isAsBefore = isSameJson(before, placing);
  const known = openedStart ?? (isAsBefore ? start : undefined);
  const kept = { ...placing, start: known, startApart: isAsBefore ? startApart : undefined };
  // A piece of a stream can be placed only while it is there itself.
  const isPieceGone = kept.startApart !== undefined && !existsSync(files[match.rank]!.path);
  if (exclude.length === 0 || isPieceGone) return kept;
  // The files before it may have been moved away.
  const measured = await opener.startOf(match).catch((error: unknown) => {
    if (known === undefined || !(error instanceof SurgkitError)) throw error;
    return kept;
  });
  return { ...placing, ...measured };
}

function operationOf({ files = [], exclude, masks, crop }: Manifest): string | undefined {
  const hidesAnything = exclude.length + masks.length > 0 || crop !== undefined;
  return files.length > 1 && hidesAnything ? digestOf([files.length, exclude, masks, crop]) : undefined;
}

async function readingsOf(
  location: FootageLocation,
  { id, opener, manifests }: RefreshContext,
  current?: CurrentSource,
): Promise<ManifestReading[]> {
  const known = [...location.readings.map(({ manifest }) => manifest), ...(current?.known ?? [])];
  const readings: ManifestReading[] = [];
  for (const match of await matchesFor(location, known, opener)) {
    const [manifest, { rank }] = [await inRealFolder(match.manifest.path), match];
    const earlier = location.readings.find(
      (other) => other.manifest === manifest && other.rank === rank && !other.tied,
    );
    const entry = match.manifest.files?.[rank];
    const source = entry?.prefix ? (current ?? (await presenceAt(location, id, opener))).source : undefined;
    const only = entry?.prefix ? (source ? picturesPickedBy(entry, source) : earlier?.only) : undefined;
    const isOpenedVia = current?.openedVia?.path === manifest && current.openedVia.rank === rank;
    const placing = await placingOf(match, earlier, opener, isOpenedVia ? current.openedVia!.start : undefined);
    const all = rulesOf(
      match.manifest,
      startsFor(match.manifest, { ...placing, start: placing.start ?? 0 }),
      location,
      only,
    );
    const lifted = current
      ? []
      : (earlier?.lifted ?? []).filter((effect) => all.some((rule) => effectOf(rule) === effect));
    const rules = all.filter((rule) => !lifted.includes(effectOf(rule)));
    // A manifest that Surgkit wrote for a set is found through that set, unless it has come to hide something itself.
    if (only?.length === 0 || (entry?.id !== undefined && rules.length === 0 && !earlier)) continue;
    manifests.set(manifest, match.manifest);
    const [inode, operation] = [await inodeOf(manifest), operationOf(match.manifest)];
    readings.push({
      manifest,
      rank,
      inode,
      placing,
      only,
      operation,
      rules,
      lifted: lifted.length > 0 ? lifted : undefined,
    });
  }
  return readings.sort((a, b) => byCodeUnit(a.manifest, b.manifest) || a.rank - b.rank);
}

/**
 * `fresh` is what the location's manifests say now. It is absent if that has not changed, and empty if other footage is there.
 * `replacement` is the file now at that path, if it holds the same footage on another clock.
 */
export async function rereadLocation(
  location: FootageLocation,
  context: RefreshContext,
  current?: CurrentSource,
): Promise<{ fresh?: ManifestReading[]; replacement?: Source }> {
  const fresh = await readingsOf(location, context, current).catch(async (error: unknown) => {
    // A broken manifest blocks every copy of the footage for as long as the footage is still at this location.
    if (current || !(error instanceof SurgkitError) || (await isStillThere(location, context.id, context.opener)))
      throw error;
    return undefined;
  });
  const attached = location.readings.filter(({ detached }) => !detached);
  if (!fresh || isSameJson(fresh, attached)) return {};
  if (current) return { fresh };
  const { state, source } = await presenceAt(location, context.id, context.opener);
  if (state === "retimed") return { fresh: [], replacement: source };
  return { fresh: state === "other" ? [] : fresh };
}
