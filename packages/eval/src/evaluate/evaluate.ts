import { invalidArgument } from "@surgkit/base/internal";
import { readLabels, type LabelSet } from "@surgkit/datasets";
import type { Predictions } from "../predictions/read.js";
import type { ClassificationRow } from "../predictions/row.js";
import { withDefaults } from "../statistics/bootstrap.js";
import { scoreAnswerRuns, type AnswerOptions } from "./answers/score-answers.js";
import type { AnswerEvaluation } from "./answers/types.js";
import { scoreClassificationRuns, type ClassificationOptions } from "./classifications/score-classifications.js";
import type { ClassificationEvaluation } from "./classifications/types.js";
import { loadRuns, nameSources, type LoadedRun, type RunSource } from "./runs.js";
import { loadTimelineRuns } from "./timelines/load.js";
import { scoreTimelineRuns } from "./timelines/score-timelines.js";

export type Evaluation = AnswerEvaluation | ClassificationEvaluation;
export type EvaluateOptions = AnswerOptions & ClassificationOptions;
/** One run, or several to compare with the first. */
export type Runs = RunSource | readonly RunSource[];

async function labelsIn({ labels, signal, onProgress }: EvaluateOptions): Promise<LabelSet | undefined> {
  return labels === undefined || "tasks" in labels ? labels : readLabels([labels].flat(), { signal, onProgress });
}

function refuseForeign(name: string, kind: string, options: Record<string, unknown>): void {
  const [unused] = Object.entries(options).find(([, value]) => value !== undefined) ?? [];
  if (unused) throw invalidArgument(`${name} holds ${kind}, to which "${unused}" does not apply. Leave it out.`);
}

async function evaluateAs(
  wanted: Predictions["kind"] | undefined,
  sources: Runs,
  options: EvaluateOptions,
): Promise<Evaluation> {
  // Checked now, and not after the judges have been paid.
  withDefaults(options);
  const { questions, codebook, verbalizer, judges, relax, fps, classes, task } = options;
  const [named, forAnswers] = [nameSources(sources), { questions, codebook, verbalizer, judge: judges?.[0] }];
  if (options.labels) refuseForeign(named[0]!.name, "timelines, since it is given labels", forAnswers);
  if (options.labels ?? (wanted !== "answers" && Object.values(forAnswers).every((value) => value === undefined))) {
    const labels = await labelsIn(options);
    const warnings = new Set(labels?.warnings);
    const runs = await loadTimelineRuns(named, { ...options, labels, onWarning: (text) => warnings.add(text) });
    if (runs) return scoreTimelineRuns(runs, { ...options, labels }, warnings);
  }
  const warnings = new Set<string>();
  const runs = await loadRuns(named, options, warnings);
  const { kind, name } = runs[0]!;
  if (kind !== (wanted ?? kind)) throw invalidArgument(`${name} holds ${kind}, not ${wanted!}. Check the file.`);
  refuseForeign(name, kind, { ...(kind === "answers" ? { relax } : forAnswers), fps, classes, task });
  return kind === "answers"
    ? scoreAnswerRuns(runs, options, warnings)
    : scoreClassificationRuns(runs as LoadedRun<ClassificationRow>[], options, warnings);
}

/** Scores answers, classifications or timelines, whichever the files hold. With `labels`, they hold predictions over time. */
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
