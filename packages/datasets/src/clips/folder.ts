import { existsSync } from "node:fs";
import { readdir, rm, rmdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Shard } from "@surgkit/base";
import {
  digestJson,
  FileFormat,
  invalidArgument,
  isInside,
  peekJournal,
  withShardedJournal,
  type Journal,
} from "@surgkit/base/internal";
import { z } from "zod";
import { checkOutputFolder, removeFiles } from "../building/output-folder.js";
import type { Dataset } from "../records/record.js";
import type { BuildContext } from "./options.js";

const STATE = ".build";
export const CLIPS = "clips";

/** What a build writes at its top, and what an interrupted write leaves there. */
const OUTPUT_FILE =
  /^\.?((train|val|test|pretrain(-\d)?)\.(jsonl|csv)|(build|split)\.json|LICENCES\.txt)(\.[-0-9a-f]{36}\.tmp)?$/;
export const CLIP_FILE = /^\.?\d+-[0-9a-f]{8}\.mp4(\.[-0-9a-f]{36}\.tmp)?$/;

/** What the folder is being built from. */
const buildSchema = z.object({
  settings: z.record(z.string(), z.unknown()),
  inputs: z.string(),
  /** Absent from version 1, which knew files by their size and time. */
  byId: z.boolean().optional(),
});
type BuildEntry = z.infer<typeof buildSchema>;

// The journal holds digests and no names, since it travels with the folder.
const cutSchema = z.object({
  file: z.string(),
  from: z.string(),
  bytes: z.int(),
  width: z.int(),
  height: z.int(),
  blankFrames: z.array(z.int()),
});
type CutEntry = z.infer<typeof cutSchema>;

const journalFormat = new FileFormat({
  name: "surgkit-clip-journal",
  version: 2,
  schema: z.union([buildSchema, cutSchema]),
  handWritten: true,
});
const journalFile = (build: string): string => join(build, STATE, "journal.jsonl");

/** Refuses a folder that a build would harm. */
export async function checkFolder({ out }: BuildContext, datasets: readonly Dataset[]): Promise<void> {
  const input = datasets.find(({ path }) => isInside(out, path) || isInside(path, out));
  if (input) {
    throw invalidArgument(
      `${out} overlaps the source ${input.path}, so clips could be taken for recordings. Build elsewhere.`,
    );
  }
  await checkOutputFolder(out, "build", (names) => names.includes(STATE));
}

/** Throws unless the earlier build may be replaced. */
function checkReplaceable(earlier: BuildEntry, current: BuildEntry, { out, rebuild }: BuildContext): void {
  const keys = Object.keys({ ...earlier.settings, ...current.settings });
  const changed = keys.filter((key) => !isDeepStrictEqual(earlier.settings[key], current.settings[key]));
  // The digests of earlier names would stay in the journal.
  if (changed.includes("pseudonyms")) {
    throw invalidArgument(`${out} holds a build with other pseudonyms, or none. Give the same key, or another folder.`);
  }
  if (rebuild) return;
  if (!earlier.byId) {
    throw invalidArgument(
      `${out} holds a build of an earlier release, whose clips do not record their sources. Add --rebuild to cut them again.`,
    );
  }
  const what =
    changed.length > 0 ? `other settings (${changed.join(", ")})` : "other recordings, labels, masks or sides";
  throw invalidArgument(`${out} holds a build with ${what}. Choose another folder, or add --rebuild to replace it.`);
}

/** What a build's journal says that each clip was cut from, by the digest of its path. A copy may have no journal. */
export async function readCuts(build: string): Promise<{ shortSide?: unknown; cuts: Map<string, string> }> {
  const entries = await peekJournal(journalFile(build), journalFormat);
  return {
    shortSide: entries.findLast((entry) => "settings" in entry)?.settings.shortSide,
    cuts: new Map(entries.flatMap((entry) => ("file" in entry ? [[entry.file, entry.from]] : []))),
  };
}

/** The folder of a build that is under way. */
export class BuildFolder {
  readonly #cuts = new Map<string, CutEntry>();

  constructor(
    readonly path: string,
    private readonly journal: Journal<BuildEntry | CutEntry>,
  ) {
    for (const entry of journal.entries) if ("file" in entry) this.#cuts.set(entry.file, entry);
  }

  /** What an earlier cut of this clip found, if it was cut `from` the same pixels. `isThere` says if the file is whole. */
  async find(clip: string, from: string): Promise<(CutEntry & { isThere: boolean }) | undefined> {
    const cut = this.#cuts.get(digestJson(clip));
    if (cut?.from !== from) return undefined;
    const stats = await stat(join(this.path, clip)).catch(() => undefined);
    return { ...cut, isThere: stats?.size === cut.bytes };
  }

  async record(clip: string, found: Omit<CutEntry, "file" | "bytes">): Promise<void> {
    const cut = { file: digestJson(clip), bytes: (await stat(join(this.path, clip))).size, ...found };
    this.journal.append(cut);
    this.#cuts.set(cut.file, cut);
  }

  /** So that the clip is cut again. */
  forget(clip: string): void {
    this.#cuts.delete(digestJson(clip));
  }

  removeManifests(): Promise<void> {
    return removeFiles(this.path, OUTPUT_FILE);
  }

  /** Removes the clips that no manifest lists, and what a killed build left half written. */
  async sweep(listed: ReadonlySet<string>): Promise<void> {
    const clips = join(this.path, CLIPS);
    for (const name of existsSync(clips) ? await readdir(clips, { recursive: true }) : []) {
      const path = join(clips, name);
      if (!CLIP_FILE.test(basename(name)) || listed.has(path)) continue;
      await rm(path, { force: true });
      // This fails until the folder's last file has gone.
      await rmdir(dirname(path)).catch(() => undefined);
    }
  }
}

/** Runs `whole` while no other process builds there, and first a shard's `share`. A folder that holds another build is refused. */
export function withFolder<T>(
  context: BuildContext,
  build: BuildEntry,
  work: { share: (folder: BuildFolder, shard: Shard) => Promise<unknown>; whole: (folder: BuildFolder) => Promise<T> },
): Promise<T> {
  const { out, shard, signal, onProgress } = context;
  // As the journal will give it back.
  const current = JSON.parse(JSON.stringify(build)) as BuildEntry;
  const open = async (journal: Journal<BuildEntry | CutEntry>): Promise<BuildFolder> => {
    const folder = new BuildFolder(out, journal);
    const earlier = journal.entries.findLast((entry) => "settings" in entry);
    if (!isDeepStrictEqual(earlier, current)) {
      if (earlier) checkReplaceable(earlier, current, context);
      await folder.removeManifests();
      journal.append(current);
    }
    return folder;
  };
  return withShardedJournal(
    journalFile(out),
    { format: journalFormat, shard, signal, onProgress },
    {
      share: async (journal, own) => work.share(await open(journal), own),
      whole: async (journal) => work.whole(await open(journal)),
    },
  );
}
