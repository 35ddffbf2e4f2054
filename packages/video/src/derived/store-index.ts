// Which footage each entry of a store came from, so that it can be purged without the model or the recording.
// An entry is the file KEY, or KEY.lasting. A marker, the empty file `.sources/ID/START-END-MASKS-KEY`, stands for each run of its pictures.
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { cachePath, distinct, homePath, makePrivateFolder, namesIn, writePrivately } from "@surgkit/base/internal";
import { throwFileError } from "../errors.js";
import { digestOf, ID } from "../identity/picture-digest.js";
import { overlap, type Range } from "../ranges.js";
import { excludedPictures, hiddenRegions, readRecord, rulesOn, type FootageRecord } from "../registry/record.js";
import { footageOf, withdrawalOf, type Origin, type Withdrawal } from "./origin.js";

export const LASTING = ".lasting";
export const defaultStore = (): string => cachePath("features");
export const sourcesFolder = (store: string): string => join(store, ".sources");
/** What is still being written, under names that start with its key. */
export const incomingFolder = (store: string): string => join(store, ".incoming");

export interface Marker {
  file: string;
  key: string;
  pictures: Range;
  /** Of the masks and crops that were in force. */
  maskDigest: string;
}

export const markedIds = async (store: string): Promise<string[]> =>
  (await namesIn(sourcesFolder(store))).filter((name) => ID.test(name));

export async function markersOf(store: string, id: string): Promise<Marker[]> {
  const folder = join(sourcesFolder(store), id);
  return (await namesIn(folder)).flatMap((name) => {
    const [, start, end, maskDigest, key] = /^(-?\d+)-(-?\d+)-(\w+)-([0-9a-f]{64})$/.exec(name) ?? [];
    return key
      ? { file: join(folder, name), key, maskDigest: maskDigest!, pictures: { start: Number(start), end: Number(end) } }
      : [];
  });
}

const maskDigestOf = (record: FootageRecord): string =>
  digestOf(
    distinct(hiddenRegions(rulesOn(record)).map((region) => region.map((edge) => edge.toFixed(8)).join())).sort(),
  ).slice(0, 8);

/** Runs are joined unless something is excluded between them, so a window of every n-th frame takes one marker. */
function joinRuns(pictures: readonly Range[], excluded: readonly Range[][]): Range[] {
  const runs: Range[] = [];
  for (const { start, end } of pictures) {
    const last = runs.at(-1);
    if (last && !excluded.some((ranges) => overlap(ranges, [{ start: last.end, end: start }]))) last.end = end;
    else runs.push({ start, end });
  }
  return runs;
}

/** The markers that an entry needs, or why its footage has been withdrawn. */
export async function markersFor(
  store: string,
  key: string,
  origins: readonly Origin[],
): Promise<string[] | Withdrawal> {
  const markers: string[] = [];
  for (const origin of origins) {
    const record = await readRecord(footageOf(origin));
    const withdrawal = withdrawalOf(origin, record);
    if (withdrawal) return withdrawal;
    for (const { start, end } of joinRuns(origin.pictures, excludedPictures(rulesOn(record))))
      markers.push(join(sourcesFolder(store), record.id, `${start}-${end}-${maskDigestOf(record)}-${key}`));
  }
  return markers;
}

export async function writeMarkers(store: string, markers: readonly string[]): Promise<void> {
  const listing = homePath("stores", digestOf(store));
  // Where the home cannot be written, nor can an exclusion be remembered, and that has its own notice.
  if (!existsSync(listing)) await writePrivately(listing, store).catch(() => undefined);
  for (const marker of markers.filter((marker) => !existsSync(marker))) {
    await makePrivateFolder(dirname(marker));
    await writeFile(marker, "", { mode: 0o600 });
  }
}

/** The default one, and every other that this user has written to. */
export async function knownStores(): Promise<string[]> {
  const stores = new Set([defaultStore()]);
  for (const name of (await namesIn(homePath("stores"))).filter((name) => ID.test(name))) {
    const listing = homePath("stores", name);
    const store = await readFile(listing, "utf8").catch(() => "");
    if (existsSync(store)) stores.add(store);
    // Any other may be on a disk that is not mounted just now.
    else if (store.startsWith(join(tmpdir(), sep))) await rm(listing, { force: true }).catch(() => undefined);
  }
  return [...stores];
}

/** Returns how many entries went. A marker goes last, so a purge that is killed leaves nothing that the next cannot find. */
export async function purgeMarked(store: string, markers: readonly Marker[]): Promise<number> {
  if (markers.length === 0) return 0;
  const keys = new Set(markers.map(({ key }) => key));
  const unfinished = (await namesIn(incomingFolder(store)))
    .filter((name) => keys.has(name.slice(0, 64)))
    .map((name) => join(incomingFolder(store), name));
  const entries = [...keys]
    .flatMap((key) => [join(store, key), join(store, key + LASTING)])
    .filter((entry) => existsSync(entry));
  for (const path of [...unfinished, ...entries, ...markers.map(({ file }) => file)])
    await rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(throwFileError("write", path));
  return entries.length;
}

/** By id, the rules that this process has purged for. Nothing that they withdraw is written afterwards. */
const purgedFor = new Map<string, string>();

/** Removes, from every store, what shows pictures that are excluded, or was made under other masks or crops. */
export async function purgeWithdrawn(
  record: FootageRecord,
  skipIfPurged = false,
): Promise<{ removed: number; failures: unknown[] }> {
  const result = { removed: 0, failures: [] as unknown[] };
  const [maskDigest, excluded] = [maskDigestOf(record), excludedPictures(rulesOn(record))];
  const rules = digestOf([maskDigest, excluded]);
  if (rulesOn(record).length === 0 || (skipIfPurged && purgedFor.get(record.id) === rules)) return result;
  const isStale = (marker: Marker): boolean =>
    marker.maskDigest !== maskDigest || excluded.some((ranges) => overlap(ranges, [marker.pictures]));
  for (const store of await knownStores()) {
    try {
      result.removed += await purgeMarked(store, (await markersOf(store, record.id)).filter(isStale));
    } catch (error) {
      result.failures.push(error);
    }
  }
  if (result.failures.length === 0) purgedFor.set(record.id, rules);
  return result;
}
