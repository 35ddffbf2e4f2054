// Which clips show footage that has been excluded or masked since they were cut.
import { rm, stat } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { distinct, groupBy, namesIn, some } from "@surgkit/base/internal";
import type { Provenance } from "@surgkit/video";
import { withdrawalsOf } from "@surgkit/video/internal";
import { realFilesOf } from "../building/withdrawal.js";
import { revealAll } from "../records/pseudonyms.js";
import { CLIP_FILE } from "./folder.js";
import { buildOf, checkLegacyClips } from "./legacy-clips.js";
import { readManifest, type Clip } from "./manifest.js";

export interface WithdrawnClips {
  /** Those with a frame that is now `excluded`, or that show what is now `masked` or cropped away. */
  withdrawn: { clip: Clip; reason: "excluded" | "masked" }[];
  /** Rows of version 1 whose recording could not be found. */
  unchecked: Clip[];
}

interface CheckOptions extends TaskOptions {
  /** The key file that the rows' pseudonyms came from, or `true` for this user's own. */
  key?: string | true;
}

/** Also gives the rows with the ids that were found for those of version 1. */
async function checkClips(clips: readonly Clip[], options: CheckOptions): Promise<WithdrawnClips & { rows: Clip[] }> {
  const recorded = clips.filter((clip): clip is Clip & Provenance => clip.origins !== undefined);
  const statuses = await checkLegacyClips(
    clips.filter(({ origins }) => !origins),
    options,
  );
  for (const [i, verdict] of (await withdrawalsOf(recorded)).entries()) statuses.set(recorded[i]!, { verdict });
  const found: WithdrawnClips = { withdrawn: [], unchecked: [] };
  const rows = clips.map((clip) => {
    const { verdict, sourceIds } = statuses.get(clip)!;
    if (verdict === "unchecked") found.unchecked.push(clip);
    else if (verdict) found.withdrawn.push({ clip, reason: verdict });
    return sourceIds ? { ...clip, sourceIds } : clip;
  });
  return { ...found, rows };
}

/** Checks clips against today's exclusions, wherever their recordings are now. It goes by source, and opens no clip. */
export async function findWithdrawnClips(clips: readonly Clip[], options: CheckOptions = {}): Promise<WithdrawnClips> {
  const { withdrawn, unchecked } = await checkClips(clips, options);
  return { withdrawn, unchecked };
}

export interface ReadClipsOptions extends CheckOptions {
  /** False reads the list whatever it holds, as when it is to be passed to `findWithdrawnClips`. */
  check?: boolean;
  /** Told of clips that could not be checked. The default is a warning of the process. */
  onWarning?: (text: string) => void;
}

const REBUILD = 'Run the "surgkit data build" command that made it again, with --rebuild';

const legacyMaskNote = (withdrawn: WithdrawnClips["withdrawn"]): string =>
  withdrawn.some(({ clip, reason }) => reason === "masked" && !clip.origins)
    ? " Clips of an earlier release count as masked unless their build shows that they had today's masks and crop."
    : "";

function refusal(file: string, withdrawn: WithdrawnClips["withdrawn"]): SurgkitError {
  const lists = [...groupBy(withdrawn, ({ reason }) => reason)].map(([reason, own]) => {
    const files = distinct(own.map(({ clip }) => relative(dirname(file), clip.video)));
    return `${files.length} with footage that has since been ${reason} (${some(files, 5)})`;
  });
  const message = `${file} lists clips that may no longer be used: ${lists.join(", and ")}.${legacyMaskNote(withdrawn)} ${REBUILD}, which deletes them.`;
  return new SurgkitError("EXCLUDED_FOOTAGE", message);
}

/**
 * Reads a manifest that `buildSurgBench` or `buildClips` wrote, such as `train.jsonl`. It throws `EXCLUDED_FOOTAGE` if
 * today's exclusions withdraw any of the clips. With `key`, rows have their real names.
 */
export async function readClips(file: string, options: ReadClipsOptions = {}): Promise<Clip[]> {
  const { key, check = true, onWarning = (text: string) => process.emitWarning(text) } = options;
  const stored = await readManifest(file);
  const clips = key === undefined ? stored : await revealAll(file, stored, key);
  if (!check) return clips;
  const { withdrawn, unchecked, rows } = await checkClips(clips, options);
  if (withdrawn.length > 0) throw refusal(file, withdrawn);
  if (unchecked.length > 0) {
    const sources = some(distinct(unchecked.map(({ source }) => source)), 3);
    onWarning(
      `${unchecked.length} rows of ${file} could not be checked against exclusions, since they record no id and ` +
        `their recordings were not found (${sources}). ${REBUILD}.`,
    );
  }
  return rows;
}

async function manifestsIn(build: string): Promise<string[]> {
  const names = await namesIn(build);
  return names.filter((name) => /^(train|val|test|pretrain(-\d)?)\.jsonl$/.test(name)).map((name) => join(build, name));
}

/** The rows of all a build's manifests, unchecked. */
const clipsIn = async (build: string): Promise<Clip[]> =>
  (await Promise.all((await manifestsIn(build)).map(readManifest))).flat();

/** Deletes the files of a build's withdrawn clips. */
export async function removeWithdrawn(build: string, options: CheckOptions): Promise<void> {
  const { withdrawn } = await findWithdrawnClips(await clipsIn(build), options);
  for (const file of new Set(withdrawn.map(({ clip }) => clip.video))) {
    // A manifest may have been edited to list any file.
    if (buildOf(file) === build && CLIP_FILE.test(basename(file))) await rm(file, { force: true });
  }
}

/** A player asks about one clip after another, so the last build's rows are kept. */
let last: { signature: string; byFile: Map<string, Clip[]> } | undefined;

/** The row of a file that is one of a build's clips. Any other file is told by its name alone. */
async function rowsOf(file: string): Promise<Clip[]> {
  const path = resolve(file);
  if (!CLIP_FILE.test(basename(path))) return [];
  const manifests = await manifestsIn(buildOf(path));
  const stats = await Promise.all(manifests.map((manifest) => stat(manifest)));
  const signature = JSON.stringify([manifests, stats.map(({ ino, size, mtimeMs }) => [ino, size, mtimeMs])]);
  const byFile =
    last?.signature === signature ? last.byFile : groupBy(await clipsIn(buildOf(path)), ({ video }) => video);
  last = { signature, byFile };
  return byFile.get(path)?.slice(0, 1) ?? [];
}

/**
 * Throws `EXCLUDED_FOOTAGE` if one of the recordings is, links to or lists a built clip that today's exclusions withdraw.
 * Clips of version 1 need this, since nothing in the file says what it was cut from.
 */
export async function refuseWithdrawnClips(recordings: Iterable<string>, options: CheckOptions = {}): Promise<void> {
  const clips: Clip[] = [];
  for (const recording of distinct(recordings).sort())
    for (const file of await realFilesOf(recording)) clips.push(...(await rowsOf(file)));
  const { withdrawn } = await findWithdrawnClips(clips, options);
  if (withdrawn.length === 0) return;
  const { clip, reason } = withdrawn[0]!;
  const problem = `${clip.video} was cut from footage that has since been ${reason}.${legacyMaskNote(withdrawn.slice(0, 1))}`;
  throw new SurgkitError("EXCLUDED_FOOTAGE", `${problem} ${REBUILD}.`);
}
