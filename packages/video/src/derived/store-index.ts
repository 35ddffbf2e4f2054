// Which footage each entry of a store came from, so that it can be purged without the model or the recording.
// An entry is the file KEY, or KEY.lasting. A marker, the empty file `.sources/ID/START-END-MASKS-KEY`, stands for each run of its pictures.
// A table is an entry whose rows are purged one by one. Its markers are not empty: each lists the pictures of its rows.
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, sep } from "node:path";
import { cachePath, distinct, homePath, makePrivateFolder, namesIn, writePrivately } from "@surgkit/base/internal";
import { throwFileError } from "../errors.js";
import { digestOf, ID } from "../identity/picture-digest.js";
import { overlap, united, type Range } from "../ranges.js";
import { excludedPictures, hiddenRegions, readRecord, rulesOn, type FootageRecord } from "../registry/record.js";
import { blankRows, describeRows } from "./table.js";
import { footageOf, withdrawalOf, type Origin, type Withdrawal } from "./origin.js";

export const LASTING = ".lasting";
export const defaultStore = (): string => cachePath("features");
export const sourcesFolder = (store: string): string => join(store, ".sources");
/** What is still being written, under names that start with its key. */
export const incomingFolder = (store: string): string => join(store, ".incoming");

export interface Marker {
  file: string;
  /** Of the footage. */
  id: string;
  key: string;
  pictures: Range;
  /** Of the masks and crops that were in force. */
  maskDigest: string;
}

export const markedIds = async (store: string): Promise<string[]> =>
  (await namesIn(sourcesFolder(store))).filter((name) => ID.test(name));

function markerAt(file: string): Marker | undefined {
  const [, start, end, maskDigest, key] = /^(-?\d+)-(-?\d+)-(\w+)-([0-9a-f]{64})$/.exec(basename(file)) ?? [];
  const pictures = { start: Number(start), end: Number(end) };
  return key ? { file, id: basename(dirname(file)), key, maskDigest: maskDigest!, pictures } : undefined;
}

export async function markersOf(store: string, id: string): Promise<Marker[]> {
  const folder = join(sourcesFolder(store), id);
  return (await namesIn(folder)).flatMap((name) => markerAt(join(folder, name)) ?? []);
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

/** For a table, `rows` gives what each row was made from. */
export async function writeMarkers(
  store: string,
  markers: readonly string[],
  rows?: () => readonly (readonly Origin[])[],
): Promise<void> {
  const listing = homePath("stores", digestOf(store));
  // Where the home cannot be written, nor can an exclusion be remembered, and that has its own notice.
  if (!existsSync(listing)) await writePrivately(listing, store).catch(() => undefined);
  for (const marker of markers.filter((marker) => !existsSync(marker))) {
    await makePrivateFolder(dirname(marker));
    await writeFile(marker, rows ? describeRows(rows(), markerAt(marker)!) : "", { mode: 0o600 });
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

/**
 * Returns how many entries went, or lost rows. A table loses only the rows that show the pictures which `gone` gives
 * for its marker. A marker goes last, so a purge that is killed leaves nothing that the next cannot find.
 */
export async function purgeMarked(
  store: string,
  markers: readonly Marker[],
  gone: (marker: Marker) => readonly Range[] | undefined = () => undefined,
): Promise<number> {
  if (markers.length === 0) return 0;
  const remove = (path: string): Promise<void> =>
    rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(throwFileError("write", path));
  const [unfinished, changed] = [await namesIn(incomingFolder(store)), new Set<string>()];
  for (const marker of markers) {
    const [{ key, file }, pictures] = [marker, gone(marker)];
    const table = join(store, key + LASTING);
    const blanked = pictures && (await blankRows(table, marker, pictures).catch(throwFileError("write", table)));
    if (blanked?.rows) changed.add(table);
    for (const name of blanked?.isHit === false ? [] : unfinished.filter((name) => name.startsWith(key)))
      await remove(join(incomingFolder(store), name));
    if (blanked?.holdsRows) {
      for (const {
        pictures: { start, end },
        text,
      } of blanked.rest) {
        const path = join(dirname(file), `${start}-${end}-${marker.maskDigest}-${key}`);
        await writeFile(path, text, { mode: 0o600 }).catch(throwFileError("write", path));
      }
    } else {
      for (const entry of [join(store, key), table].filter((path) => existsSync(path))) {
        await remove(entry);
        changed.add(entry);
      }
    }
    await remove(file);
  }
  return changed.size;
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
  const gone = (marker: Marker): Range[] | undefined =>
    marker.maskDigest === maskDigest ? united(excluded.flat()) : undefined;
  for (const store of await knownStores()) {
    try {
      result.removed += await purgeMarked(store, (await markersOf(store, record.id)).filter(isStale), gone);
    } catch (error) {
      result.failures.push(error);
    }
  }
  if (result.failures.length === 0) purgedFor.set(record.id, rules);
  return result;
}
