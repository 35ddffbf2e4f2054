import { invalidArgument, launchedAs } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { gather } from "@surgkit/core/internal";
import { readQuestions, refuseWithdrawnClips, type Question } from "@surgkit/datasets";
import { loadSurgTemp, planTraining, trainSurgTemp, type TrainingPlan, type TrainingResult } from "@surgkit/surgtemp";
import type { Terminal } from "../terminal.js";
import type { TrainingConfig } from "./config.js";
import { describePlan, describeResult, describeScores } from "./describe.js";
import { answersFile, removeAnswers, scoreFiles, watchAdapter } from "./results.js";

export interface RunFlags {
  cache: boolean;
  allowSeen?: boolean;
  key?: string;
  forecast?: boolean;
  json?: boolean;
}

type Run = (TrainingPlan | TrainingResult) & { name: string };

async function readAll(terminal: Terminal, files: readonly string[]): Promise<Question[]> {
  const questions = (await Promise.all(files.map((file) => readQuestions(file, terminal.warnings)))).flat();
  await refuseWithdrawnClips(
    questions.map(({ video }) => video),
    terminal.task,
  );
  return questions;
}

/** Scores every run's answers in one table. */
async function compare(terminal: Terminal, { output, runs }: TrainingConfig, json?: boolean): Promise<object> {
  const { evaluateAnswers, writeEvaluation } = await import("@surgkit/eval");
  const named = runs.map(({ name, folder }) => ({ name, files: [answersFile(folder)] }));
  const evaluation = await evaluateAnswers(named, terminal.task);
  const files = scoreFiles(output);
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
  const { cache, allowSeen, key, forecast, json } = flags;
  const [examples, selectionExamples, validationExamples, testExamples] = await Promise.all([
    readAll(terminal, data.train),
    readAll(terminal, data.selection),
    readAll(terminal, data.validation),
    readAll(terminal, data.test === undefined ? [] : [data.test]),
  ]);
  if (data.test !== undefined && testExamples.length === 0) {
    throw invalidArgument(`${data.test} holds no questions. Name another file in data.test, or leave that out.`);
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
      testExamples,
      allowSeen,
      key,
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
    const removeStale = engine.rank === 0 ? await watchAdapter(folder, config.output) : undefined;
    const result = await trainSurgTemp({ ...options, folder, onPlan }).finally(async () => {
      if (await removeStale?.())
        terminal.note("Note: The adapter has changed, so its old answers and scores are removed.");
    });
    done.push({ name, ...result });
    for (const notice of result.notices.slice(told.length)) terminal.note(`Note: ${notice}`);
    if (!json) terminal.print(describeResult(result));
    if (data.test === undefined) continue;
    // They are written again from the journal, which `predict` would refuse if the test or its settings have changed.
    if (engine.rank === 0) await removeAnswers(folder);
    // Waits for the first rank to have written the adapter.
    gather(engine, null);

    const { predict } = await import("@surgkit/eval");
    const { maxTokens, controls } = config.predict;
    using model = await loadSurgTemp({ engine, adapter: result.adapter, cache, ...terminal.task });
    await predict(data.test, model.answerer({ maxTokens }), {
      out: answersFile(folder),
      controls,
      allowSeen,
      key,
      shard: launchedAs(),
      ...terminal.task,
    });
  }
  const scores =
    data.test === undefined || forecast || engine.rank > 0 ? undefined : await compare(terminal, config, json);
  if (json) terminal.printJson({ runs: done, scores });
}
