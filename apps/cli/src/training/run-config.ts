import { join } from "node:path";
import type { Engine } from "@surgkit/core";
import { checkUnseen } from "@surgkit/core/training";
import { readQuestions, type Question } from "@surgkit/datasets";
import { loadSurgTemp, planTraining, trainSurgTemp, type TrainingPlan, type TrainingResult } from "@surgkit/surgtemp";
import type { Terminal } from "../terminal.js";
import type { TrainingConfig } from "./config.js";
import { describePlan, describeResult, describeScores } from "./describe.js";

export interface RunFlags {
  cache: boolean;
  allowSeen?: boolean;
  forecast?: boolean;
  json?: boolean;
}

type Run = (TrainingPlan | TrainingResult) & { name: string };

const PREDICTIONS = "predictions.jsonl";

async function readAll(files: readonly string[]): Promise<Question[]> {
  return (await Promise.all(files.map((file) => readQuestions(file)))).flat();
}

const operationsOf = (questions: readonly Question[]): string[] =>
  questions.map(({ operation, video }) => operation ?? video);

/** Scores every run's answers in one table. */
async function compare(terminal: Terminal, { output, runs }: TrainingConfig, json?: boolean): Promise<object> {
  const { evaluateAnswers, writeEvaluation } = await import("@surgkit/eval");
  const named = runs.map(({ name, folder }) => ({ name, files: [join(folder, PREDICTIONS)] }));
  const evaluation = await evaluateAnswers(named, terminal.task);
  const files = ["html", "csv"].map((extension) => join(output, `scores.${extension}`));
  for (const file of files) await writeEvaluation(file, evaluation);
  if (!json) terminal.print(`\n${describeScores(evaluation)}Scores      ${files.join(", ")}\n`);
  return { files, runs: evaluation.runs.map(({ name, metrics, intervals }) => ({ name, metrics, intervals })) };
}

/** Trains each run, and scores it if there are test questions. Whatever an earlier call finished is not done again. */
export async function runConfig(
  terminal: Terminal,
  engine: Engine,
  config: TrainingConfig,
  flags: RunFlags,
): Promise<void> {
  const { data, runs } = config;
  const { cache, allowSeen, forecast, json } = flags;
  const [examples, selectionExamples, validationExamples, tested] = await Promise.all([
    readAll(data.train),
    readAll(data.selection),
    readAll(data.validation),
    readAll(data.test === undefined ? [] : [data.test]),
  ]);
  if (!allowSeen) {
    const remedy = "Put other operations in data.test, or insist with --allow-seen.";
    checkUnseen(operationsOf([...examples, ...selectionExamples]), operationsOf(tested), remedy);
  }

  const done: Run[] = [];
  for (const { name, folder, settings } of runs) {
    const tell = (text: string): void => (forecast && !json ? terminal.print(`${text}\n`) : terminal.note(text));
    if (runs.length > 1) tell(`${done.length > 0 ? "\n" : ""}Run ${done.length + 1} of ${runs.length}: ${name}`);
    const options = {
      engine,
      settings,
      examples,
      selectionExamples,
      validationExamples,
      allowSeen,
      cache,
      ...terminal.task,
    };
    if (forecast) {
      const plan = await planTraining(options);
      done.push({ name, ...plan });
      tell(describePlan(plan, engine));
      continue;
    }
    let told: readonly string[] = [];
    const onPlan = (plan: TrainingPlan): void => {
      told = plan.notices;
      tell(describePlan(plan, engine));
    };
    const result = await trainSurgTemp({ ...options, folder, onPlan });
    done.push({ name, ...result });
    for (const notice of result.notices.slice(told.length)) terminal.note(`Note: ${notice}`);
    if (!json) terminal.print(describeResult(result));
    if (data.test === undefined) continue;

    const { predict } = await import("@surgkit/eval");
    const { maxTokens, controls } = config.predict;
    using model = await loadSurgTemp({ engine, adapter: result.adapter, cache, ...terminal.task });
    await predict(data.test, model.answerer({ maxTokens }), {
      out: join(folder, PREDICTIONS),
      controls,
      allowSeen,
      ...terminal.task,
    });
  }
  const scores = data.test === undefined || forecast ? undefined : await compare(terminal, config, json);
  if (json) terminal.printJson({ runs: done, scores });
}
