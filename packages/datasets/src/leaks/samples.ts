// What each row is known by: its files, its operation, and its people.
import { statSync } from "node:fs";
import { isAbsolute, posix, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { invalidArgument, keysAtHand } from "@surgkit/base/internal";
import { findSubject, readManifest } from "@surgkit/video/internal";
import { sourceOfPath, type NamedSource } from "../loaders/source-of-path.js";
import { idKey } from "../records/ids.js";
import { reveal } from "../records/pseudonyms.js";
import type { AuditOptions, ListedRow, SideRows } from "./types.js";

/** What a path leads to. Rows with one path share one of these. */
export interface Place {
  path: string;
  kind: "file" | "folder" | "absent";
  /** Two places hold the same footage if they have a key in common. */
  keys: string[];
  source: NamedSource | undefined;
}

/** `key` is equal for two spellings of one `name`. */
export interface Name {
  name: string;
  key: string;
}

export interface Sample {
  /** For the user to find the row by. */
  label: string;
  place: Place;
  dataset: string;
  sourceIds: readonly string[] | undefined;
  operations: Name[];
  patients: Name[];
  surgeons: Name[];
  /** The keys of the pseudonyms that could not be turned back into names. */
  pseudonyms: string | undefined;
  peoplePseudonyms: string | undefined;
}

/** What people write for "not known". Two such rows have nothing in common. */
const UNKNOWN = /^(n\/?a|nan|null|none|unknown|[-–?]+|-1)$/i;

const namesOf = (...names: (string | undefined)[]): Name[] =>
  names.flatMap((name) => (!name || UNKNOWN.test(name) ? [] : { name, key: idKey(name) }));

const spelling = (path: string): string => posix.normalize(path).replace(/\/$/, "").normalize().toLowerCase();

/** A file that exists is known by its inode, which sees through links. */
function identify(path: string): { kind: Place["kind"]; key: string } {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (stats)
      return { kind: stats.isDirectory() ? "folder" : "file", key: stats.ino ? `${stats.dev}:${stats.ino}` : path };
  } catch {
    // A path from another machine may not even be valid here. It is counted among those not found.
  }
  return { kind: "absent", key: spelling(path) };
}

async function locate(video: string, base: string | undefined): Promise<Place> {
  const path = resolve(base ?? "", video);
  const { kind, key } = identify(path);
  const place = { path, kind, keys: [key], source: sourceOfPath(path) };
  // Two lists in two folders may well start from a third.
  if (kind === "absent" && base !== undefined && !isAbsolute(video)) place.keys.push(spelling(video));
  if (kind !== "file" || !/\.json$/i.test(path)) return place;
  const { files = [{ path: await findSubject(path), prefix: "" }] } = await readManifest(path);
  for (const file of files) {
    place.keys.push(identify(file.path).key + (file.prefix ? `/${file.prefix}` : ""));
    place.source ??= sourceOfPath(file.prefix ? `${file.path}/${file.prefix}` : file.path);
  }
  return place;
}

function describe(row: ListedRow, video: string, place: Place, pattern: RegExp | undefined): Sample {
  // Surgkit's own ids say all there is to know, and the names of its clips are not a source's.
  const isOurs = row.pseudonyms !== undefined || row.operation?.includes("/");
  const source = isOurs ? undefined : (place.source ?? (row.dataset ? sourceOfPath(video, row.dataset) : undefined));
  const match = isOurs ? undefined : pattern?.exec(video);
  return {
    label: row.line === undefined ? video : `${video} (line ${row.line})`,
    place,
    dataset: source?.dataset ?? (row.dataset || /^([^/]+)\//.exec(row.operation ?? "")?.[1] || "other"),
    sourceIds: row.sourceIds,
    operations: namesOf(source?.operation, row.operation, match?.[1] ?? match?.[0]),
    patients: namesOf(source?.patient, row.patient),
    surgeons: namesOf(source?.surgeon, row.surgeon),
    pseudonyms: row.pseudonyms,
    peoplePseudonyms: row.peoplePseudonyms ?? row.pseudonyms,
  };
}

export async function readSamples(rows: SideRows, name: string, options: AuditOptions): Promise<Sample[]> {
  const { operationPattern: given, signal, onProgress } = options;
  // A global pattern would go on from its last match.
  const pattern = given && new RegExp(given, given.flags.replace(/[gy]/g, ""));
  const keys = await keysAtHand(options.key);
  const places = new Map<string, Place>();
  const samples: Sample[] = [];
  for await (const row of rows) {
    if (!row.video)
      throw invalidArgument(`Row ${samples.length + 1} of the ${name} side has no "video". Give its path.`);
    const video = row.video.replaceAll("\\", "/");
    const place = places.get(video) ?? (await locate(video, row.base));
    places.set(video, place);
    if (samples.push(describe(reveal(row, keys), video, place, pattern)) % 5000 > 0) continue;
    onProgress?.({ stage: `Reading the ${name} side`, done: samples.length });
    await nextTurn();
    signal?.throwIfAborted();
  }
  if (samples.length > 0) return samples;
  throw invalidArgument(`The ${name} side has no rows, so there is nothing to audit.`);
}
