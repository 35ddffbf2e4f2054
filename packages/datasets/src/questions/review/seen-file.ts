// Which pairs' answers a reviewer has been shown, since their golden answer to those would not be blind.
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { FileFormat, idKey, namesIn } from "@surgkit/base/internal";
import { z } from "zod";
import { knownSpellings } from "./review-file.js";
import { appendEntries, readFinished, reviewerFile, reviewsFolder } from "./reviewer-journal.js";

const schema = z.object({ id: z.string(), verdicts: z.boolean().optional() });

export interface SeenOptions extends TaskOptions {
  /** It is other reviewers' verdicts that were shown, and not the answers. */
  verdicts?: boolean;
}

const format = new FileFormat({ name: "surgkit-seen", version: 1, schema, handWritten: true });

/** Notes that the reviewer is shown the answers of the pairs with these ids. It is on disk when this resolves. */
export function saveSeen(
  folder: string,
  reviewer: string,
  ids: readonly string[],
  { verdicts, ...task }: SeenOptions = {},
): Promise<void> {
  const entries = ids.map((id) => ({ id, ...(verdicts && { verdicts }) }));
  return appendEntries(reviewerFile(folder, idKey(reviewer), "seen"), format, entries, task);
}

/** The ids that `saveSeen` has noted for this reviewer, however their name was spelt. */
export async function readSeen(
  folder: string,
  reviewer: string,
  { verdicts = false, ...task }: SeenOptions = {},
): Promise<Set<string>> {
  const home = reviewsFolder(folder);
  // An older set has a file for each spelling, which only the file's name and the reviews record.
  const spellings = [idKey(reviewer), reviewer, ...(await knownSpellings(folder, reviewer, task))];
  const named = new Set(spellings.map((name) => reviewerFile(folder, name, "seen")));
  const own = (await namesIn(home))
    .filter((name) => name.endsWith(".seen"))
    .filter((name) => named.has(join(home, name)) || idKey(name.split(".")[0]!) === idKey(reviewer));
  const rows = await Promise.all(own.map((name) => readFinished(join(home, name), format, task)));
  return new Set(rows.flat().flatMap((row) => (Boolean(row.verdicts) === verdicts ? row.id : [])));
}
