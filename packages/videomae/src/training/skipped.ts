// The clips that a run has left out. They are kept in a file for each rank, so that a resumed run still counts them.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { FileFormat, PseudonymKey, Queue, readJson, writeAtomically } from "@surgkit/base/internal";
import { z } from "zod";
import { UnreadableClips, type SkippedClip } from "../data/unreadable.js";

const schema = z.object({
  /** Ids and reasons name recordings, so only version 1 has them in the clear. */
  clips: z.array(z.object({ id: z.string(), reason: z.string().default("It could not be read earlier in this run.") })),
});
const FORMAT = new FileFormat({ name: "surgkit-skipped-clips", version: 2, schema, code: "BAD_CHECKPOINT" });

export async function openSkippedClips(folder: string, skip: boolean, rank: number): Promise<UnreadableClips> {
  const [key, writes] = [await PseudonymKey.open(), new Queue()];
  const write = (name: string, skipped: readonly SkippedClip[]): Promise<void> =>
    writes.run(undefined, async () => {
      const clips = skipped.map(({ id }) => ({ id: key.hide("row", id) }));
      await key.save();
      await writeAtomically(join(folder, name), JSON.stringify(FORMAT.stamp({ clips }), null, 2));
    });
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^skipped(-\d+)?\.json$/.test(name)) : [];
  const earlier: SkippedClip[] = [];
  for (const name of names) {
    const file = join(folder, name);
    const stored = await readJson(file, "BAD_CHECKPOINT");
    const { clips } = FORMAT.parse(stored, { file });
    earlier.push(...clips.map(({ id, reason }) => ({ id: key.reveal(id) ?? id, reason })));
    if (FORMAT.versionOf(stored, { file }) === 1 && rank === 0) await write(name, clips);
  }
  return new UnreadableClips(skip, earlier, (clips) =>
    write(rank === 0 ? "skipped.json" : `skipped-${rank}.json`, clips),
  );
}
