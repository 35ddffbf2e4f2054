// Grounded selection, which the paper lacks: a question's supporting frames should score above its recording's others.
import { groupBy, randomUniform, shuffled, type RandomKey } from "@surgkit/base/internal";
import { concat, type Tensor } from "@surgkit/core";
import type { FrameRef, Recording } from "@surgkit/video";
import type { Blueprint } from "../blueprint.js";
import { runTemp } from "../memory.js";
import type { Sample } from "./examples.js";

interface Subject {
  /** Each way in which it is asked about. */
  questions: string[];
  /** By index, whether a frame shows it. Of the others, no example says. */
  shown: Map<number, boolean>;
}

/** Frames of one recording, with what is known of them. Each subject has frames of both kinds. */
export interface Evidence {
  recording: Recording;
  frames: FrameRef[];
  subjects: Subject[];
}

/** The places in `frames` of those that show `subject`, and of those that do not. */
function sides({ shown }: Subject, frames: readonly FrameRef[]): [supporting: number[], others: number[]] {
  const places = (value: boolean): number[] => frames.flatMap(({ index }, i) => (shown.get(index) === value ? i : []));
  return [places(true), places(false)];
}

function rankable(recording: Recording, frames: FrameRef[], subjects: readonly Subject[]): Evidence {
  return {
    recording,
    frames,
    subjects: subjects.filter((each) => sides(each, frames).every(({ length }) => length > 0)),
  };
}

/** Pools each recording's windows, because one window's frames are too much alike to learn from. */
export function gatherEvidence(samples: readonly Sample[]): Evidence[] {
  const byRecording = groupBy(
    samples.filter(({ support }) => support),
    ({ recording }) => recording,
  );
  const gathered = [...byRecording].map(([recording, windows]) => {
    const frames = new Map(windows.flatMap((window) => window.frames.map((frame) => [frame.index, frame] as const)));
    const subjects = [...groupBy(windows, ({ support }) => support!.subject).values()].map((asked): Subject => {
      const shown = asked.flatMap(({ frames, support }) =>
        frames.map(
          ({ index, time }) => [index, support!.spans.some(({ from, to }) => time >= from && time < to)] as const,
        ),
      );
      return { questions: [...new Set(asked.map(({ question }) => question))], shown: new Map(shown) };
    });
    return rankable(
      recording,
      [...frames.values()].sort((a, b) => a.index - b.index),
      subjects,
    );
  });
  return gathered.filter(({ subjects }) => subjects.length > 0);
}

/** Up to `count` frames of one recording, from each subject's two sides in turn, and one question about each subject. */
export function drawEvidence(all: readonly Evidence[], count: number, key: Omit<RandomKey, "purpose">): Evidence {
  const pick = <Item>(items: readonly Item[], purpose: string): Item =>
    items[Math.floor(randomUniform({ ...key, purpose }, 1)[0]! * items.length)]!;
  const { recording, frames, subjects } = pick(all, "grounding recording");
  const pools = shuffled(subjects, { ...key, purpose: "grounding subjects" })
    .flatMap((subject) => sides(subject, frames))
    .map((pool, i) => shuffled(pool, { ...key, purpose: `grounding frames ${i}` }));
  const drawn = new Set<number>();
  for (let turn = 0; turn < count; turn++) {
    for (const pool of pools) if (turn < pool.length && drawn.size < count) drawn.add(pool[turn]!);
  }
  const asked = subjects.map(({ questions, shown }, i) => ({
    questions: [pick(questions, `grounding question ${i}`)],
    shown,
  }));
  return rankable(
    recording,
    frames.filter((_, place) => drawn.has(place)),
    asked,
  );
}

/** Equation 9 for each subject's first question: [subjects, frames]. */
export function scoreEvidence(blueprint: Blueprint, visual: Tensor, { subjects }: Evidence): Tensor {
  const scores = subjects.map(({ questions }) => runTemp(blueprint, visual, questions[0]!, { topK: 1 }).frameScores);
  return concat(scores).reshape([subjects.length, -1]);
}

/** The logistic loss over every pair of a supporting frame and another. Scores are standardised: raw ones barely differ. */
export function rankingLoss(scores: Tensor, { frames, subjects }: Evidence): Tensor {
  const centred = scores.sub(scores.mean(1, { keepAxes: true }));
  const standard = centred.div(centred.square().mean(1, { keepAxes: true }).add(1e-12).sqrt());
  const losses = subjects.map((subject, i) => {
    const [above, below] = sides(subject, frames).map((places) => standard.slice(0, i, i + 1).take(1, places));
    return below!.sub(above!.transpose()).exp().add(1).log().mean().reshape([1]);
  });
  return concat(losses).mean();
}

/** For each subject, the share of those pairs that are in the right order. `scores` has a row for each subject. */
export function rankingAucs(scores: readonly (readonly number[])[], { frames, subjects }: Evidence): number[] {
  return subjects.map((subject, i) => {
    const [above, below] = sides(subject, frames).map((places) => places.map((place) => scores[i]![place]!));
    let signs = 0;
    for (const high of above!) for (const low of below!) signs += Math.sign(high - low);
    return (1 + signs / (above!.length * below!.length)) / 2;
  });
}
