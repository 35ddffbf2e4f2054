// Reads again the manifests that speak for one place where footage was seen.
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { headOf } from "../folder/frame-folder.js";
import { digestOf } from "../identity/picture-digest.js";
import { inRealFolder, type Claim } from "../manifest/catalogue.js";
import type { Manifest } from "../manifest/manifest.js";
import type { Source } from "../source.js";
import type { Sources } from "../sources.js";
import { isStillThere, occupantOf } from "./occupant.js";
import { effectOf, isSame, type Reading, type Sighting } from "./record.js";
import { pickedBy, rulesOf } from "./sighting.js";

/** One pass over the record of one footage. `manifests` gathers, by path, those that were found to speak for it. */
export interface Pass {
  id: string;
  sources: Sources;
  manifests: Map<string, Manifest>;
}

/** A source that is known to be there, the manifests that may speak for it, and the one that it was reached through. */
export interface Present {
  source: Source;
  known: string[];
  given?: { path: string; rank: number; start?: number };
}

async function claimsOn({ path, image }: Sighting, known: readonly string[], { catalogue }: Sources): Promise<Claim[]> {
  const [place, isFolder] = [{ path, prefix: image && headOf(image) }, image !== undefined];
  const beside = existsSync(dirname(path)) ? await catalogue.claimsOn(place, isFolder) : [];
  const elsewhere = await catalogue.claimsAmong(new Set(known.filter((file) => existsSync(file))), place, isFolder);
  const claims = await catalogue.withSources([...beside, ...elsewhere], place, isFolder);
  return claims.filter(({ manifest }) => !manifest.local);
}

async function inodeOf(path: string): Promise<string | undefined> {
  const status = await stat(path, { bigint: true }).catch(() => undefined);
  // Numbers are used again, so one says nothing without the time of its making.
  return status?.birthtimeNs ? `${status.ino} ${status.birthtimeNs}` : undefined;
}

/** `given` is the start that the recording which is being opened has found. */
async function placingOf(
  claim: Claim,
  earlier: Reading | undefined,
  sources: Sources,
  given?: number,
): Promise<Reading["placing"]> {
  const { files = [], fps, exclude } = claim.manifest;
  const placing = {
    files: digestOf(files.slice(0, claim.rank).map(({ path, prefix }) => [basename(path), prefix])),
    timing: digestOf([fps ?? 1, files.slice(0, claim.rank + 1).reduce((sum, { gap }) => sum + gap, 0)]),
  };
  const { start, ...before } = earlier?.placing ?? {};
  const known = given ?? (isSame(before, placing) ? start : undefined);
  if (exclude.length === 0) return { ...placing, start: known };
  // The files before it may have been moved away.
  const measured = await sources.startOf(claim).catch((error: unknown) => {
    if (known === undefined || !(error instanceof SurgkitError)) throw error;
    return known;
  });
  return { ...placing, start: measured };
}

function operationOf({ files = [], exclude, masks, crop }: Manifest): string | undefined {
  const hidesAnything = exclude.length + masks.length > 0 || crop !== undefined;
  return files.length > 1 && hidesAnything ? digestOf([files.length, exclude, masks, crop]) : undefined;
}

async function readingsOf(sighting: Sighting, { id, sources, manifests }: Pass, present?: Present): Promise<Reading[]> {
  const known = [...sighting.readings.map(({ manifest }) => manifest), ...(present?.known ?? [])];
  const readings: Reading[] = [];
  for (const claim of await claimsOn(sighting, known, sources)) {
    const [manifest, { rank }] = [await inRealFolder(claim.manifest.path), claim];
    const earlier = sighting.readings.find(
      (other) => other.manifest === manifest && other.rank === rank && !other.tied,
    );
    const entry = claim.manifest.files?.[rank];
    const source = entry?.prefix ? (present ?? (await occupantOf(sighting, id, sources))).source : undefined;
    const only = entry?.prefix ? (source ? pickedBy(entry, source) : earlier?.only) : undefined;
    const isGiven = present?.given?.path === manifest && present.given.rank === rank;
    const placing = await placingOf(claim, earlier, sources, isGiven ? present.given!.start : undefined);
    const all = rulesOf(claim.manifest, placing.start ?? 0, sighting, only);
    const lifted = present
      ? []
      : (earlier?.lifted ?? []).filter((effect) => all.some((rule) => effectOf(rule) === effect));
    const rules = all.filter((rule) => !lifted.includes(effectOf(rule)));
    // A manifest that Surgkit wrote for a set is found through that set, unless it has come to hide something itself.
    if (only?.length === 0 || (entry?.id !== undefined && rules.length === 0 && !earlier)) continue;
    manifests.set(manifest, claim.manifest);
    const [inode, operation] = [await inodeOf(manifest), operationOf(claim.manifest)];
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
  return readings.sort((a, b) => (a.manifest === b.manifest ? a.rank - b.rank : a.manifest < b.manifest ? -1 : 1));
}

/**
 * What its manifests say of the footage now, or undefined if that is what they said before.
 * `successor` is the file that has taken its place with the same footage on another clock.
 */
export async function reread(
  sighting: Sighting,
  pass: Pass,
  present?: Present,
): Promise<{ fresh?: Reading[]; successor?: Source }> {
  const fresh = await readingsOf(sighting, pass, present).catch(async (error: unknown) => {
    // A manifest that cannot be used stops the footage that it is still about, as it would if it were opened there.
    if (present || !(error instanceof SurgkitError) || (await isStillThere(sighting, pass.id, pass.sources)))
      throw error;
    return undefined;
  });
  const live = sighting.readings.filter(({ detached }) => !detached);
  if (!fresh || isSame(fresh, live)) return {};
  if (present) return { fresh };
  const { state, source } = await occupantOf(sighting, pass.id, pass.sources);
  if (state === "retimed") return { fresh: [], successor: source };
  return { fresh: state === "other" ? [] : fresh };
}
