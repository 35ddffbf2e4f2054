// The clips that a run has left out. They are kept in a file for each rank, so that a resumed run still counts them.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PseudonymKey, Queue, writeAtomically } from "@surgkit/base/internal";
import { readJson } from "@surgkit/core/internal";
import { z } from "zod";
import { UnreadableClips, type SkippedClip } from "../data/unreadable.js";

const STAMP = { format: "surgkit-skipped-clips", version: 2 } as const;
const schema = z.object({
  format: z.literal(STAMP.format),
  version: z.literal([1, STAMP.version], "it is from a newer Surgkit, so upgrade to read it"),
  /** Ids and reasons name recordings, so only version 1 has them in the clear. */
  clips: z.array(z.object({ id: z.string(), reason: z.string().default("It could not be read earlier in this run.") })),
});

export async function openSkippedClips(folder: string, skip: boolean, rank: number): Promise<UnreadableClips> {
  const [key, writes] = [await PseudonymKey.open(), new Queue()];
  const write = (name: string, skipped: readonly SkippedClip[]): Promise<void> =>
    writes.run(undefined, async () => {
      const clips = skipped.map(({ id }) => ({ id: key.hide("row", id) }));
      await key.save();
      await writeAtomically(join(folder, name), JSON.stringify({ ...STAMP, clips }, null, 2));
    });
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^skipped(-\d+)?\.json$/.test(name)) : [];
  const earlier: SkippedClip[] = [];
  for (const name of names) {
    const { version, clips } = await readJson(join(folder, name), schema);
    earlier.push(...clips.map(({ id, reason }) => ({ id: key.reveal(id) ?? id, reason })));
    if (version === 1 && rank === 0) await write(name, clips);
  }
  return new UnreadableClips(skip, earlier, (clips) =>
    write(rank === 0 ? "skipped.json" : `skipped-${rank}.json`, clips),
  );
}
