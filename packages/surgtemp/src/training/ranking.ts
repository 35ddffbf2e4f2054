// The ranking loss on frame selection, which the paper lacks and the `grounding` settings control: the frames that
// support a question should score above its recording's others.
import { distinct, groupBy, randomUniform, shuffled, type RandomKey } from "@surgkit/base/internal";
import { concat, type Tensor } from "@surgkit/core";
import type { FrameRef, Recording } from "@surgkit/video";
import type { Network } from "../model/network.js";
import type { Sample } from "./examples.js";
import type { TrainingSettings } from "./settings.js";

/** Beyond this many passes over each frame, the user is told. It is a rule of thumb. */
const MOST_PASSES = 20;

/** One thing that questions ask about, such as an instrument. */
interface RankingQuery {
  /** Each way in which it is asked about. */
  questions: string[];
  /** By frame index, whether that frame shows it. Frames that no example covers are absent. */
  visible: Map<number, boolean>;
}

/** Frames of one recording to rank. Each query has both positive and negative frames among them. */
export interface RankingExample {
  recording: Recording;
  frames: FrameRef[];
  queries: RankingQuery[];
}

/** The positions in `frames` of those that show `query`, and of those that do not. */
function positivesAndNegatives(
  { visible }: RankingQuery,
  frames: readonly FrameRef[],
): [positives: number[], negatives: number[]] {
  const positions = (value: boolean): number[] =>
    frames.flatMap(({ index }, i) => (visible.get(index) === value ? i : []));
  return [positions(true), positions(false)];
}

function withRankableQueries({ recording, frames, queries }: RankingExample): RankingExample {
  const isRankable = (query: RankingQuery): boolean =>
    positivesAndNegatives(query, frames).every(({ length }) => length > 0);
  return { recording, frames, queries: queries.filter(isRankable) };
}

/** Pools each recording's windows, because one window's frames are too much alike to learn from. */
export function collectRankingExamples(samples: readonly Sample[]): RankingExample[] {
  const supported = samples.filter(({ support }) => support);
  const pooled = [...groupBy(supported, ({ recording }) => recording)].map(([recording, windows]) => {
    const frames = new Map(windows.flatMap((window) => window.frames.map((frame) => [frame.index, frame] as const)));
    const queries = [...groupBy(windows, ({ support }) => support!.subject).values()].map((group): RankingQuery => {
      const visible = group.flatMap(({ frames, support }) =>
        frames.map(
          ({ index, time }) => [index, support!.spans.some(({ from, to }) => time >= from && time < to)] as const,
        ),
      );
      return { questions: distinct(group.map(({ question }) => question)), visible: new Map(visible) };
    });
    const ordered = [...frames.values()].sort((a, b) => a.index - b.index);
    return withRankableQueries({ recording, frames: ordered, queries });
  });
  return pooled.filter(({ queries }) => queries.length > 0);
}

/** Those of `samples` whose supporting frames `examples` rank. */
export function rankedSamples(examples: readonly RankingExample[], samples: readonly Sample[]): Sample[] {
  const questionsOf = new Map(
    examples.map(({ recording, queries }) => [recording, new Set(queries.flatMap(({ questions }) => questions))]),
  );
  return samples.filter(({ support, recording, question }) => support && questionsOf.get(recording)?.has(question));
}

export const usesRankingLoss = ({ memory, grounding }: TrainingSettings): boolean =>
  memory === "temp" && (grounding.weight > 0 || grounding.steps > 0);

/** Where the settings and the data do not suit each other. `selection` are the samples that were given for it alone. */
export function rankingNotices(
  settings: TrainingSettings,
  examples: readonly RankingExample[],
  selection: readonly Sample[],
): string[] {
  if (!usesRankingLoss(settings)) {
    const cause =
      settings.memory === "temp" ? "grounding.steps and grounding.weight are 0" : `memory is ${settings.memory}`;
    return selection.length > 0 ? [`The selection examples are not used, since ${cause}.`] : [];
  }
  if (examples.length === 0) {
    return [
      "No recording has both supporting and other frames for a question, so selection learns from the answers alone.",
    ];
  }
  const { steps, frames: perStep } = settings.grounding;
  const unused = selection.length - rankedSamples(examples, selection).length;
  const frames = examples.reduce((sum, own) => sum + own.frames.length, 0);
  return [
    unused > 0 &&
      `${unused} of the ${selection.length} selection examples are not used, for lack of supporting frames or of others.`,
    steps * Math.min(1, perStep / frames) > MOST_PASSES &&
      `The selection takes ${steps} steps on only ${frames} frames, and may learn them by heart. Lower grounding.steps, or add recordings.`,
  ].filter((notice) => typeof notice === "string");
}

/** Up to `count` frames of one recording, from each query's positives and negatives in turn, and one question for each. */
export function drawRankingExample(
  examples: readonly RankingExample[],
  count: number,
  key: Omit<RandomKey, "purpose">,
): RankingExample {
  const pick = <Item>(items: readonly Item[], purpose: string): Item =>
    items[Math.floor(randomUniform({ ...key, purpose }, 1)[0]! * items.length)]!;
  const { recording, frames, queries } = pick(examples, "grounding recording");
  const pools = shuffled(queries, { ...key, purpose: "grounding subjects" })
    .flatMap((query) => positivesAndNegatives(query, frames))
    .map((pool, i) => shuffled(pool, { ...key, purpose: `grounding frames ${i}` }));
  const drawn = new Set<number>();
  for (let turn = 0; turn < count; turn++) {
    for (const pool of pools) if (turn < pool.length && drawn.size < count) drawn.add(pool[turn]!);
  }
  const withOneQuestion = queries.map(({ questions, visible }, i) => ({
    questions: [pick(questions, `grounding question ${i}`)],
    visible,
  }));
  const drawnFrames = frames.filter((_, position) => drawn.has(position));
  return withRankableQueries({ recording, frames: drawnFrames, queries: withOneQuestion });
}

/** Equation 9 for each query's first question: [queries, frames]. */
export function scoreFrames(network: Network, visual: Tensor, { queries }: RankingExample): Tensor {
  const scores = queries.map(({ questions }) => network.runTemp(visual, questions[0]!, { topK: 1 }).frameScores);
  return concat(scores).reshape([queries.length, -1]);
}

/** The logistic loss over every pair of a supporting frame and another. Scores are standardised: raw ones barely differ. */
export function rankingLoss(scores: Tensor, { frames, queries }: RankingExample): Tensor {
  const centred = scores.sub(scores.mean(1, { keepAxes: true }));
  const standard = centred.div(centred.square().mean(1, { keepAxes: true }).add(1e-12).sqrt());
  const losses = queries.map((query, i) => {
    const [above, below] = positivesAndNegatives(query, frames).map((positions) =>
      standard.slice(0, i, i + 1).take(1, positions),
    );
    return below!.sub(above!.transpose()).exp().add(1).log().mean().reshape([1]);
  });
  return concat(losses).mean();
}

/** For each query, the share of those pairs that are in the right order. `scores` has a row for each query. */
export function rankingAucs(scores: readonly (readonly number[])[], { frames, queries }: RankingExample): number[] {
  return queries.map((query, i) => {
    const [above, below] = positivesAndNegatives(query, frames).map((positions) =>
      positions.map((position) => scores[i]![position]!),
    );
    let signs = 0;
    for (const high of above!) for (const low of below!) signs += Math.sign(high - low);
    return (1 + signs / (above!.length * below!.length)) / 2;
  });
}
