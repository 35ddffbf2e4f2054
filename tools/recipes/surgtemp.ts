// Does SurgTEMP learn from real surgery? docs/explanation/recipes.md has the method.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { evaluateAnswers, readPredictions } from "@surgkit/eval";
import type { AnswerEvaluation, AnswerRow, Control, FindingScores } from "@surgkit/eval";
import { placesFor, surgkit, type RecipeOptions, type RecipeResult } from "./recipe.js";
import { runFold, type Fold } from "./surgtemp-fold.js";

const accuracyOf = ({ findings }: { findings: FindingScores[] }): number =>
  findings.find(({ name }) => name === "instrument")!.metrics.balancedAccuracy! / 100;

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
