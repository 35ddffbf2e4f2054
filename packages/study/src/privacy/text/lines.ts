// Letters stand side by side on one baseline and reach one of two heights. Highlights, vessels and instruments do not.
import { groupBy } from "@surgkit/base/internal";
import type { Edges } from "./edges.js";
import { traceStrokes, type Stroke } from "./strokes.js";

/** Its bounds are inclusive. */
export interface Line {
  left: number;
  right: number;
  top: number;
  bottom: number;
  /** About the number of strokes that line up, less those that do not. */
  score: number;
}

const heightOf = ({ top, bottom }: Pick<Stroke, "top" | "bottom">): number => bottom - top + 1;

/** In heights of a letter: the widest space within a word or two, and between the fields of one line. */
const [WORD_GAP, FIELD_GAP] = [1.6, 3];

/** The strokes that can be reached from `from` without crossing a wider gap. They are in order from the left. */
function runAround(strokes: readonly Stroke[], from: Stroke, gap: number): Stroke[] {
  let [first, last] = [strokes.indexOf(from), strokes.indexOf(from)];
  while (first > 0 && strokes[first]!.left - strokes[first - 1]!.right <= gap) first--;
  while (last + 1 < strokes.length && strokes[last + 1]!.left - strokes[last]!.right <= gap) last++;
  return strokes.slice(first, last + 1);
}

export function findLines(edges: Edges, faintest: number, least: number): Line[] {
  const shortest = Math.max(5, Math.round(edges.height / 150));
  const strokes = traceStrokes(edges, faintest, 3);
  const byBottom = groupBy(strokes, ({ bottom }) => bottom);
  const endingIn = (from: number, to: number, keep: (stroke: Stroke) => boolean): Stroke[] => {
    const found: Stroke[] = [];
    for (let y = Math.ceil(from); y <= to; y++) for (const s of byBottom.get(y) ?? []) if (keep(s)) found.push(s);
    return found.sort((a, b) => a.left - b.left);
  };
  const lines: Line[] = [];
  for (const seed of strokes) {
    const height = heightOf(seed);
    if (height < shortest || height > edges.height / 5) continue;
    const slack = Math.max(1, Math.round(height / 12));
    const isAlike = (stroke: Stroke): boolean =>
      Math.abs(stroke.step) * 3 > Math.abs(seed.step) && Math.abs(stroke.step) < 3 * Math.abs(seed.step);
    const standing = endingIn(
      seed.bottom - slack,
      seed.bottom + slack,
      (s) => isAlike(s) && heightOf(s) >= Math.max(shortest, 0.6 * height) && s.top >= seed.top - slack,
    );
    const word = runAround(standing, seed, WORD_GAP * height);
    if (word.length < Math.max(3, least)) continue;
    const [left, right] = [word[0]!.left, word.at(-1)!.right];
    if (right - left < 1.2 * height) continue;
    let score = 0;
    for (const s of word)
      score += (s.right - s.left <= height / 8 + 0.5 ? 1 : 0.5) * (s.top <= seed.top + slack ? 1 : 0.7);
    if (score < least) continue;
    const inBand = (s: Stroke): boolean => s.top >= seed.top - 0.5 * height - 1 && heightOf(s) >= 0.5 * height;
    const whole = runAround(
      endingIn(seed.top + height / 2, seed.bottom + 0.4 * height, inBand),
      seed,
      FIELD_GAP * height,
    );
    lines.push({ left: whole[0]!.left, right: whole.at(-1)!.right, top: seed.top, bottom: seed.bottom, score });
  }
  return lines;
}
