// Does VideoMAE learn from real surgery? docs/explanation/recipes.md has the method.
import { join } from "node:path";
import { writeAtomically } from "@surgkit/base/internal";
import type { ClassificationEvaluation } from "@surgkit/eval";
import type { RunResult } from "@surgkit/videomae";
import { placesFor, surgkit, type RecipeOptions, type RecipeResult } from "./recipe.js";

/** As many as there are operations. */
const FOLDS = 5;
const TASKS = {
  phase: ["phaseBalancedAccuracy", "balancedAccuracy"],
  instrument: ["instrumentAuc", "meanAuc"],
} as const;
type Task = keyof typeof TASKS;

/** Set by the time that it may take, and not tuned. */
const PRETRAINING = { preset: "small", epochs: 20, validation: { everyEpochs: 10, clips: 128 } };

export async function maeRecipe(options: RecipeOptions): Promise<RecipeResult> {
  const { test = "VID70,VID73" } = options;
  const { source, at } = placesFor("mae", { ...options, test });
  const dataset = ["cholect50", source];
  const tasks = Object.keys(TASKS) as Task[];
  const build = (name: string, ...flags: string[]): Promise<unknown> => {
    const labels = [...tasks.flatMap((task) => ["--task", task]), "--multi-label", "--no-rebalance"];
    return surgkit("data", "build", "clips", ...dataset, ...labels, "--seconds", "1", "--out", at(name), ...flags);
  };
  const train = async <Result>(command: string, name: string, config: object): Promise<Result> => {
    await writeAtomically(at(`${name}.json`), JSON.stringify({ ...config, output: name }, null, 2));
    return surgkit("mae", command, at(`${name}.json`));
  };
  const scores: Record<string, number> = {};
  const record = (task: Task, { runs }: ClassificationEvaluation, run: number, suffix = ""): void => {
    const [name, metric] = TASKS[task];
    scores[name + suffix] = runs[run]!.metrics[metric]! / 100;
  };

  await surgkit("data", "split", ...dataset, "--folds", `${FOLDS}`, "--out", at("folds.json"));
  const folds = Array.from({ length: FOLDS }, (_, i) => `fold-${i + 1}`);
  for (const [i, fold] of folds.entries()) await build(fold, "--split", at("folds.json"), "--fold", `${i + 1}`);
  for (const task of tasks) {
    for (const fold of folds) {
      await train("finetune", `${task}-${fold}`, { data: { train: `${fold}/train.jsonl`, task } });
      const scored = ["--clips", at(fold, "test.jsonl"), "--out", at(`${task}-${fold}`)];
      await surgkit("mae", "test", `held-out=${at(`${task}-${fold}`, "model")}`, ...scored);
    }
    const files = folds.map((fold) => at(`${task}-${fold}`, "held-out.predictions.jsonl"));
    record(task, await surgkit("eval", ...files, "--folds", "--report", at(`${task}.html`)), 0);
  }

  await surgkit("data", "split", ...dataset, "--test", test, "--ratios", "1:0:0", "--out", at("split.json"));
  await build("clips", "--split", at("split.json"), "--pretraining");
  const data = { train: "clips", validation: "clips/test.jsonl" };
  const pretrained = await train<RunResult<unknown>>("pretrain", "pretrained", { ...PRETRAINING, data });
  const { loss, lossOfZeros } = pretrained.curves.validation.at(-1)!.metrics;
  Object.assign(scores, { heldOutLoss: loss, heldOutLossOfZeros: lossOfZeros });
  const grid = { before: {}, after: { model: "pretrained/model" } };
  for (const task of tasks) {
    await train("finetune", task, { data: { train: "clips/train.jsonl", task }, grid });
    const models = Object.keys(grid).map((name) => at(task, name, "model"));
    const both = await surgkit<ClassificationEvaluation>(
      "mae",
      "test",
      ...models,
      "--clips",
      at("clips", "test.jsonl"),
      "--out",
      at(task),
    );
    record(task, both, 0, "BeforePretraining");
    record(task, both, 1, "AfterPretraining");
  }

  const recording = join(source, "videos", test.split(",")[0]!);
  const outputs = ["json", "html"].flatMap((kind) => ["--out", at(`timeline.${kind}`)]);
  await surgkit(
    "mae",
    "classify",
    recording,
    "--model",
    at("phase", "before", "model"),
    "--labels",
    dataset.join("="),
    ...outputs,
  );
  return {
    scores,
    files: {
      phases: at("phase.html"),
      instruments: at("instrument.html"),
      pretraining: pretrained.report,
      timeline: at("timeline.html"),
    },
    warnings: ["Five operations are too few to say how a model will do on a sixth, or whether pretraining helps."],
  };
}
