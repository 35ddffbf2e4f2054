// What each row is known by: its files, its operation, and its people.
import { setImmediate as nextTurn } from "node:timers/promises";
import { idKey, invalidArgument, keysAtHand } from "@surgkit/base/internal";
import { sourceOfPath } from "../loaders/source-of-path.js";
import { reveal } from "../records/pseudonyms.js";
import { locate, type Media } from "./media.js";
import type { AuditOptions, ListedRow, SideRows } from "./types.js";

/** `key` is equal for two spellings of one `name`. */
export interface Name {
  name: string;
  key: string;
}

export interface Sample {
  /** For the user to find the row by. */
  label: string;
  media: Media;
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

function describe(row: ListedRow, video: string, media: Media, pattern: RegExp | undefined): Sample {
  // Surgkit's own ids say all there is to know, and the names of its clips are not a source's.
  const isOurs = row.pseudonyms !== undefined || row.operation?.includes("/");
  const source = isOurs ? undefined : (media.source ?? (row.dataset ? sourceOfPath(video, row.dataset) : undefined));
  const match = isOurs ? undefined : pattern?.exec(video);
  return {
    label: row.line === undefined ? video : `${video} (line ${row.line})`,
    media,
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
  const byPath = new Map<string, Media>();
  const samples: Sample[] = [];
  for await (const row of rows) {
    if (!row.video)
      throw invalidArgument(`Row ${samples.length + 1} of the ${name} side has no "video". Give its path.`);
    const video = row.video.replaceAll("\\", "/");
    const media = byPath.get(video) ?? (await locate(video, row.base));
    byPath.set(video, media);
    if (samples.push(describe(reveal(row, keys), video, media, pattern)) % 5000 > 0) continue;
    onProgress?.({ stage: `Reading the ${name} side`, done: samples.length });
    await nextTurn();
    signal?.throwIfAborted();
  }
  if (samples.length > 0) return samples;
  throw invalidArgument(`The ${name} side has no rows, so there is nothing to audit.`);
}
