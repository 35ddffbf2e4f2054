import { basename, join, parse, resolve } from "node:path";
import { invalidArgument, writeJsonLines } from "@surgkit/base/internal";
import { evaluateClassifications, writeEvaluation, type ClassificationEvaluation } from "@surgkit/eval";
import { loadVideoMae, type TestOptions, type TestResult } from "@surgkit/videomae";
import { startEngine, type ComputeOptions } from "../engines.js";
import { readLabelledClips } from "./clips.js";

/** `files` holds its predictions. */
type TestedModel = { name: string; files: string[] } & Pick<TestResult, "skipped" | "notices">;

export interface TestClassifiersOptions extends TestOptions, ComputeOptions {
  /** A clip manifest, such as a build's `test.jsonl`. */
  clips: string;
  /** A folder, which gets each model's predictions, and `scores.html`. */
  out: string;
  /** Where the clips have several. The default is the model's. */
  task?: string;
  /** Called as each model has been tested. */
  onTested?: (model: TestedModel) => void;
}

/** A run's model is in a folder called `model`, so it goes by the run's name. */
function defaultName(model: string): string {
  const { dir, base } = parse(resolve(model));
  return base === "model" ? basename(dir) : base;
}

/** Scores VideoMAE classifiers on labelled clips, side by side. Each is a folder, a name on the Hub, or a `.pth` file. */
export async function testClassifiers(
  sources: readonly (string | { name: string; model: string })[],
  options: TestClassifiersOptions,
): Promise<{ evaluation: ClassificationEvaluation; models: TestedModel[]; report: string }> {
  const { clips: manifest, out, task, signal, onProgress } = options;
  const named = sources.map((model) => (typeof model === "string" ? { name: defaultName(model), model } : model));
  const twice = named.find(({ name }, i) => named.findIndex((other) => other.name === name) < i);
  if (twice) throw invalidArgument(`Two models are called ${twice.name}. Name them as NAME=MODEL.`);
  const engine = await startEngine(options);

  const models: TestedModel[] = [];
  for (const { name, model: source } of named) {
    using model = await loadVideoMae({ engine, model: source, signal, onProgress });
    const clips = await readLabelledClips([manifest], task ?? model.task, "Choose one with --task.", options);
    const { rows, skipped, notices } = await model.test(clips, options);
    const file = join(out, `${name}.predictions.jsonl`);
    await writeJsonLines(
      file,
      rows.map((row) => ({ format: "surgkit-prediction", version: 1, ...row, caveats: notices })),
    );
    models.push({ name, files: [file], skipped, notices });
    options.onTested?.(models.at(-1)!);
  }
  const evaluation = await evaluateClassifications(models);
  const report = join(out, "scores.html");
  await writeEvaluation(report, evaluation);
  return { evaluation, models, report };
}
