import { invalidArgument } from "@surgkit/base/internal";
import { mean } from "../statistics/summary.js";
import { percent } from "./classes.js";
import { rocAuc } from "./ranking.js";

/** The frames that a model sampled for one question, beside those that answer it. */
export interface FrameSelection {
  /** As `ask` gives them: `rank` is null for a frame that was not selected. */
  frames: readonly { time: number; score: number; rank: number | null }[];
  /** The question's supporting spans, in seconds and half-open. */
  spans: readonly { from: number; to: number }[];
}

/** Means over questions, from 0 to 100. Each question's k is the number of frames selected for it. */
export interface SelectionMeasures {
  /** How often a supporting frame scores above one that is not. */
  auc: number | null;
  /** The share of selected frames that support the answer. */
  precision: number | null;
  /** The share of sampled supporting frames that were selected. */
  recall: number | null;
  /** The share of questions with a supporting frame among those selected. */
  hitRate: number | null;
}

export interface SelectionScores extends SelectionMeasures {
  /** The questions scored: those with both supporting and other frames. */
  count: number;
  /** Left out, since no sampled frame supports the answer. */
  unsupported: number;
  /** Left out, since every sampled frame does. */
  trivial: number;
  /** What choosing as many frames at random would be expected to score. */
  chance: SelectionMeasures;
}

/** For each frame, whether it supports the answer. */
export const supportOf = ({ frames, spans }: FrameSelection): boolean[] =>
  frames.map(({ time }) => spans.some(({ from, to }) => time >= from && time < to));

function chanceOf(frames: number, supporting: number, k: number): SelectionMeasures {
  let missing = 1;
  for (let drawn = 0; drawn < k; drawn++) missing *= Math.max(0, frames - supporting - drawn) / (frames - drawn);
  return { auc: 50, precision: percent(supporting, frames), recall: percent(k, frames), hitRate: 100 * (1 - missing) };
}

function average(questions: readonly SelectionMeasures[]): SelectionMeasures {
  const of = (key: keyof SelectionMeasures): number | null => mean(questions.map((question) => question[key]));
  return { auc: of("auc"), precision: of("precision"), recall: of("recall"), hitRate: of("hitRate") };
}

/** Scores whether a model chose the frames that answer each question, beside chance. */
export function scoreSelection(questions: readonly FrameSelection[]): SelectionScores {
  const scores: SelectionMeasures[] = [];
  const chances: SelectionMeasures[] = [];
  let unsupported = 0;
  questions.forEach(({ frames, spans }, i) => {
    if (!frames.every(({ time, score }) => Number.isFinite(time + score)))
      throw invalidArgument(`Question ${i + 1} has a frame whose time or score is not a finite number.`);
    const truth = supportOf({ frames, spans });
    const supporting = truth.filter(Boolean).length;
    if (supporting === 0) unsupported++;
    if (supporting === 0 || supporting === frames.length) return;
    const selected = truth.filter((_, frame) => frames[frame]!.rank !== null);
    const hits = selected.filter(Boolean).length;
    scores.push({
      auc: rocAuc(
        truth,
        frames.map(({ score }) => score),
      ),
      precision: percent(hits, selected.length) ?? 0,
      recall: percent(hits, supporting),
      hitRate: hits > 0 ? 100 : 0,
    });
    chances.push(chanceOf(frames.length, supporting, selected.length));
  });
  const trivial = questions.length - scores.length - unsupported;
  return { count: scores.length, unsupported, trivial, ...average(scores), chance: average(chances) };
}
