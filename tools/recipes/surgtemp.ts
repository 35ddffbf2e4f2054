// Does SurgTEMP learn from real surgery? docs/explanation/recipes.md has the method.
import { writeAtomically } from "@surgkit/base/internal";
import type { AnswerEvaluation, Control, FindingScores } from "@surgkit/eval";
import { placesFor, surgkit, type RecipeOptions, type RecipeResult } from "./recipe.js";

/** More than any operation here has, so that all its labelled frames are ranked. */
const EVERY_FRAME = 512;

/** Chosen on the training operations alone. */
const CONFIG = {
  preset: "small",
  data: { train: "overlapping/train.jsonl", selection: "timing/train.jsonl" },
  output: "run",
  frames: 4,
  topK: 2,
  grounding: { steps: 200, frames: 24, exampleFrames: EVERY_FRAME },
};

const accuracyOf = ({ findings }: { findings: FindingScores[] }): number =>
  findings.find(({ name }) => name === "instrument")!.metrics.balancedAccuracy! / 100;

export async function surgTempRecipe(options: RecipeOptions): Promise<RecipeResult> {
  const [{ source, at }, { test }] = [placesFor("surgtemp", options), options];
  const build = (name: string, ...flags: string[]): Promise<unknown> =>
    surgkit("data", "build", "qa", "cholect50", source, "--test", test, "--out", at(name), ...flags);
  const score = async (name: string, ...flags: string[]): Promise<AnswerEvaluation> => {
    const answers = at(`${name}.jsonl`);
    await surgkit("predict", at(name, "test.jsonl"), "--adapter", at("run", "adapter"), "--out", answers, ...flags);
    return surgkit("eval", answers, "--report", at(`${name}.html`));
  };

  // Training takes every window. In the test they do not overlap, so that each frame counts once.
  const windows = ["--templates", "instruments", "--segments", "window", "--window", `${CONFIG.frames}`];
  await build("overlapping", ...windows, "--stride", "1");
  await build("listing", ...windows, "--stride", `${CONFIG.frames}`);
  // An operation has one such question for each instrument, too few for one wording each to stand for the others.
  await build("timing", "--templates", "timing", "--window", "all", "--every-wording");
  await writeAtomically(at("train.json"), JSON.stringify(CONFIG, null, 2));
  await surgkit("train", at("train.json"));
  const timing = await score("timing", "--frames", `${EVERY_FRAME}`, "--max-tokens", "1");
  const listing = await score("listing", "--max-tokens", "32", "--control", "no-video", "other-video");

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
      adapter: at("run", "adapter"),
      training: at("run", "report.html"),
      answers: at("listing.html"),
      selection: at("timing.html"),
    },
    warnings: listing.warnings,
  };
}
