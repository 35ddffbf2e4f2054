import type { TaskOptions } from "@surgkit/base";
import { invalidArgument, launchedAs } from "@surgkit/base/internal";
import { readQuestions, refuseWithdrawnClips, type Question } from "@surgkit/datasets";
import type { AnswerEvaluation } from "@surgkit/eval";
import { loadSurgTemp, planTraining, trainSurgTemp } from "@surgkit/surgtemp";
import type { PlanOptions, TrainingExample, TrainingPlan, TrainingResult } from "@surgkit/surgtemp";
import type { CallOptions } from "../options.js";
import { planOrTrain, startTrainingEngine, type Run, type TrainingOptions } from "../training.js";
import { readConfig, type TrainingConfig } from "./config.js";
import { answersFile, removeAnswers, scoreFiles, watchAdapter } from "./run-folder.js";

export type TrainAdapterOptions = TrainingOptions<TrainingPlan, TrainingResult> & Pick<PlanOptions, "cache">;

export interface TrainAdapterResult {
  runs: (Run<TrainingPlan, TrainingResult> & { name: string })[];
  /** On the config's test questions, if it has any. Only the first rank has them. */
  scores?: { files: string[]; runs: Pick<AnswerEvaluation["runs"][number], "name" | "metrics" | "intervals">[] };
}

async function readAll(files: readonly string[], { onWarning, signal, onProgress }: CallOptions): Promise<Question[]> {
  const questions = (await Promise.all(files.map((file) => readQuestions(file, { onWarning })))).flat();
  const videos = questions.map(({ video }) => video);
  await refuseWithdrawnClips(videos, { signal, onProgress });
  return questions;
}

type Inputs = Record<`${"validation" | "test"}Examples` | "examples", Question[]>;

/** Gives each question that is answered what its timelines know of its span. */
async function withContexts(
  timelines: string,
  { examples, validationExamples, testExamples }: Inputs,
  { allowSeen, signal }: TrainAdapterOptions,
): Promise<Pick<PlanOptions, keyof Inputs | "contextTasks">> {
  const { readContexts } = await import("@surgkit/eval");
  const all = [...examples, ...validationExamples, ...testExamples];
  const contexts = await readContexts(timelines, all, { allowSeen, signal });
  const told = (questions: readonly Question[]): TrainingExample[] =>
    questions.map((question) => ({ ...question, context: contexts.texts.get(question) }));
  return {
    examples: told(examples),
    validationExamples: told(validationExamples),
    testExamples: told(testExamples),
    contextTasks: contexts.tasks,
  };
}

/** Scores every run's answers in one table. */
async function scoreRuns({ output, runs }: TrainingConfig, task: TaskOptions): Promise<TrainAdapterResult["scores"]> {
  const { evaluateAnswers, writeEvaluation } = await import("@surgkit/eval");
  const named = runs.map(({ name, folder }) => ({ name, files: [answersFile(folder)] }));
  const evaluation = await evaluateAnswers(named, task);
  const files = scoreFiles(output);
  for (const file of files) await writeEvaluation(file, evaluation);
  return { files, runs: evaluation.runs.map(({ name, metrics, intervals }) => ({ name, metrics, intervals })) };
}

/**
 * Trains the SurgTEMP adapter of a YAML or JSON config, or each of its grid, and scores it if there are test questions.
 * Whatever an earlier call finished is not done again.
 */
export async function trainAdapter(file: string, options: TrainAdapterOptions = {}): Promise<TrainAdapterResult> {
  const { set = [], cache, allowSeen, key, forecast, signal, onProgress } = options;
  const task = { signal, onProgress };
  const config = await readConfig(file, set);
  const { data } = config;
  const engine = await startTrainingEngine(options);
  const [examples, selectionExamples, validationExamples, testExamples] = await Promise.all([
    readAll(data.train, options),
    readAll(data.selection, options),
    readAll(data.validation, options),
    readAll(data.test === undefined ? [] : [data.test], options),
  ]);
  if (data.test !== undefined && testExamples.length === 0) {
    throw invalidArgument(`${data.test} holds no questions. Name another file in data.test, or leave that out.`);
  }
  const inputs = { examples, selectionExamples, validationExamples, testExamples };
  const told = data.timelines === undefined ? {} : await withContexts(data.timelines, inputs, options);
  const shared = { engine, ...inputs, ...told, allowSeen, key, cache, ...task };

  const runs: TrainAdapterResult["runs"] = [];
  for (const [index, { name, folder, settings }] of config.runs.entries()) {
    if (folder !== config.output) options.onRun?.({ name, index, count: config.runs.length });
    const run = await planOrTrain(engine, options, {
      plan: () => planTraining({ ...shared, settings }),
      train: async (onPlan) => {
        const removeStale = engine.rank === 0 ? await watchAdapter(folder, config.output) : undefined;
        return trainSurgTemp({ ...shared, settings, folder, onPlan }).finally(async () => {
          if (await removeStale?.())
            options.onNotice?.("The adapter has changed, so its old answers and scores are removed.");
        });
      },
    });
    runs.push({ name, ...run });
    if (forecast || data.test === undefined) continue;
    // They are written again from the journal, which `predict` would refuse if the test or its settings have changed.
    if (engine.rank === 0) await removeAnswers(folder);
    // The first rank writes the adapter.
    engine.waitForRanks();

    const { predict } = await import("@surgkit/eval");
    const { maxTokens, controls } = config.predict;
    using model = await loadSurgTemp({ engine, adapter: run.adapter, cache, ...task });
    await predict(data.test, model.answerer({ maxTokens }), {
      out: answersFile(folder),
      controls,
      timelines: data.timelines,
      allowSeen,
      key,
      shard: launchedAs(),
      ...task,
    });
  }
  return forecast || data.test === undefined || engine.rank > 0
    ? { runs }
    : { runs, scores: await scoreRuns(config, task) };
}
