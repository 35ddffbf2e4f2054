// Reviews as a spreadsheet, for clinicians who would rather not use anything else.
import { existsSync } from "node:fs";
import { extname } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, groupBy, invalidArgument, storedPath, writeAtomically } from "@surgkit/base/internal";
import { writeEditableCsv } from "@surgkit/report/internal";
import type { Question } from "../../records/question.js";
import { nameKey, tidy } from "../../tables/cells.js";
import { openTable, type Row } from "../../tables/table.js";
import { describeUnread, unreadColumns, type WarningOptions } from "../../tables/columns.js";
import { readQuestionSet } from "../folder.js";
import { DIMENSIONS, readReviews, saveReviews, type Dimension, type Review } from "./review-file.js";

type NewReview = Omit<Review, "reviewer">;

const RATINGS: Record<Dimension, string> = {
  accuracy: "Clinical accuracy (1-5)",
  clarity: "Question clarity (1-5)",
  language: "Language quality (1-5)",
  consistency: "Annotation consistency (1-5)",
};
const [VERDICT, NEW_QUESTION, NEW_ANSWER, COMMENT, GOLDEN] = [
  "Verdict",
  "Corrected question",
  "Corrected answer",
  "Comment",
  "Your answer",
];
const EARLIER = "Reviews so far";
const SHOWN = ["ID", "Task", "Video", "From (s)", "To (s)", "Question"];
const HEADER = [...SHOWN, "Answer", "Label", ...Object.values(RATINGS), VERDICT, NEW_QUESTION, NEW_ANSWER, COMMENT];
const VERDICTS = ["accept", "edit", "reject"] as const;

async function writeWorkbook(file: string, header: readonly string[], rows: (string | number)[][]): Promise<void> {
  const { writeXlsx } = await import("hucre/xlsx");
  const style = { alignment: { wrapText: true, vertical: "top" } } as const;
  const columns = header.map((name) => ({ width: /question$|answer$|comment|so far$/i.test(name) ? 48 : 14, style }));
  const dataValidations = header.flatMap((name, i) => {
    if (name !== VERDICT && !Object.values(RATINGS).includes(name)) return [];
    const values = name === VERDICT ? [...VERDICTS] : ["1", "2", "3", "4", "5"];
    const letter = String.fromCharCode(65 + i);
    return { type: "list" as const, values, allowBlank: true, range: `${letter}2:${letter}${rows.length + 1}` };
  });
  const sheet = { name: "Review", rows: [[...header], ...rows], columns, dataValidations, freezePane: { rows: 1 } };
  await writeAtomically(file, await writeXlsx({ sheets: [sheet] }));
}

function describeReview({ reviewer, verdict, edit, comment, settles }: Review): string {
  const correction = [edit?.question, edit?.reference].filter(Boolean).join(" / ");
  return `${reviewer}${settles ? ", to settle it" : ""}: ${verdict!}${correction && ` to "${correction}"`}${comment ? ` (${comment})` : ""}`;
}

/**
 * Writes a `.csv` or `.xlsx` sheet to fill in. A `golden` one asks for answers, and shows neither ours nor the labels.
 * Any other shows the verdicts among `reviews`, for settling disputes.
 */
export async function writeReviewSheet(
  file: string,
  questions: readonly Question[],
  { golden, reviews }: { golden?: boolean; reviews?: readonly Review[] } = {},
): Promise<void> {
  const extension = extname(file).toLowerCase();
  if (![".csv", ".xlsx"].includes(extension)) throw invalidArgument(`${file} must end in .csv or .xlsx.`);
  if (existsSync(file)) throw invalidArgument(`${file} exists, and may hold somebody's work. Choose another name.`);
  const header = golden ? [...SHOWN, GOLDEN] : [...HEADER, ...(reviews ? [EARLIER] : [])];
  const verdicts = groupBy(reviews?.filter(({ verdict }) => verdict) ?? [], ({ pair }) => pair.id);
  const rows = questions.map(({ id, task = "", video, span, question, reference, label }) => {
    const shown = [id, task, storedPath(file, video), span?.from ?? "", span?.to ?? "", question];
    const cells = golden ? shown : [...shown, reference, label ? `${label.finding}: ${label.values.join(", ")}` : ""];
    const earlier = (verdicts.get(id) ?? []).map(describeReview).join("\n");
    return header.map((name, i) => (name === EARLIER ? earlier : (cells[i] ?? "")));
  });
  await (extension === ".csv" ? writeEditableCsv(file, header, rows) : writeWorkbook(file, header, rows));
}

