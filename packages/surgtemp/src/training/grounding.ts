// Grounded selection, which the paper lacks: a question's supporting frames should score above its recording's others.
import { groupBy, randomUniform, shuffled, type RandomKey } from "@surgkit/base/internal";
import { concat, type Tensor } from "@surgkit/core";
import type { FrameRef, Recording } from "@surgkit/video";
import type { Blueprint } from "../blueprint.js";
import { runTemp } from "../memory.js";
import type { Sample } from "./examples.js";
import type { TrainingSettings } from "./settings.js";

/** Beyond this many looks at each frame, the user is told. It is a rule of thumb. */
const MOST_PASSES = 20;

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

/** Those of `samples` whose supporting frames `evidence` ranks. */
export function witnesses(evidence: readonly Evidence[], samples: readonly Sample[]): Sample[] {
  const asked = new Map(
    evidence.map(({ recording, subjects }) => [recording, new Set(subjects.flatMap(({ questions }) => questions))]),
  );
  return samples.filter(({ support, recording, question }) => support && asked.get(recording)?.has(question));
}

export const isGrounded = ({ memory, grounding }: TrainingSettings): boolean =>
  memory === "temp" && (grounding.weight > 0 || grounding.steps > 0);

/** Where the settings and the data do not suit each other. `selection` are the samples that were given for it alone. */
export function groundingNotices(
  settings: TrainingSettings,
  evidence: readonly Evidence[],
  selection: readonly Sample[],
): string[] {
  if (!isGrounded(settings)) {
    const cause =
      settings.memory === "temp" ? "grounding.steps and grounding.weight are 0" : `memory is ${settings.memory}`;
    return selection.length > 0 ? [`The selection examples are not used, since ${cause}.`] : [];
  }
  if (evidence.length === 0) {
    return [
      "No recording has both supporting and other frames for a question, so selection learns from the answers alone.",
    ];
  }
  const { steps, frames: perStep } = settings.grounding;
  const unused = selection.length - witnesses(evidence, selection).length;
  const frames = evidence.reduce((sum, own) => sum + own.frames.length, 0);
  return [
    unused > 0 &&
      `${unused} of the ${selection.length} selection examples are not used, for lack of supporting frames or of others.`,
    steps * Math.min(1, perStep / frames) > MOST_PASSES &&
      `The selection takes ${steps} steps on only ${frames} frames, and may learn them by heart. Lower grounding.steps, or add recordings.`,
  ].filter((notice) => typeof notice === "string");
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
