// The scores of one task's rows, each of which counts once.
import { byNaturalOrder, groupBy } from "@surgkit/base/internal";
import type { SurgBenchTask } from "@surgkit/datasets";
import { binnedRanking } from "../../metrics/binned-ranking.js";
import { scoreClassification } from "../../metrics/classification.js";
import { scoreRankings } from "../../metrics/ranking.js";
import { rankOf, scoreTopK, type TopKScore } from "../../metrics/top-k.js";
import { scoreTriplets } from "../../metrics/triplets.js";
import { UNSTATED } from "../../phrases.js";
import { byOperation, type AdditiveStatistic, type Scores } from "../../statistics/statistic.js";
import { mapValues } from "../../statistics/summary.js";
import { labelStatistic } from "../label-statistic.js";
import { Scorer } from "../scorecard.js";
import { joinParts, partOf, type Part } from "./part.js";
import { isSurgBench, surgBenchTask, type Clip, type Task } from "./tasks.js";
import type { TaskScores } from "./types.js";

/** Rankings are sorted afresh in each resample, so larger tasks are resampled as counts. */
const MOST_RESAMPLED_SCORES = 50_000;
/** Operations times classes. Each has its own counts, so beyond this there is no interval. */
const MOST_COUNTED = 5000;

type Kind = Omit<Task, "rows">;

/** Runs are compared operation by operation, so their steps need not be the same. */
interface Operation {
  operation: string;
  rows: Clip[];
}

const operationsOf = (clips: readonly Clip[]): Operation[] =>
  byOperation(clips).map(([operation, rows]) => ({ operation, rows }));

function choiceStatistic({ classes }: Kind): AdditiveStatistic<Operation, string> {
  const labels = labelStatistic(classes, "single");
  return {
    tally({ rows }) {
      const sums = new Float64Array(labels.width + 1);
      for (const alike of groupBy(rows, ({ labels, predicted }) => `${labels[0]!}\0${predicted ?? "\0"}`).values()) {
        const { labels: reference, predicted } = alike[0]!;
        const own = labels.tally({ reference, prediction: predicted === null ? null : [predicted] });
        for (let i = 0; i < labels.width; i++) sums[i]! += own[i]! * alike.length;
        const truth = classes.indexOf(reference[0]!);
        if (predicted !== null) sums[labels.width]! += alike.filter(({ scores }) => rankOf(scores, truth) < 3).length;
      }
      return sums;
    },
    score(sums) {
      const { accuracy, balancedAccuracy, f1 } = labels.score(sums);
      return { top1: accuracy, top3: (100 * sums.at(-1)!) / sums[0]!, balancedAccuracy, macroF1: f1 };
    },
  };
}

function topKGroups(clips: readonly Clip[], task: Kind): TaskScores["breakdowns"] {
  const groupers: Record<string, (clip: Clip) => string | undefined> = {};
  if (isSurgBench(task)) {
    const of = ({ labels }: Clip): SurgBenchTask => surgBenchTask(labels[0]!)!;
    groupers.category = (clip) => of(clip).category;
    groupers.subCategory = (clip) => `${of(clip).code} ${of(clip).subCategory}`;
    groupers.task = (clip) => `${of(clip).id} ${of(clip).label} (${of(clip).source})`;
  } else groupers.subset = ({ subset }) => subset;
  groupers.fold = ({ fold }) => fold;
  const topK = (own: readonly Clip[], k: number): TopKScore => {
    const { count, perClip, macro } = scoreTopK(own, task.classes, { k });
    return { count, perClip, macro };
  };
  const used = Object.entries(groupers).filter(([, nameOf]) => clips.some(nameOf));
  return Object.fromEntries(
    used.map(([dimension, nameOf]) => {
      const groups = [...groupBy(clips, (clip) => nameOf(clip) ?? UNSTATED)].sort(([a], [b]) => byNaturalOrder(a, b));
      return [dimension, groups.map(([name, own]) => ({ name, top1: topK(own, 1), top3: topK(own, 3) }))];
    }),
  );
}

function rankingPart(
  classes: readonly string[],
  own: Operation[],
  first: Operation[] | undefined,
  exact: Scores,
  scorer: Scorer,
): Part {
  const rowsOf = (operations: readonly Operation[]): Clip[] =>
    ([] as Clip[]).concat(...operations.map(({ rows }) => rows));
  const ranking = (operations: readonly Operation[]): Scores => {
    const { meanAveragePrecision, meanAuc } = scoreRankings(rowsOf(operations), classes);
    return { meanAveragePrecision, meanAuc };
  };
  const rows = rowsOf(own);
  if (rows.length * classes.length <= MOST_RESAMPLED_SCORES) return partOf(scorer, own, first, ranking);
  if (own.length * classes.length > MOST_COUNTED)
    return partOf(new Scorer(undefined, scorer.warnings), own, first, ranking);

  // Counts are a little off, so each interval is moved to lie around the exact score as it lies around theirs.
  const binned = partOf(scorer, own, first, binnedRanking(rows.concat(rowsOf(first ?? [])), classes));
  const moved = <T extends { low: number; high: number } | null>(interval: T, by: number, least: number): T =>
    interval && { ...interval, low: Math.max(least, interval.low + by), high: Math.min(100, interval.high + by) };
  const theirs = first && ranking(first);
  return {
    metrics: exact,
    intervals: mapValues(binned.intervals, (interval, name) =>
      moved(interval, exact[name]! - binned.metrics[name]!, 0),
    ),
    differences:
      binned.differences &&
      mapValues(binned.differences, (one, name) => {
        if (one.difference === null) return one;
        const difference = exact[name]! - theirs![name]!;
        return { ...one, difference, interval: moved(one.interval, difference - one.difference, -100) };
      }),
  };
}

/** `first` are the first run's clips, unless `clips` are. */
export function scoreClips(
  task: Kind,
  clips: readonly Clip[],
  first: readonly Clip[] | undefined,
  scorer: Scorer,
): TaskScores {
  const { name, classes, single } = task;
  const [own, theirs] = [operationsOf(clips), first && operationsOf(first)];
  const { classes: ranked, ...exact } = scoreRankings(clips, classes);
  const parts = [rankingPart(classes, own, theirs, exact, scorer)];
  if (single) parts.unshift(partOf(scorer, own, theirs, choiceStatistic(task)));
  const choices = single
    ? scoreClassification(
        clips.map(({ labels, predicted }) => ({ reference: labels[0]!, prediction: predicted })),
        classes,
      )
    : null;
  return {
    name,
    count: clips.length,
    operations: scorer.resampling ? own.length : null,
    ...joinParts(parts),
    classes: ranked.map((one, i) => ({ ...choices?.classes[i], ...one })),
    confusion: choices?.confusion ?? null,
    breakdowns: single ? topKGroups(clips, task) : {},
    triplets: classes.every((label) => label.split(",").length === 3) ? scoreTriplets(clips, classes) : null,
    timeline: null,
    ...(clips.some(({ lookedAhead }) => lookedAhead !== undefined) && {
      lookedAhead: clips.some(({ lookedAhead }) => lookedAhead),
    }),
  };
}
