// Does SurgTEMP learn from real surgery? docs/explanation/recipes.md has the method.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { groupBy } from "@surgkit/base/internal";
import { evaluateAnswers, readPredictions } from "@surgkit/eval";
import type { AnswerEvaluation, AnswerOptions, AnswerRow, Control, FindingScores } from "@surgkit/eval";
import { gradePredictions, judgeKinds, wouldAnswer, type GradedRow } from "@surgkit/study";
import { placesFor, surgkit, type RecipeOptions, type RecipeResult } from "./recipe.js";
import { runFold, type Fold } from "./surgtemp-fold.js";

const accuracyOf = ({ findings }: { findings: FindingScores[] }): number =>
  findings.find(({ name }) => name === "instrument")!.metrics.balancedAccuracy! / 100;

/** Scores what the reader was told as if it were the answer, so that the timeline's skill is not taken for the reader's. */
async function timelineAccuracy(folds: readonly Fold[], codebook: AnswerOptions["codebook"]): Promise<number> {
  const files = await Promise.all(folds.map(({ listing }) => readPredictions(listing)));
  const rows = files.flatMap(({ rows }) => rows as AnswerRow[]);
  const told = rows.map((row) => ({ ...row, prediction: row.context ?? "", controls: undefined }));
  return accuracyOf((await evaluateAnswers({ name: "timeline", rows: told }, { codebook })).runs[0]!);
}

const shareRight = (rows: readonly GradedRow[]): number => rows.filter(({ right }) => right).length / rows.length;

/** A list is right only as a whole. Whether `ask` would give it is decided by the answers about the other operations. */
async function declining(folds: readonly Fold[]): Promise<Record<string, number>> {
  const rows = (await Promise.all(folds.map(({ listing }) => gradePredictions(listing)))).flat();
  const answered = [...groupBy(rows, ({ operation }) => operation)].flatMap(([operation, own]) => {
    const kinds = judgeKinds(rows.filter((row) => row.operation !== operation));
    return own.filter((row) => wouldAnswer(kinds, row));
  });
  const surest = rows.toSorted((a, b) => b.confidence! - a.confidence!).slice(0, Math.ceil(rows.length / 4));
  return {
    listAccuracy: shareRight(rows),
    surestQuarterAccuracy: shareRight(surest),
    declinedShare: 1 - answered.length / rows.length,
    ...(answered.length > 0 && { answeredAccuracy: shareRight(answered) }),
  };
}

export async function surgTempRecipe(options: RecipeOptions): Promise<RecipeResult> {
  const { source, at } = placesFor("surgtemp", options);
  const operations = (await readdir(join(source, "videos"))).sort();
  const tests = options.test === undefined ? operations.map((name) => [name]) : [options.test.split(",")];
  const folds: Fold[] = [];
  for (const test of tests) folds.push(await runFold({ source, operations, at }, test));

  const pool = (name: "listing" | "timing"): Promise<AnswerEvaluation> =>
    surgkit("eval", ...folds.map((fold) => fold[name]), "--folds", "--report", at(`${name}.html`));
  const [listing, timing] = [await pool("listing"), await pool("timing")];
  const run = listing.runs[0]!;
  const control = (wanted: Control): number => accuracyOf(run.controls.find(({ name }) => name === wanted)!);
  return {
    scores: {
      selectionAuc: timing.runs[0]!.selection!.meanSubjectAuc! / 100,
      instrumentBalancedAccuracy: accuracyOf(run),
      textOnlyBalancedAccuracy: control("noVideo"),
      wrongVideoBalancedAccuracy: control("otherVideo"),
      timelineBalancedAccuracy: await timelineAccuracy(folds, run.records[0]!.codebook),
      ...(await declining(folds)),
    },
    files: {
      adapter: folds[0]!.adapter,
      training: folds[0]!.training,
      answers: at("listing.html"),
      selection: at("timing.html"),
    },
    warnings: listing.warnings,
  };
}
