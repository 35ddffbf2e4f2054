// The answers and scores in a run's folder, which must never outlive the adapter that they describe.
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";

export const answersFile = (folder: string): string => join(folder, "predictions.jsonl");
export const scoreFiles = (output: string): string[] => ["html", "csv"].map((type) => join(output, `scores.${type}`));

/** The journal stays: its replies are keyed by weights and settings, so only those that still apply are reused. */
export async function removeAnswers(folder: string): Promise<void> {
  for (const file of [answersFile(folder), join(folder, "predictions.run.json")]) await rm(file, { force: true });
}

async function adapterDigest(folder: string): Promise<string | undefined> {
  const file = join(folder, "adapter", "adapter_model.safetensors");
  if (!existsSync(file)) return undefined;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  return hash.digest("hex");
}

/** Call it before training. What it returns removes the results if the adapter has changed since, and says if it did. */
export async function watchAdapter(folder: string, output: string): Promise<() => Promise<boolean>> {
  if (!existsSync(answersFile(folder))) return () => Promise.resolve(false);
  const before = await adapterDigest(folder);
  return async () => {
    if ((await adapterDigest(folder)) === before) return false;
    await removeAnswers(folder);
    for (const file of scoreFiles(output)) await rm(file, { force: true });
    return true;
  };
}
