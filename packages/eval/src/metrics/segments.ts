// Scores of a timeline's segments, as MS-TCN (Abu Farha and Gall, 2019) gives them. Frames count by their time here.
import { groupBy } from "@surgkit/base/internal";
import { within } from "@surgkit/timeline/format/internal";
import type { PhaseSpan, Timeline } from "./timeline.js";

/** The shares of their union that a predicted and a true segment must have in common, in percent. */
export const OVERLAPS = [10, 25, 50] as const;

/** The edit distance takes a step for each pair of a predicted and a true segment. */
const MOST_PAIRS = 1e9;
const ROUNDING = 1e-6;

export interface SegmentCounts {
  predicted: number;
  true: number;
  /** How many true segments were found, at each of `OVERLAPS`. */
  found: number[];
  /** 100 less the edit distance between the two orders of phases, as a share of the longer. */
  edit: number | null;
}

/** The runs of each side, on a clock from which unlabelled time has been cut. */
function runsOf({ reference, prediction }: Timeline): PhaseSpan[][] {
  const labelled = reference.toSorted((a, b) => a.from - b.from);
  return [labelled, prediction].map((side) => {
    const runs: PhaseSpan[] = [];
    let [at, cut] = [0, labelled[0]?.from ?? 0];
    for (const { span, phase } of within(
      side.map(({ phase, from, to }) => ({ span: { from, to }, phase })),
      labelled,
    )) {
      for (; at + 1 < labelled.length && labelled[at + 1]!.from <= span.from; at++)
        cut += Math.max(0, labelled[at + 1]!.from - labelled[at]!.to);
      const last = runs.at(-1);
      if (last?.phase === phase && span.from - cut <= last.to + ROUNDING) last.to = span.to - cut;
      else runs.push({ from: span.from - cut, to: span.to - cut, phase });
    }
    return runs;
  });
}

function editDistance(a: readonly PhaseSpan[], b: readonly PhaseSpan[]): number {
  const row = Uint32Array.from({ length: b.length + 1 }, (_, j) => j);
  for (const { phase } of a) {
    let diagonal = row[0]!++;
    for (let j = 1; j <= b.length; j++) {
      const replaced = diagonal + +(phase !== b[j - 1]!.phase);
      diagonal = row[j]!;
      row[j] = Math.min(replaced, diagonal + 1, row[j - 1]! + 1);
    }
  }
  return row[b.length]!;
}

/** Each predicted segment claims the true one of its phase that it fits best. This is the best claim on each. */
function bestClaims(truth: readonly PhaseSpan[], said: readonly PhaseSpan[]): number[] {
  const claims = truth.map(() => 0);
  let first = 0;
  for (const { from, to } of said) {
    while (first < truth.length && truth[first]!.to <= from) first++;
    let [best, fit] = [first, 0];
    for (let i = first; i < truth.length && truth[i]!.from < to; i++) {
      const other = truth[i]!;
      const share =
        (Math.min(to, other.to) - Math.max(from, other.from)) / (Math.max(to, other.to) - Math.min(from, other.from));
      if (share > fit) [best, fit] = [i, share];
    }
    if (fit > 0) claims[best] = Math.max(claims[best]!, fit);
  }
  return claims;
}

export function countSegments(timeline: Timeline): SegmentCounts {
  const [truth, said] = runsOf(timeline) as [PhaseSpan[], PhaseSpan[]];
  const byPhase = groupBy(said, ({ phase }) => phase);
  const claims = [...groupBy(truth, ({ phase }) => phase)].flatMap(([phase, own]) =>
    bestClaims(own, byPhase.get(phase) ?? []),
  );
  const longer = Math.max(truth.length, said.length);
  return {
    predicted: said.length,
    true: truth.length,
    found: OVERLAPS.map((overlap) => claims.filter((share) => share >= overlap / 100 - 1e-9).length),
    edit: truth.length * said.length > MOST_PAIRS ? null : 100 * (1 - editDistance(said, truth) / longer),
  };
}
