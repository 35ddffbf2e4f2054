// Letters stand side by side on one baseline, with little that crosses it. Highlights, vessels and instruments do not.
import { groupBy } from "@surgkit/base/internal";
import type { Edges } from "./edges.js";
import { traceStrokes, type Bounds, type Stroke } from "./strokes.js";

/** Strokes that may be text, from the baseline to the top of a letter. */
export interface Line extends Bounds {
  /** Grows by about three with each letter, and falls with whatever crosses the line or crowds it. */
  score: number;
  /** The median step of its strokes. */
  contrast: number;
  /** With whatever may continue it on either side, even faintly. */
  reach: Bounds;
}

export const heightOf = ({ top, bottom }: Bounds): number => bottom - top + 1;

export const around = (a: Bounds, b: Bounds): Bounds => ({
  left: Math.min(a.left, b.left),
  right: Math.max(a.right, b.right),
  top: Math.min(a.top, b.top),
  bottom: Math.max(a.bottom, b.bottom),
});

/** In heights of a letter: the widest gap between strokes that vouch for each other, and between a line's fields. */
const [WORD_GAP, FIELD_GAP] = [2.5, 3];
/** The strokes of one line differ in contrast by less than this factor. */
const ALIKE = 3;
const FEWEST_STROKES = 3;

/** By how many rows a round letter, or compression, may miss a line. */
const slackOf = (letter: Bounds): number => Math.max(1, Math.round(heightOf(letter) / 12));

/** The strokes that can be reached from `from` without crossing a wider gap, from the left. */
function runAround<T extends Bounds>(unsorted: readonly T[], from: T, gap: number): T[] {
  const strokes = unsorted.toSorted((a, b) => a.left - b.left);
  let [first, last] = [strokes.indexOf(from), strokes.indexOf(from)];
  while (first > 0 && strokes[first]!.left - strokes[first - 1]!.right <= gap) first--;
  while (last + 1 < strokes.length && strokes[last + 1]!.left - strokes[last]!.right <= gap) last++;
  return strokes.slice(first, last + 1);
}

/** A straight stroke of full height counts most. */
function alignment(word: readonly Stroke[], line: Bounds): number {
  const [height, slack] = [heightOf(line), slackOf(line)];
  return word.reduce(
    (sum, { left, right, top }) =>
      sum + (right - left <= height / 8 + 0.5 ? 1 : 0.5) * (top <= line.top + slack ? 1 : 0.7),
    0,
  );
}

/** The length of the strokes within the line, less that of those within a letter of it, in heights of a letter. */
function tidiness(strokes: readonly Stroke[], line: Bounds, contrast: number): number {
  const [height, slack] = [heightOf(line), slackOf(line)];
  const rowsWithin = ({ top, bottom }: Stroke, reach: number): number =>
    Math.max(0, Math.min(bottom, line.bottom + reach) - Math.max(top, line.top - reach) + 1);
  let length = 0;
  for (const stroke of strokes) {
    const weight = Math.min(1, Math.abs(stroke.step) / contrast);
    if (weight < 1 / ALIKE || stroke.right < line.left - height || stroke.left > line.right + height) continue;
    const inside = rowsWithin(stroke, slack);
    const outside = rowsWithin(stroke, height) - inside;
    length += weight * (outside === 0 ? inside : -outside);
  }
  return length / height;
}

/** A line, with those of the strokes on its level that could be more of it. */
function reachAmong(strokes: readonly Stroke[], line: Bounds, faintest: number): Bounds {
  const [{ left, right, top, bottom }, height, slack] = [line, heightOf(line), slackOf(line)];
  const level = strokes.filter((stroke) => {
    const isFlush = Math.abs(stroke.bottom - bottom) <= slack || Math.abs(stroke.top - top) <= slack;
    const fits = stroke.top >= top - 0.5 * height && stroke.bottom <= bottom + 0.4 * height;
    const isBeyond = stroke.left < left || stroke.left > right;
    return isBeyond && isFlush && fits && Math.abs(stroke.step) >= faintest && heightOf(stroke) >= 0.35 * height;
  });
  const run = runAround([line, ...level], line, FIELD_GAP * height);
  return { left: run[0]!.left, right: Math.max(right, run.at(-1)!.right), top, bottom };
}

/** How far a line goes in one frame. Its end may have changed since another, or been lost there over something bright. */
export function reachIn({ width, height, steps }: Edges, line: Line): Bounds {
  const from = Math.max(0, line.top - heightOf(line));
  const to = Math.min(height, line.bottom + heightOf(line));
  const band = { width, height: to - from, steps: steps.subarray(from * width, to * width) };
  const strokes = traceStrokes(band, line.contrast / 2).map((stroke) => ({
    ...stroke,
    top: stroke.top + from,
    bottom: stroke.bottom + from,
  }));
  return reachAmong(strokes, line, 0);
}

/** The faintest step that counts as an edge, and the share of a line's contrast that what continues it must have. */
export interface Sensitivity {
  faintest: number;
  fading: number;
}

/** Each stroke is tried as the side of a tall letter, so one line of text gives many that overlap. */
export function findLines(edges: Edges, { faintest, fading }: Sensitivity): Line[] {
  const [shortest, tallest] = [Math.max(5, Math.round(edges.height / 180)), Math.max(40, edges.height / 5)];
  const strokes = traceStrokes(edges, faintest);
  const byBottom = groupBy(strokes, ({ bottom }) => bottom);
  const endingIn = (from: number, to: number, keep: (stroke: Stroke) => boolean): Stroke[] => {
    const found: Stroke[] = [];
    for (let y = Math.ceil(from); y <= to; y++)
      for (const stroke of byBottom.get(y) ?? []) if (keep(stroke)) found.push(stroke);
    return found;
  };
  const lines = new Map<string, Line>();
  for (const seed of strokes) {
    const [{ top, bottom }, height, slack] = [seed, heightOf(seed), slackOf(seed)];
    if (height < shortest || height > tallest) continue;
    const standing = endingIn(bottom - slack, bottom + slack, (stroke) => {
      const ratio = Math.abs(stroke.step / seed.step);
      return (
        ratio > 1 / ALIKE &&
        ratio < ALIKE &&
        stroke.top >= top - slack &&
        heightOf(stroke) >= Math.max(shortest, 0.6 * height)
      );
    });
    const word = runAround(standing, seed, WORD_GAP * height);
    const line = { left: word[0]!.left, right: word.at(-1)!.right, top, bottom };
    const key = Object.values(line).join();
    if (word.length < FEWEST_STROKES || line.right - line.left < 1.2 * height || lines.has(key)) continue;
    // A letter has two sides, so a stroke that is taller than all the rest has run on into the tissue.
    if (word.filter((stroke) => stroke.top <= top + slack).length < 2) continue;
    const contrast = word.map(({ step }) => Math.abs(step)).sort((a, b) => a - b)[word.length >> 1]!;
    const near = endingIn(top - height, bottom + 2 * height, () => true);
    const reach = reachAmong(near, line, fading * contrast);
    lines.set(key, { ...line, contrast, reach, score: alignment(word, line) + tidiness(near, line, contrast) });
  }
  return [...lines.values()];
}
