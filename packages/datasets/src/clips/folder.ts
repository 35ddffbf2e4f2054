import { existsSync } from "node:fs";
import { readdir, rm, rmdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Shard } from "@surgkit/base";
import {
  FileFormat,
  digestJson,
  fileError,
  invalidArgument,
  isInside,
  peekJournal,
  withShardedJournal,
  type Journal,
} from "@surgkit/base/internal";
import { z } from "zod";
import type { Context } from "./options.js";

const STAMP = { format: "surgkit-clip-journal", version: 2 };
const STATE = ".build";
export const CLIPS = "clips";

/** What a build writes at its top, and what an interrupted write leaves there. */
const WRITTEN =
  /^\.?((train|val|test|pretrain(-\d)?)\.(jsonl|csv)|(build|split)\.json|LICENCES\.txt)(\.[-0-9a-f]{36}\.tmp)?$/;
export const CLIP_FILE = /^\.?\d+-[0-9a-f]{8}\.mp4(\.[-0-9a-f]{36}\.tmp)?$/;

const planSchema = z.object({
  settings: z.record(z.string(), z.unknown()),
  inputs: z.string(),
  /** Absent from version 1, which knew files by their size and time. */
  byId: z.boolean().optional(),
});
type Plan = z.infer<typeof planSchema>;

// The journal holds digests and no names, since it travels with the folder.
const madeSchema = z.object({
  file: z.string(),
  from: z.string(),
  bytes: z.int(),
  width: z.int(),
  height: z.int(),
  blankFrames: z.array(z.int()),
});
export type Made = z.infer<typeof madeSchema>;

const entrySchema = z.union([planSchema, madeSchema]);
const journalFile = (build: string): string => join(build, STATE, "journal.jsonl");

/** Refuses a folder that a build would harm. `inputs` are the datasets' paths. */
export async function checkFolder({ out }: Context, inputs: readonly string[]): Promise<void> {
  const input = inputs.find((path) => isInside(out, path) || isInside(path, out));
  if (input !== undefined) {
    throw invalidArgument(
      `${out} overlaps the source ${input}, so clips could be taken for recordings. Build elsewhere.`,
    );
  }
  if (!existsSync(out)) return;
  const names = await readdir(out).catch((error: unknown) => {
    throw fileError(error, "write", out);
  });
  if (!names.includes(STATE) && names.some((name) => !name.startsWith("."))) {
    throw invalidArgument(`${out} holds files that are not a build's. Choose a new or empty folder.`);
  }
}

function checkSame(earlier: Plan, plan: Plan, { out, rebuild }: Context): void {
  const keys = [...new Set([...Object.keys(earlier.settings), ...Object.keys(plan.settings)])];
  const changed = keys.filter((key) => !isDeepStrictEqual(earlier.settings[key], plan.settings[key]));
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
  const entries = await peekJournal(
    journalFile(build),
    new FileFormat({ name: STAMP.format, version: STAMP.version, schema: entrySchema, handWritten: true }),
  );
  return {
    shortSide: entries.findLast((entry) => "settings" in entry)?.settings.shortSide,
    cuts: new Map(entries.flatMap((entry) => ("file" in entry ? [[entry.file, entry.from]] : []))),
  };
}

/** The folder of a build that is under way. */
export class BuildFolder {
  readonly #made = new Map<string, Made>();

  constructor(
    readonly path: string,
    private readonly journal: Journal<Plan | Made>,
  ) {
    for (const entry of journal.entries) if ("file" in entry) this.#made.set(entry.file, entry);
  }

  /** What an earlier cut of this clip found, if it was cut `from` the same pixels. `isThere` says if the file is whole. */
  async find(clip: string, from: string): Promise<(Made & { isThere: boolean }) | undefined> {
    const made = this.#made.get(digestJson(clip));
    if (made?.from !== from) return undefined;
    const stats = await stat(join(this.path, clip)).catch(() => undefined);
    return { ...made, isThere: stats?.size === made.bytes };
  }

  async record(clip: string, found: Omit<Made, "file" | "bytes">): Promise<void> {
    const made = { file: digestJson(clip), bytes: (await stat(join(this.path, clip))).size, ...found };
    this.journal.append(made);
    this.#made.set(made.file, made);
  }

  /** Has the clip cut again. */
  forget(clip: string): void {
    this.#made.delete(digestJson(clip));
  }

  async removeManifests(): Promise<void> {
    for (const name of await readdir(this.path))
      if (WRITTEN.test(name)) await rm(join(this.path, name), { force: true });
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
  context: Context,
  wanted: Plan,
  work: { share: (folder: BuildFolder, shard: Shard) => Promise<unknown>; whole: (folder: BuildFolder) => Promise<T> },
): Promise<T> {
  const { out, shard, signal, onProgress } = context;
  // As the journal will give it back.
  const plan = JSON.parse(JSON.stringify(wanted)) as Plan;
  const open = async (journal: Journal<Plan | Made>): Promise<BuildFolder> => {
    const folder = new BuildFolder(out, journal);
    const earlier = journal.entries.findLast((entry) => "settings" in entry);
    if (!isDeepStrictEqual(earlier, plan)) {
      if (earlier) checkSame(earlier, plan, context);
      await folder.removeManifests();
      journal.append(plan);
    }
    return folder;
  };
  const options = {
    format: new FileFormat({ name: STAMP.format, version: STAMP.version, schema: entrySchema, handWritten: true }),
    shard,
    signal,
    onProgress,
  };
  return withShardedJournal(journalFile(out), options, {
    share: async (journal, own) => work.share(await open(journal), own),
    whole: async (journal) => work.whole(await open(journal)),
  });
}
