// Reads again the manifests that speak for one place where footage was seen.
import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { SurgkitError } from "@surgkit/base";
import { homePath, writePrivately } from "@surgkit/base/internal";
import { headOf } from "../folder/frame-folder.js";
import { digestOf } from "../identity/picture-digest.js";
import { inRealFolder, type Claim } from "../manifest/catalogue.js";
import { footageId, type Source } from "../source.js";
import type { Sources } from "../sources.js";
import { effectOf, type Reading, type Rule, type Sighting } from "./record.js";
import { pickedBy, rulesOf, showsAlike, sightingOf } from "./sighting.js";

/** The source that is being opened, the manifests that may speak for it, and the one that it was reached through. */
export interface Present {
  source: Source;
  manifests: string[];
  given?: Claim & { start: number };
}

/** As they would be saved: a key that is undefined is absent. */
export const isSame = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));

const occupantFile = ({ path, image }: Sighting): string => homePath("footage", "places", digestOf([path, image]));
const lastOccupant = (sighting: Sighting): Promise<string | undefined> =>
  readFile(occupantFile(sighting), "utf8").catch(() => undefined);

/** Recorders reuse names. Once this is noted, the manifests of this place no longer speak for what was here before. */
export async function noteOccupant(sighting: Sighting, id: string): Promise<void> {
  if ((await lastOccupant(sighting)) !== id) await writePrivately(occupantFile(sighting), id);
}

/** The same footage on another clock is `retimed`. Footage that has left, with nothing seen there since, has `gone`. */
async function occupantOf(
  sighting: Sighting,
  id: string,
  sources: Sources,
): Promise<{ state: "here" | "retimed" | "gone" | "other"; source?: Source }> {
  if (!existsSync(sighting.path))
    return { state: [id, undefined].includes(await lastOccupant(sighting)) ? "gone" : "other" };
  const source = await sources.peek({ path: sighting.path, prefix: sighting.image }).catch((error: unknown) => {
    if (error instanceof SurgkitError && error.code !== "SETUP_REQUIRED") return undefined;
    throw error;
  });
  if (!source || footageId(source) !== id) return { state: "other" };
  return { state: showsAlike(sighting, await sightingOf(source)) ? "here" : "retimed", source };
}

export const isStillThere = async (sighting: Sighting, id: string, sources: Sources): Promise<boolean> =>
  (await occupantOf(sighting, id, sources)).state === "here";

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

async function startOf(
  claim: Claim,
  earlier: Reading | undefined,
  sources: Sources,
  present?: Present,
): Promise<Reading["start"]> {
  const { manifest, rank } = claim;
  const files = manifest.files?.slice(0, rank + 1).map(({ path, prefix, gap }) => [basename(path), prefix, gap]);
  const layout = digestOf([manifest.fps, files]);
  const { given } = present ?? {};
  if (given?.rank === rank && (await inRealFolder(given.manifest.path)) === (await inRealFolder(manifest.path)))
    return { layout, seconds: given.start };
  if (earlier?.start?.layout === layout) return earlier.start;
  return manifest.exclude.length > 0 ? { layout, seconds: await sources.startOf(claim) } : undefined;
}

function operationOf({ manifest: { files = [], exclude, masks, crop } }: Claim): string | undefined {
  const hidesAnything = exclude.length + masks.length > 0 || crop !== undefined;
  return files.length > 1 && hidesAnything ? digestOf([files.length, exclude, masks, crop]) : undefined;
}

async function readingsOf(sighting: Sighting, id: string, sources: Sources, present?: Present): Promise<Reading[]> {
  const known = [...sighting.readings.map(({ manifest }) => manifest), ...(present?.manifests ?? [])];
  const readings: Reading[] = [];
  for (const claim of await claimsOn(sighting, known, sources)) {
    const [manifest, { rank }] = [await inRealFolder(claim.manifest.path), claim];
    const earlier = sighting.readings.find(
      (other) => other.manifest === manifest && other.rank === rank && !other.detached,
    );
    const entry = claim.manifest.files?.[rank];
    const source = entry?.prefix ? (present ?? (await occupantOf(sighting, id, sources))).source : undefined;
    const only = entry?.prefix ? (source ? pickedBy(entry, source) : earlier?.only) : undefined;
    const start = await startOf(claim, earlier, sources, present);
    const given = rulesOf(claim.manifest, start?.seconds ?? 0, sighting, only);
    const stillLifted = present
      ? []
      : (earlier?.lifted ?? []).filter((effect) => given.some((rule) => effectOf(rule) === effect));
    const rules = given.filter((rule) => !stillLifted.includes(effectOf(rule)));
    // A manifest that Surgkit wrote for a set is found through that set, unless it has come to hide something itself.
    if (only?.length === 0 || (entry?.id !== undefined && rules.length === 0 && !earlier)) continue;
    readings.push({
      manifest,
      rank,
      inode: await inodeOf(manifest),
      start,
      only,
      operation: operationOf(claim),
      rules,
      lifted: stillLifted.length > 0 ? stillLifted : undefined,
    });
  }
  return readings.sort((a, b) => (a.manifest === b.manifest ? a.rank - b.rank : a.manifest < b.manifest ? -1 : 1));
}

const detach = (reading: Reading): Reading => ({ ...reading, detached: true });
const written = (rule: Rule): unknown => ("span" in rule ? rule.span : "mask" in rule ? rule.mask : [rule.crop]);

/** What no manifest speaks for any longer is kept as it was. */
function merged(old: readonly Reading[], fresh: readonly Reading[]): Reading[] {
  const isSuperseded = ({ manifest, detached, rules }: Reading): boolean =>
    (!detached || rules.length === 0) && fresh.some((other) => other.manifest === manifest);
  return [...fresh, ...old.filter((reading) => !isSuperseded(reading)).map(detach)];
}

export async function reread(sighting: Sighting, id: string, sources: Sources, present?: Present): Promise<Reading[]> {
  const old = sighting.readings;
  let fresh: Reading[];
  try {
    fresh = await readingsOf(sighting, id, sources, present);
  } catch (error) {
    // A manifest that cannot be used stops the footage that it is still about, as it would if it were opened there.
    const isAboutIt = present !== undefined || (await isStillThere(sighting, id, sources));
    if (isAboutIt || !(error instanceof SurgkitError)) throw error;
    return old;
  }
  const readings = merged(old, fresh);
  if (present || isSame(readings, old)) return readings;
  const { state } = await occupantOf(sighting, id, sources);
  if (state === "other") return old.map(detach);
  if (state !== "retimed") return readings;
  // Spans are now written by the new clock. Those of the old one can be removed, but no longer added.
  return old.map((reading) => {
    const now = fresh.find(({ manifest }) => manifest === reading.manifest);
    if (!now || reading.detached) return detach(reading);
    return {
      ...reading,
      rules: reading.rules.filter((rule) => now.rules.some((other) => isSame(written(rule), written(other)))),
    };
  });
}
