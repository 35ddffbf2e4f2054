// Tells text from what else lines up: a grasper's teeth, highlights that meet by chance, and tissue under a still camera.
import { commonEdges, type Edges } from "./edges.js";
import { around, findLines, heightOf, reachIn, type Line, type Sensitivity } from "./lines.js";
import type { Bounds } from "./strokes.js";

const FAINTEST = 8;
/** Part of a line may all but vanish over bright tissue. In the mean of many frames none does, and there is less noise. */
const IN_FRAME: Sensitivity = { faintest: FAINTEST, fading: 0 };
const IN_MEAN: Sensitivity = { faintest: FAINTEST / 2, fading: 0.2 };
/** Highlights in a row seldom have this contrast, which is 180 of 255. */
const CRISP = 90;
/** The scores that text needs. Untouched footage reached 6 where it moved, and passed 17 in a few frames of a thousand if frozen. */
const NEEDED = {
  moving: { crisp: 7.5, soft: 9 },
  still: { crisp: 13, soft: 17 },
  /** In the mean of a few frames, where one frame's highlights still show, and of many. */
  mean: { few: 16, many: 9 },
  /** In any one frame of many. */
  alone: 16,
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

/** Near 1 for a pattern that repeats along the line. Letters of a fixed width reach about 0.55. */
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

/** From 0 where the picture around a line has moved on to 1 where its edges have all been `kept`. */
function stillness({ width, height, steps }: Edges, kept: Edges, line: Line): number {
  const letter = heightOf(line);
  const reach = Math.max(4 * letter, Math.round(height / 8));
  const [left, right] = [Math.max(0, line.left - reach), Math.min(width - 1, line.right + reach)];
  let [pixels, edges, stayed] = [0, 0, 0];
  for (let y = Math.max(0, line.top - reach); y <= Math.min(height - 1, line.bottom + reach); y += 2) {
    if (y >= line.top - letter / 2 && y <= line.bottom + letter / 2) continue;
    pixels += right - left + 1;
    for (let at = y * width + left; at <= y * width + right; at++) {
      // Stronger edges may be other lines of text.
      if (Math.abs(steps[at]!) < FAINTEST || Math.abs(steps[at]!) > 3 * FAINTEST) continue;
      edges++;
      if (kept.steps[at]! / steps[at]! >= 0.6) stayed++;
    }
  }
  // A plain background, such as the black border, has nothing that could look like text.
  return ramp(stayed / (edges + 0.01 * pixels + 1), 0.45, 0.8);
}

const overlaps = (a: Bounds, b: Bounds, rows = 0): boolean =>
  a.top <= b.bottom + rows && a.bottom >= b.top - rows && a.left <= b.right && a.right >= b.left;

const isBeside = (a: Line, b: Line): boolean =>
  heightOf(a) * 2 > heightOf(b) && a.contrast * 2 > b.contrast && overlaps(a, b, 2 * heightOf(b));

/** `steadiness` is from 0 to 1. */
function sift(
  edges: Edges,
  sensitivity: Sensitivity,
  needed: (line: Line) => number,
  steadiness: (line: Line) => number = () => 1,
): Line[] {
  const lines = findLines(edges, sensitivity)
    .filter(({ score }) => score >= NEEDED.beside)
    .map((line) => ({ ...line, score: line.score * ramp(regularity(edges, line), 0.85, 0.6) * steadiness(line) }));
  const near = (line: Line): Line[] => lines.filter((other) => other.score >= NEEDED.beside && isBeside(other, line));
  return lines
    .filter((line) => line.score >= needed(line))
    .map((line) => ({ ...line, reach: near(line).reduce<Bounds>(around, line.reach) }));
}

const neededAt = (kind: "moving" | "still", { contrast }: Line): number =>
  mix(NEEDED[kind].soft, NEEDED[kind].crisp, ramp(contrast, CRISP - 15, CRISP));

/** What is in the same place in both frames. The less else has moved, the less that proves. */
export function textInPair(a: Edges, b: Edges): Line[] {
  const common = commonEdges(a, b);
  const needed = (line: Line): number =>
    mix(neededAt("moving", line), neededAt("still", line), stillness(a, common, line));
  const lines = sift(common, IN_FRAME, needed, (line) => ramp(correlation(a, b, line, 0), 0.4, 0.9));
  return lines.map((line) => {
    const isOutdone = lines.some((other) => other.score > line.score && overlaps(line, other));
    return isOutdone ? line : { ...line, reach: [reachIn(a, line), reachIn(b, line)].reduce(around, line.reach) };
  });
}

/** For a frame with none to compare it with. */
export const textInOnlyFrame = (edges: Edges): Line[] => sift(edges, IN_FRAME, (line) => neededAt("still", line));

/** Only crisp text, since one frame among thousands has almost any other pattern. */
export function textInFrame(edges: Edges): Line[] {
  return sift(edges, IN_FRAME, ({ contrast }) => (contrast >= CRISP ? NEEDED.alone : Infinity));
}

/** In the mean of `count` frames, of which `frame` is one. */
export function textInMean(mean: Edges, count: number, frame: Edges): Line[] {
  const moving = count < MANY_FRAMES ? NEEDED.mean.few : NEEDED.mean.many;
  return sift(mean, IN_MEAN, (line) => mix(moving, neededAt("still", line), stillness(frame, mean, line)));
}
