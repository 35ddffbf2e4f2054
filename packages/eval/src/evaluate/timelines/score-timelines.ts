import { basename, extname } from "node:path";
import { distinct, formatDuration, invalidArgument, sum } from "@surgkit/base/internal";
import type { LabelSet } from "@surgkit/datasets";
import { intersect, secondsIn, spansOf, without } from "@surgkit/timeline/format/internal";
import { plural, quoteList } from "../../phrases.js";
import { scoreOperations, withTimeline } from "../classifications/as-timeline.js";
import { joinParts } from "../classifications/part.js";
import { evaluationOf, type ClassificationOptions } from "../classifications/score-classifications.js";
import { scoreClips } from "../classifications/score-clips.js";
import type { ClassificationEvaluation, TaskScores } from "../classifications/types.js";
import type { IdentifyingName } from "../runs.js";
import { Scorer } from "../scorecard.js";
import { scoreByTime } from "./by-time.js";
import type { TimelineRun } from "./load.js";
import { pairWithTruth, type TimelineTask } from "./pair.js";
import { clipsOf } from "./steps.js";

type Options = Omit<ClassificationOptions, "labels"> & { labels?: LabelSet };

/** The scores of the steps if every run has probabilities, and otherwise those of the segments' time. */
function scoreClasses(task: TimelineTask, runs: readonly TimelineRun[], scorer: Scorer): TaskScores[] {
  const { name, cases, single, counts } = task;
  const haveSteps = cases.flatMap(({ said }) => said.flatMap((one) => (one ? one.timeline.steps.length > 0 : [])));
  if (haveSteps.includes(true) && haveSteps.includes(false))
    scorer.warnings.add(
      `Only some predictions of ${name} have probabilities, so all are scored by their segments alone.`,
    );
  if (haveSteps.includes(false)) {
    const count = Math.round(sum(cases.map(({ reference }) => secondsIn(spansOf(reference)))));
    return runs.map((_, place) => {
      const { classes, ...part } = scoreByTime(task, place, scorer);
      return {
        ...{ name, count, operations: cases.length, ...(!counts && { unit: "second" as const }), ...part },
        classes: classes.map((own) => ({ ...own, averagePrecision: null, auc: null })),
        ...{ confusion: null, breakdowns: {}, triplets: null, timeline: null },
      };
    });
  }
  const first = clipsOf(task, 0);
  return runs.map((_, place) => {
    const scores =
      place === 0 ? scoreClips(task, first, undefined, scorer) : scoreClips(task, clipsOf(task, place), first, scorer);
    if (single) return scores;
    const { classes, ...part } = scoreByTime(task, place, scorer);
    return {
      ...scores,
      ...joinParts([scores, part]),
      classes: scores.classes.map((own, i) => ({ ...classes[i], ...own })),
    };
  });
}

function scoreTask(task: TimelineTask, runs: readonly TimelineRun[], scorer: Scorer, { relax }: Options): TaskScores[] {
  const { name, cases, classes, single, counts } = task;
  if (counts && relax)
    throw invalidArgument(
      `The predictions of ${name} do not say how many frames make a second. Give --fps with --relax.`,
    );
  if (counts === "frames")
    scorer.warnings.add(
      `The predictions of ${name} give no frame rate, so each row counts as a second, and there are no relaxed scores. Give --fps.`,
    );
  const timed = !single
    ? []
    : runs.map((_, place) => {
        const timelines = cases.map(({ operation, reference, said }) => ({
          operation,
          reference: reference.map(({ span, labels }) => ({ ...span, phase: labels[0]! })),
          prediction: (said[place]?.timeline.segments ?? []).map(({ span, label }) => ({ ...span, phase: label })),
        }));
        return scoreOperations(timelines, { phases: classes, relax, inSeconds: !counts });
      });
  return scoreClasses(task, runs, scorer).map((scores, place) => {
    const smoothings = cases.flatMap(({ said }) => said[place]?.timeline.smoothing ?? []);
    if (smoothings.length > 0) scores.lookedAhead = smoothings.some(({ lookedAhead }) => lookedAhead);
    scores.confusion ??= timed[place]?.strict.confusion ?? null;
    return timed[place] && counts !== "rows"
      ? withTimeline(scores, timed[place], place > 0 ? timed[0] : undefined, scorer)
      : scores;
  });
}

