import { invalidArgument } from "@surgkit/base/internal";
import type { Predictions } from "../predictions/read.js";
import type { ClassificationRow } from "../predictions/row.js";
import { withDefaults } from "../statistics/bootstrap.js";
import { scoreAnswerRuns, type AnswerOptions } from "./answers/score-answers.js";
import type { AnswerEvaluation } from "./answers/types.js";
import { scoreClassificationRuns, type ClassificationOptions } from "./classifications/score-classifications.js";
import type { ClassificationEvaluation } from "./classifications/types.js";
import { loadRuns, type LoadedRun, type RunSource } from "./runs.js";

export type Evaluation = AnswerEvaluation | ClassificationEvaluation;
export type EvaluateOptions = AnswerOptions & ClassificationOptions;
/** One run, or several to compare with the first. */
export type Runs = RunSource | readonly RunSource[];

async function evaluateAs(
  wanted: Predictions["kind"] | undefined,
  sources: Runs,
  options: EvaluateOptions,
): Promise<Evaluation> {
  // Checked now, and not after the judges have been paid.
  withDefaults(options);
  const warnings = new Set<string>();
  const runs = await loadRuns(sources, options, warnings);
  const { kind, name } = runs[0]!;
  if (kind !== (wanted ?? kind)) throw invalidArgument(`${name} holds ${kind}, not ${wanted!}. Check the file.`);
  const { questions, codebook, verbalizer, judges, relax } = options;
  const foreign = kind === "answers" ? { relax } : { questions, codebook, verbalizer, judge: judges?.[0] };
  const [unused] = Object.entries(foreign).find(([, value]) => value !== undefined) ?? [];
  if (unused) throw invalidArgument(`${name} holds ${kind}, to which "${unused}" does not apply. Leave it out.`);
  return kind === "answers"
    ? scoreAnswerRuns(runs, options, warnings)
    : scoreClassificationRuns(runs as LoadedRun<ClassificationRow>[], options, warnings);
}

/** Scores answers or classifications, whichever the rows hold. */
export const evaluate = (runs: Runs, options: EvaluateOptions = {}): Promise<Evaluation> =>
  evaluateAs(undefined, runs, options);

/** Scores any model's answers by overlap, by their labels, and by judges if any are given. */
export const evaluateAnswers = (runs: Runs, options: AnswerOptions = {}): Promise<AnswerEvaluation> =>
  evaluateAs("answers", runs, options) as Promise<AnswerEvaluation>;

/** Scores a classifier's rows task by task, and as timelines where they have spans. */
export const evaluateClassifications = (
  runs: Runs,
  options: ClassificationOptions = {},
): Promise<ClassificationEvaluation> =>
  evaluateAs("classifications", runs, options) as Promise<ClassificationEvaluation>;
