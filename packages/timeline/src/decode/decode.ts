// The forward-backward algorithm, on a chain that moves with the clock, so that steps may be uneven and leave gaps.
import type { PhaseOrder } from "./order.js";

/** The share of a stage's exits that leave the phase early, so that a phase of any length is possible. */
const EARLY = 0.05;
/** The chance that a recording starts or ends anywhere in the operation. */
const ANYWHERE = 0.1;
/** The chain has forgotten where it was long before this many moves. */
const MOST_MOVES = 3600;

/** A state is one stage of one phase. */
class Chain {
  readonly phaseOf: Int32Array;
  readonly start: Float64Array;
  readonly end: Float64Array;
  readonly #firstOf: Int32Array;
  /** For each state, how often a second it moves to the next stage, and leaves the phase. */
  readonly #onward: Float64Array;
  readonly #leaving: Float64Array;
  /** [phases, phases]. The chance of ending is left out: footage that goes on shows that the operation has not ended. */
  readonly #next: Float64Array;
  readonly #continuing: Float64Array;
  readonly #byPhase: Float64Array;
  /** The longest move, in seconds, in which no state loses more than it has. */
  readonly #longest: number;

  constructor(order: PhaseOrder, isExcerpt: boolean) {
    const states = order.flatMap(({ stages }, phase) =>
      Array.from({ length: stages }, (_, stage) => ({ phase, stage })),
    );
    const each = (of: (own: PhaseOrder[number], stage: number, phase: number) => number): Float64Array =>
      Float64Array.from(states, ({ phase, stage }) => of(order[phase]!, stage, phase));
    const leaves = (stages: number, stage: number): number => (stage === stages - 1 ? 1 : EARLY);
    const rate = ({ stages, seconds }: PhaseOrder[number]): number => Math.min(stages / seconds, 1);
    const anywhere = isExcerpt ? 1 : ANYWHERE;
    this.phaseOf = Int32Array.from(states, ({ phase }) => phase);
    this.#firstOf = Int32Array.from(order, (_, phase) => this.phaseOf.indexOf(phase));
    this.#onward = each((own, stage) => rate(own) * (1 - leaves(own.stages, stage)));
    this.#leaving = each((own, stage) => rate(own) * leaves(own.stages, stage));
    this.#next = Float64Array.from(order.flatMap(({ next }) => next));
    this.#continuing = Float64Array.from(order, ({ next }) => next.reduce((sum, chance) => sum + chance, 0));
    this.#byPhase = new Float64Array(order.length);
    this.#longest = 0.5 / Math.max(...order.map(rate));
    this.start = each(({ first, stages }, stage) => {
      return (stage === 0 ? (1 - anywhere) * first : 0) + anywhere / order.length / stages;
    });
    this.end = each((_, __, phase) => (1 - anywhere) * (1 - this.#continuing[phase]!) + anywhere / order.length);
  }

  /** Moves `chances` over `seconds`, in place: a belief forward in time, or a likelihood back. */
  move(chances: Float64Array, seconds: number, direction: "forward" | "back"): void {
    // A move enters at most one new stage, so a gap is crossed a second at a time.
    const longest = Math.min(1.001, this.#longest);
    const moves = Math.ceil(seconds / longest);
    for (let i = Math.min(moves, MOST_MOVES); i > 0; i--) {
      if (direction === "forward") this.#forward(chances, seconds / moves);
      else this.#back(chances, seconds / moves);
    }
  }

  #forward(belief: Float64Array, seconds: number): void {
    const left = this.#byPhase.fill(0);
    const phases = left.length;
    for (let state = belief.length - 1; state >= 0; state--) {
      const phase = this.phaseOf[state]!;
      const leaving = belief[state]! * this.#leaving[state]! * seconds;
      const onward = belief[state]! * this.#onward[state]! * seconds;
      left[phase]! += leaving;
      belief[state]! -= leaving * this.#continuing[phase]! + onward;
      if (onward > 0) belief[state + 1]! += onward;
    }
    for (let to = 0; to < phases; to++) {
      let entering = 0;
      for (let from = 0; from < phases; from++) entering += left[from]! * this.#next[from * phases + to]!;
      belief[this.#firstOf[to]!]! += entering;
    }
  }

  #back(likelihood: Float64Array, seconds: number): void {
    const after = this.#byPhase.fill(0);
    const phases = after.length;
    for (let from = 0; from < phases; from++) {
      for (let to = 0; to < phases; to++)
        after[from]! += this.#next[from * phases + to]! * likelihood[this.#firstOf[to]!]!;
    }
    for (let state = 0; state < likelihood.length; state++) {
      const phase = this.phaseOf[state]!;
      const own = likelihood[state]!;
      const onward = this.#onward[state]! > 0 ? this.#onward[state]! * (likelihood[state + 1]! - own) : 0;
      likelihood[state]! +=
        seconds * (onward + this.#leaving[state]! * (after[phase]! - own * this.#continuing[phase]!));
    }
  }
}

/** Multiplies each state's chance by its phase's in `evidence`, and scales them to add up to 1. */
function weigh(chances: Float64Array, phaseOf: Int32Array, evidence: Float64Array, offset: number): void {
  let total = 0;
  for (let state = 0; state < chances.length; state++) total += chances[state]! *= evidence[offset + phaseOf[state]!]!;
  for (let state = 0; state < chances.length; state++) chances[state]! /= total;
}

/** A recording under a third as long as a usual operation may have been cut from anywhere in one. */
function isExcerpt(order: PhaseOrder, times: ArrayLike<number>): boolean {
  const length = times[times.length - 1]! - times[0]!;
  return length < order.reduce((sum, { seconds }) => sum + seconds, 0) / 3;
}

/**
 * Each phase's probability at each of `times`, as [steps, phases]. `evidence` has that shape, and holds likelihoods above
 * 0. If `causal`, a step is decided by those up to it alone.
 */
export function decode(
  order: PhaseOrder,
  times: ArrayLike<number>,
  evidence: Float64Array,
  causal: boolean,
): Float32Array {
  const [steps, phases] = [times.length, order.length];
  const chain = new Chain(order, !causal && isExcerpt(order, times));
  const { phaseOf } = chain;
  const states = phaseOf.length;
  const [belief, beliefs] = [chain.start.slice(), new Float64Array(steps * states)];
  for (let step = 0; step < steps; step++) {
    if (step > 0) chain.move(belief, times[step]! - times[step - 1]!, "forward");
    weigh(belief, phaseOf, evidence, step * phases);
    beliefs.set(belief, step * states);
  }
  const likelihood = causal ? new Float64Array(states).fill(1) : chain.end.slice();
  const probabilities = new Float32Array(steps * phases);
  for (let step = steps - 1; step >= 0; step--) {
    let total = 0;
    for (let state = 0; state < states; state++) total += beliefs[step * states + state]! *= likelihood[state]!;
    for (let state = 0; state < states; state++)
      probabilities[step * phases + phaseOf[state]!]! += beliefs[step * states + state]! / total;
    if (causal || step === 0) continue;
    weigh(likelihood, phaseOf, evidence, step * phases);
    chain.move(likelihood, times[step]! - times[step - 1]!, "back");
  }
  return probabilities;
}

/** The likeliest class of one step, in probabilities of [steps, classes]. */
export function likeliest(probabilities: ArrayLike<number>, step: number, classes: number): number {
  let best = 0;
  for (let i = 1; i < classes; i++)
    if (probabilities[step * classes + i]! > probabilities[step * classes + best]!) best = i;
  return best;
}