/** Says what a run leaves without a class, and returns the operations that it lacks. */
function reportGaps(
  { name }: TimelineRun,
  place: number,
  tasks: readonly TimelineTask[],
  { labels }: Options,
  warnings: Set<string>,
): string[] {
  return tasks.flatMap(({ name: task, cases, single, counts }) => {
    const missing = cases.filter(({ said }) => !said[place]).map(({ operation }) => operation);
    if (missing.length > 0)
      warnings.add(
        `${name} lacks ${task} for ${plural(missing.length, "operation")} that another run has, scored as wrong: ${quoteList(missing)}.`,
      );
    let [unknown, bare, unlabelled] = [0, 0, 0];
    for (const { reference, said } of cases) {
      if (!said[place]) continue;
      const [{ segments, steps, notices, unknown: unsure = [] }, labelled] = [said[place].timeline, spansOf(reference)];
      unknown += secondsIn(intersect(labelled, unsure));
      if (single) bare += secondsIn(without(labelled, [...spansOf(segments), ...unsure]));
      if (!labels && steps.some((step) => step.labels)) unlabelled += steps.filter((step) => !step.labels).length;
      for (const notice of notices) warnings.add(`${name}: ${notice}`);
    }
    const amount = (seconds: number): string =>
      counts ? plural(Math.round(seconds), "labelled row") : `${formatDuration(seconds)} of labelled time`;
    if (unknown > 0)
      warnings.add(
        `${name} leaves ${task} unknown for ${amount(unknown)}, which counts as ${single ? "wrong" : "finding nothing"}.`,
      );
    if (bare >= 0.5) warnings.add(`${name} predicts no ${task} for ${amount(bare)}, which counts as wrong.`);
    if (unlabelled > 0) warnings.add(`${name} has ${plural(unlabelled, "step")} with no true label, left out.`);
    return missing;
  });
}

function namesIn(runs: readonly TimelineRun[], labels: LabelSet | undefined): IdentifyingName[] {
  const names = new Map<string, IdentifyingName>();
  const add = (kind: string, ...all: (string | undefined)[]): void => {
    for (const name of all) if (name) names.set(`${kind} ${name}`, { kind, name });
  };
  const addFile = (path = ""): void => add("recording", path, basename(path), basename(path, extname(path)));
  for (const { contents, timelines } of runs) {
    for (const name of contents) add("recording", name);
    for (const { timeline } of timelines) {
      add("operation", timeline.operation, timeline.operation.split("/").at(-1));
      addFile(timeline.recording);
    }
  }
  for (const { operation, name, patient, surgeon, footage } of labels?.operations ?? []) {
    add("operation", operation, name);
    add("patient", patient);
    add("surgeon", surgeon);
    addFile(footage?.path);
  }
  return [...names.values()];
}

export async function scoreTimelineRuns(
  runs: readonly TimelineRun[],
  options: Options,
  warnings: Set<string>,
): Promise<ClassificationEvaluation> {
  const tasks = await pairWithTruth(runs, options, warnings);
  const scorer = new Scorer(options, warnings);
  const missing = runs.map((run, place) => distinct(reportGaps(run, place, tasks, options, warnings)));
  const scores = tasks.map((task) => scoreTask(task, runs, scorer, options));
  const scored = runs.map(({ name, files }, place) => ({
    ...{ name, files, records: [], ids: { missing: missing[place]!, extra: [], repeated: [] } },
    tasks: scores.map((own) => own[place]!),
  }));
  const { labels } = options;
  return { ...evaluationOf(scored, scorer, namesIn(runs, labels)), ...(labels && { labelWarnings: labels.warnings }) };
}
