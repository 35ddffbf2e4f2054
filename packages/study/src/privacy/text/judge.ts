// Tells text from what else lines up: a grasper's teeth, highlights that meet by chance, and tissue under a still camera.
import { commonEdges, type Edges } from "./edges.js";
import { findLines, heightOf, type Line } from "./lines.js";
import type { Bounds } from "./strokes.js";

/** The faintest step that counts as an edge in a frame, and in the mean of many, which has less noise. */
const [FAINTEST, FAINTEST_IN_MEAN] = [8, 4];
/** Highlights in a row seldom have this contrast, which is 180 of 255. */
const CRISP = 90;
/** The scores that text needs. Each is about half as much again as untouched footage reached, but for a grasper's teeth when still. */
const NEEDED = {
  moving: { crisp: 7.5, soft: 9 },
  still: { crisp: 14, soft: 22 },
  /** In the mean of a few frames, where one frame's highlights still show, and of many. */
  mean: { few: 16, many: 7 },
  /** Just above or below other text. */
  beside: 4,
};
const MANY_FRAMES = 60;

/** From 0 at `from` to 1 at `to`. */
const ramp = (value: number, from: number, to: number): number =>
  Math.max(0, Math.min(1, (value - from) / (to - from)));
const mix = (a: number, b: number, share: number): number => a + (b - a) * share;

/** Of the steps of `a` within the bounds with those of `b`, `shift` columns to the right. */
function correlation(a: Edges, b: Edges, { left, right, top, bottom }: Bounds, shift: number): number {
  let [product, first, second] = [0, 0, 0];
  for (let y = top; y <= bottom; y++) {
    for (let at = y * a.width + left; at <= y * a.width + right - shift; at++) {
      product += a.steps[at]! * b.steps[at + shift]!;
      first += a.steps[at]! ** 2;
      second += b.steps[at + shift]! ** 2;
    }
  }
  return product / (Math.sqrt(first * second) || 1);
}

/** Near 1 for a pattern that repeats along the line. */
function regularity(edges: Edges, line: Bounds): number {
  const longest = Math.min(2 * heightOf(line), (line.right - line.left) / 3);
  let [best, hasTurned] = [0, false];
  for (let shift = 1; shift <= longest; shift++) {
    const value = correlation(edges, edges, line, shift);
    // Any edge is like itself a little further on.
    hasTurned ||= value < 0;
    if (hasTurned) best = Math.max(best, value);
  }
  return best;
}

/** From 0 where the picture has moved on to 1 where its edges have all been `kept`. A sample of its pixels is enough. */
function stillness({ steps }: Edges, kept: Edges): number {
  const stride = 7;
  // The head start keeps a blank picture with text on it from counting as still.
  let [all, stayed] = [(0.005 * steps.length) / stride, 0];
  for (let at = 0; at < steps.length; at += stride) {
    if (Math.abs(steps[at]!) < FAINTEST) continue;
    all++;
    if (kept.steps[at]! / steps[at]! >= 0.6) stayed++;
  }
  return ramp(stayed / all, 0.45, 0.85);
}

function isBeside(a: Line, b: Line): boolean {
  const reach = 2 * heightOf(b);
  const isAlike = heightOf(a) * 2 > heightOf(b) && a.contrast * 2 > b.contrast;
  return isAlike && a.top <= b.bottom + reach && a.bottom >= b.top - reach && a.left <= b.right && a.right >= b.left;
}

/** `steadiness` is from 0 to 1. */
function sift(
  edges: Edges,
  faintest: number,
  needed: (line: Line) => number,
  steadiness: (line: Line) => number = () => 1,
): Line[] {
  const lines = findLines(edges, faintest)
    .filter(({ score }) => score >= NEEDED.beside)
    .map((line) => ({ ...line, score: line.score * ramp(regularity(edges, line), 0.8, 0.4) * steadiness(line) }));
  const sure = lines.filter((line) => line.score >= needed(line));
  return lines.filter((line) => line.score >= NEEDED.beside && sure.some((other) => isBeside(line, other)));
}

const neededAt = (kind: "moving" | "still", { contrast }: Line): number =>
  mix(NEEDED[kind].soft, NEEDED[kind].crisp, ramp(contrast, CRISP - 15, CRISP));

/** What is in the same place in both frames. The less else has moved, the less that proves. */
export function textInPair(a: Edges, b: Edges): Line[] {
  const common = commonEdges(a, b);
  const still = stillness(a, common);
  const needed = (line: Line): number => mix(neededAt("moving", line), neededAt("still", line), still);
  return sift(common, FAINTEST, needed, (line) => ramp(correlation(a, b, line, 0), 0.4, 0.9));
}

/** Only crisp text, since one frame among thousands has almost any other pattern. */
export function textInFrame(edges: Edges): Line[] {
  return sift(edges, FAINTEST, ({ contrast }) => (contrast >= CRISP ? NEEDED.still.crisp + 2 : Infinity));
}

/** In the mean of `count` frames, of which `frame` is one. */
export function textInMean(mean: Edges, count: number, frame: Edges): Line[] {
  const [moving, still] = [count < MANY_FRAMES ? NEEDED.mean.few : NEEDED.mean.many, stillness(frame, mean)];
  return sift(mean, FAINTEST_IN_MEAN, (line) => mix(moving, neededAt("still", line), still));
}
