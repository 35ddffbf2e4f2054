// What labelled operations say about the order and lengths of phases.
import { sum } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { z } from "zod";

const share = z.number().min(0).max(1);

export const orderSchema = z.array(
  z.object({
    /** Its mean length. */
    seconds: z.number().positive(),
    /** It is passed in this many stages of exponential length. More make its length more regular. */
    stages: z.int().min(1).max(16),
    /** The chance that an operation starts with it. */
    first: share,
    /** The chance that each phase follows it. What these leave of 1 is the chance that the operation ends. */
    next: z.array(share),
  }),
);
/** A semi-Markov chain, with an entry for each phase. Any phase may follow any other, so phases may repeat or be absent. */
export type PhaseOrder = z.infer<typeof orderSchema>;

/** One operation's labels, in order, with the time that it takes. */
export interface PhaseSequence {
  extent: Span;
  spans: Iterable<{ span: Span; phase: number }>;
}

/** Labels that are further apart than this may have a whole phase between them. */
const LONGEST_GAP = 600;
/** Labels that reach this near to an end of an operation, as a share of it, say how it starts or ends. */
const NEAR_END = 0.05;
/** Added to the count of each transition. */
const UNSEEN = 0.05;
const MOST_STAGES = 3;

interface Run extends Span {
  phase: number;
}

/** Joins labels into runs. A change of phase in a gap is put at its middle. */
function runsOf({ spans }: PhaseSequence): Run[] {
  const runs: Run[] = [];
  for (const { span, phase } of spans) {
    const last = runs.at(-1);
    if (!last || span.from - last.to > LONGEST_GAP) runs.push({ ...span, phase });
    else if (last.phase === phase) last.to = span.to;
    else runs.push({ from: (last.to = (last.to + span.from) / 2), to: span.to, phase });
  }
  return runs;
}

export function countOrder(sequences: readonly PhaseSequence[], phases: number): PhaseOrder {
  const counts = Array.from({ length: phases }, (_, phase) => ({
    lengths: [] as number[],
    first: UNSEEN,
    last: UNSEEN,
    next: Array.from({ length: phases }, (_, other): number => (other === phase ? 0 : UNSEEN)),
  }));
  for (const sequence of sequences) {
    const [runs, { from: start, to: end }] = [runsOf(sequence), sequence.extent];
    const margin = NEAR_END * (end - start);
    for (const [i, { from, to, phase }] of runs.entries()) {
      const [own, next] = [counts[phase]!, runs[i + 1]];
      own.lengths.push(to - from);
      if (i === 0 && from <= start + margin) own.first++;
      if (!next && to >= end - margin) own.last++;
      if (next?.from === to) own.next[next.phase]!++;
    }
  }
  const all = counts.flatMap(({ lengths }) => lengths);
  const [usual, starts] = [sum(all) / all.length || 1, sum(counts.map(({ first }) => first))];
  return counts.map(({ lengths, first, last, next }) => {
    const seconds = sum(lengths) / lengths.length || usual;
    // One more length, as irregular as can be, keeps a few alike from making the phase rigid.
    const variance = (sum(lengths.map((length) => (length - seconds) ** 2)) + seconds ** 2) / (lengths.length || 1);
    return {
      seconds,
      stages: Math.min(MOST_STAGES, Math.max(1, Math.round(seconds ** 2 / variance))),
      first: first / starts,
      next: next.map((count) => count / (sum(next) + last)),
    };
  });
}
