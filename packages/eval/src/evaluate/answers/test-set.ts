// What every run is scored against: the questions, their right answers and their labels.
import type { TaskOptions } from "@surgkit/base";
import { badData, invalidArgument } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import { CVS_FINDINGS, findWithdrawnQuestions, type Codebook, type Question } from "@surgkit/datasets";
import { plural, quoteList } from "../../phrases.js";
import type { AnswerRow } from "../../predictions/row.js";
import { findCodebook, loadQuestions } from "../../question-set.js";
import { subjectFinder } from "../../verbalizer/rules.js";
import { verbalize } from "../../verbalizer/verbalize.js";
import { reconcile, unionOf, type LoadedRow, type LoadedRun } from "../runs.js";

/** One question of the test set. */
export type TestItem = Omit<LoadedRow<AnswerRow>, "reference"> & { references: string[] };

export interface TestSet {
  items: TestItem[];
  /** Holds the finding of every item's `label`. */
  codebook: Codebook;
}

export interface TestSetOptions extends TaskOptions {
  /** What should have been answered. It gives the references and labels, and shows which ids are missing or extra. */
  questions?: string | readonly Question[];
  /** The default is the run's own, else `codebook.json` beside the questions or the answers. The CVS criteria are built in. */
  codebook?: Codebook | string;
  /** Turns answers into labels. Without it, offline rules do. */
  verbalizer?: Chat;
}

const ASSESSMENTS = ["CVSA", "DFA", "AEA", "SPA"];

const referencesOf = ({ reference }: Pick<AnswerRow, "reference">): string[] => [reference ?? []].flat();
/** A table trims its cells, and may change their line breaks. */
const truthOf = (row: Pick<AnswerRow, "reference">): string =>
  referencesOf(row).join("\0").normalize().replace(/\s+/g, " ").trim();

async function expectedRows(
  runs: readonly LoadedRun<AnswerRow>[],
  source: TestSetOptions["questions"],
  warnings: Set<string>,
): Promise<Map<string, LoadedRow<AnswerRow>>> {
  if (source === undefined) return unionOf(runs, truthOf);
  const all = await loadQuestions(source, { check: false });
  // Answers that were given before an exclusion keep their score, and a withdrawn pair with none is not missing.
  const unanswered = all.filter(({ id }) => runs.every(({ rows }) => !rows.has(id)));
  const withdrawn = new Set((await findWithdrawnQuestions(unanswered)).withdrawn);
  if (withdrawn.size > 0) warnings.add(`Left out ${plural(withdrawn.size, "question")} whose footage is excluded.`);
  const questions = all.filter((question) => !withdrawn.has(question));
  for (const { name, rows } of runs) {
    const changed = questions.filter((question) => {
      const own = truthOf(rows.get(question.id) ?? {});
      return own !== "" && own !== truthOf(question);
    });
    if (changed.length === 0) continue;
    const ids = quoteList(changed.map(({ id }) => id));
    warnings.add(
      `${name} has ${plural(changed.length, "reference")} unlike the question set's, which count instead: ${ids}.`,
    );
  }
  return new Map(questions.map((question) => [question.id, { ...runs[0]!.rows.get(question.id), ...question }]));
}

async function codebookFor(runs: readonly LoadedRun[], { codebook, questions }: TestSetOptions): Promise<Codebook> {
  const recorded = runs.flatMap(({ records }) => records.flatMap((record) => record.codebook?.findings ?? []));
  const beside = recorded.length > 0 ? undefined : runs[0]!.files[0];
  const found = (await findCodebook(codebook, questions)) ?? (await findCodebook(undefined, beside));
  const all = [...(found?.findings ?? []), ...recorded, ...CVS_FINDINGS];
  return { findings: all.filter(({ name }, i) => all.findIndex((other) => other.name === name) === i) };
}

/** Drops, with a warning, the labels of findings that the codebook lacks. */
function checkLabels(items: readonly TestItem[], { findings }: Codebook, warnings: Set<string>): void {
  const known = new Map(findings.map((finding) => [finding.name, finding]));
  const unknown = new Set<string>();
  for (const item of items) {
    if (!item.label) continue;
    const { finding: name, values } = item.label;
    const finding = known.get(name);
    if (!finding) {
      unknown.add(name);
      item.label = undefined;
    } else if (!values.every((value) => finding.scale.includes(value)) || (!finding.multiple && values.length !== 1)) {
      throw invalidArgument(
        `The label of ${quoteList([item.id])} is [${quoteList(values)}], but ${quoteList([name])} takes ` +
          `${finding.multiple ? "any" : "one"} of ${quoteList(finding.scale, 20)}. Correct it, or give the right codebook.`,
      );
    }
  }
  if (unknown.size > 0)
    warnings.add(`No labels are scored for ${quoteList(unknown)}. Give their codebook with --codebook.`);
}

/** An assessment that came without a label gets one from its reference, as in SurgTEMP's section 4.1. */
async function deriveLabels(
  items: readonly TestItem[],
  codebook: Codebook,
  options: TestSetOptions,
  warnings: Set<string>,
): Promise<void> {
  const unlabelled = items.filter(({ label, task = "" }) => !label && ASSESSMENTS.includes(task.toUpperCase()));
  const subjectOf = subjectFinder(codebook.findings.filter(({ kind }) => kind !== "other"));
  const named = unlabelled.flatMap((item) => {
    const finding = subjectOf(item.question ?? "")?.name;
    return finding === undefined
      ? []
      : { item, statement: { finding, question: item.question, answer: item.references[0]! } };
  });
  const { verbalizer: chat, signal, onProgress } = options;
  const { labels } = await verbalize(
    named.map(({ statement }) => statement),
    { codebook, chat, signal, onProgress },
  );
  named.forEach(({ item, statement: { finding } }, i) => {
    const values = labels[i];
    if (values) item.label = { finding, values };
  });
  const left = unlabelled.filter(({ label }) => !label);
  if (left.length === 0) return;
  const ids = left.map(({ id }) => id);
  warnings.add(
    `Balanced accuracy and F1 leave out ${plural(left.length, "assessment question")} with no label, whose finding or ` +
      `value could not be told from the text: ${quoteList(ids, 3)}.`,
  );
}

export async function buildTestSet(
  runs: readonly LoadedRun<AnswerRow>[],
  options: TestSetOptions,
  warnings: Set<string>,
): Promise<TestSet> {
  const expected = await expectedRows(runs, options.questions, warnings);
  for (const run of runs) reconcile(run, expected, warnings);
  const items = [...expected.values()].map((row): TestItem => ({ ...row, references: referencesOf(row) }));
  const ids = (some: readonly TestItem[]): string => quoteList(some.map(({ id }) => id));
  const bare = items.filter(({ references }) => references.length === 0);
  if (bare.length > 0) {
    const file = runs[0]!.files[0] ?? runs[0]!.name;
    const remedy = 'Put the right answer under "reference", or give the question set with --questions.';
    throw badData({ file }, `It has ${plural(bare.length, "row")} with no reference (${ids(bare)}).`, remedy);
  }
  const blank = items.filter(({ references }) => references.every((reference) => !reference.trim()));
  if (blank.length > 0) warnings.add(`The reference is empty for ${plural(blank.length, "question")}: ${ids(blank)}.`);

  const codebook = await codebookFor(runs, options);
  checkLabels(items, codebook, warnings);
  await deriveLabels(items, codebook, options, warnings);
  return { items, codebook };
}