/** Spreadsheets change spaces and quotation marks. */
const isSame = (a: string, b: string): boolean => nameKey(tidy(a)) === nameKey(tidy(b));

function ratingsIn(row: Row): Review["ratings"] {
  const given = DIMENSIONS.filter((dimension) => row.optional(RATINGS[dimension])).map((dimension) => {
    const rating = row.integer(RATINGS[dimension]);
    if (rating < 1 || rating > 5) throw row.error(RATINGS[dimension], "is not from 1 to 5", "Correct it.");
    return [dimension, rating] as const;
  });
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

function judgementIn(row: Row): Omit<NewReview, "pair"> {
  const [question, reference, word] = [row.optional(NEW_QUESTION), row.optional(NEW_ANSWER), row.optional(VERDICT)];
  const edit = (question ?? reference) ? { question, reference } : undefined;
  const stated = VERDICTS.find((verdict) => [verdict, `${verdict}ed`].includes(nameKey(word ?? "")));
  if (word && !stated) throw row.error(VERDICT, "is not accept, edit or reject", "Write one of those.");
  if (stated && (stated === "edit") !== Boolean(edit)) {
    const remedy = edit ? 'Write "edit", or clear the correction.' : "Fill in the corrected question or answer.";
    throw row.error(VERDICT, edit ? "does not go with a correction" : "has no correction", remedy);
  }
  return { ratings: ratingsIn(row), verdict: edit ? "edit" : stated, edit, comment: row.optional(COMMENT) };
}

/** `versions` are the pair as it is now, and as it was when anybody reviewed it. */
function pairIn(row: Row, versions: readonly Review["pair"][], isGolden: boolean): Review["pair"] {
  if (versions.length === 0) throw row.error("ID", "is not in this set", "Check that the sheet was drawn from it.");
  const seen = versions.find(
    ({ question, reference }) =>
      isSame(question, row.text("Question")) && (isGolden || isSame(reference, row.optional("Answer") ?? "")),
  );
  if (seen) return seen;
  const remedy = `Put changes under "${NEW_QUESTION}" or "${NEW_ANSWER}". If the set has been built again, draw a new sheet.`;
  throw badData(row.origin, "Its question or answer is not the set's.", remedy);
}

/** Saves a filled sheet as one reviewer's reviews of the set in `folder`, or nothing if a row is wrong. */
export async function importReviewSheet(
  folder: string,
  file: string,
  { reviewer, onWarning, ...task }: { reviewer: string } & TaskOptions & WarningOptions,
): Promise<{ saved: number; blank: number }> {
  const earlier = (await readReviews(folder, task)).map(({ pair }) => pair);
  const versions = groupBy([...(await readQuestionSet(folder, { rejected: true })), ...earlier], ({ id }) => id);
  const table = await openTable(file, { columns: ["ID", "Question"] });
  const has = (name: string): boolean => table.columns.some((column) => nameKey(column) === nameKey(name));
  const isGolden = has(GOLDEN);
  const missing = HEADER.slice(HEADER.indexOf("Label") + 1).find((name) => !isGolden && !has(name));
  if (missing) throw badData({ file }, `It has no column "${missing}".`, "Keep the sheet's header as it was written.");
  if (isGolden && has("Answer")) {
    throw badData(
      { file },
      `It has both "Answer" and "${GOLDEN}".`,
      "Golden answers are written without seeing the set's own.",
    );
  }
  const unread = unreadColumns(table.columns, isGolden ? [...SHOWN, GOLDEN] : [...HEADER, EARLIER]);
  for (const text of describeUnread(file, unread)) onWarning?.(text);
  const reviews = new Map<string, NewReview>();
  let blank = 0;
  for await (const row of table.rows) {
    const given = isGolden ? { golden: row.optional(GOLDEN) } : judgementIn(row);
    if (Object.values<unknown>(given).every((value) => value === undefined)) blank++;
    else if (reviews.has(row.text("ID"))) throw row.error("ID", "is reviewed twice", "Keep one of its rows.");
    else reviews.set(row.text("ID"), { pair: pairIn(row, versions.get(row.text("ID")) ?? [], isGolden), ...given });
  }
  if (reviews.size === 0) throw badData({ file }, "No row is filled in.", "Check that this is the reviewer's copy.");
  await saveReviews(folder, reviewer, [...reviews.values()], task);
  return { saved: reviews.size, blank };
}
