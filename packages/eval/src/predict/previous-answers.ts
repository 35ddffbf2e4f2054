// Reports the answers that a run is about to overwrite, and backs up those that cannot be verified.
import { existsSync } from "node:fs";
import { copyFile, readFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { createAtomically } from "@surgkit/base/internal";
import { plural, quoteList } from "../phrases.js";
import { readPredictions } from "../predictions/read.js";
import type { AnswerRow } from "../predictions/row.js";
import { recordPath } from "../predictions/run-record.js";

export const UNVERIFIED =
  "An earlier release did not record which frames its answers were about, so they were asked again.";

/** Copies the answers and their record to an unused name, and returns it. */
async function backUp(out: string): Promise<string> {
  const bytes = await readFile(out);
  for (let number = 1; ; number++) {
    const copy = out.replace(/\.jsonl$/i, `.earlier${number > 1 ? `-${number}` : ""}.jsonl`);
    if (existsSync(copy) && !bytes.equals(await readFile(copy))) continue;
    await createAtomically(recordPath(copy), (temporary) => copyFile(recordPath(out), temporary));
    await createAtomically(copy, (temporary) => copyFile(out, temporary));
    return copy;
  }
}

/** Call it before `rows` are written to `out`. Returns what the user should be told. */
export async function checkPreviousAnswers(out: string, rows: readonly AnswerRow[]): Promise<string[]> {
  // A damaged file is written again from the journal.
  const found = existsSync(out) ? await readPredictions(out).catch(() => undefined) : undefined;
  const earlier = found?.kind === "answers" ? found.rows : [];
  const now = new Map(rows.map((row) => [row.id, row]));
  if (earlier.length > 0 && earlier.every(({ footage }) => !footage)) {
    const answerIn = (row?: AnswerRow): unknown => [row?.prediction, row?.controls];
    if (earlier.every((row) => isDeepStrictEqual(answerIn(row), answerIn(now.get(row.id))))) return [UNVERIFIED];
    return [`${UNVERIFIED} The earlier ones are kept in ${await backUp(out)}.`];
  }
  const changed = earlier.filter(({ id, footage }) => now.has(id) && now.get(id)!.footage!.digest !== footage?.digest);
  if (changed.length === 0) return [];
  const ids = quoteList(changed.map(({ id }) => id));
  return [`Replaced ${plural(changed.length, "answer")} whose video, span, exclusions or masks had changed: ${ids}.`];
}
