// Which pairs' answers a reviewer has been shown, since their golden answer to those would not be blind.
import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { z } from "zod";
import { withJournal } from "../../files/journal.js";
import { fileOf, readFinished } from "./review-file.js";

const STAMP = { format: "surgkit-seen", version: 1 };
const schema = z.object({ id: z.string() });

/** Notes that the reviewer is shown the answers of the pairs with these ids. It is on disk when this resolves. */
export function saveSeen(
  folder: string,
  reviewer: string,
  ids: readonly string[],
  task: TaskOptions = {},
): Promise<void> {
  return withJournal(fileOf(folder, reviewer, "seen"), { stamp: STAMP, schema, signal: task.signal }, (journal) => {
    journal.appendAll(ids.map((id) => ({ id })));
    return Promise.resolve();
  });
}

/** The ids that `saveSeen` has noted for this reviewer. */
export async function readSeen(folder: string, reviewer: string, task: TaskOptions = {}): Promise<Set<string>> {
  const file = fileOf(folder, reviewer, "seen");
  return new Set(existsSync(file) ? (await readFinished(file, STAMP, schema, task)).map(({ id }) => id) : []);
}
