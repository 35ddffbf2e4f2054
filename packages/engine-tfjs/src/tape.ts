// First-order gradients. TensorFlow.js's own tape cannot be re-entered, and its custom gradients have one output.
import { invalidArgument } from "@surgkit/base/internal";
import type { Autograd } from "@surgkit/core/experimental";
import { filled, inArena, keepingOnly, TYPE_CODES, type Value } from "./value.js";

type Gradients = (Value | undefined)[];

/** One recorded operation. It lives while a handle or a later step refers to it. */
interface Step {
  /** Later steps have greater numbers. */
  readonly order: number;
  /** Undefined for an input that is not tracked. */
  readonly inputs: readonly (Origin | undefined)[];
  /** Runs in an arena. A leaf has none, and neither has a step that gradients have already passed. */
  rule: ((upstream: Gradients, wanted: readonly boolean[]) => Gradients) | undefined;
  saved: Value[];
  references: number;
}

interface Origin {
  readonly step: Step;
  readonly output: number;
}

/** What `core` holds for a tensor. It is tracked when it has an origin. */
export interface Handle {
  readonly value: Value;
  readonly origin?: Origin;
}

/** An operation's result, with what differentiates it. */
export interface Differentiated {
  value: Value;
  /** For each input, the values that its gradient reads. They stay alive only if that input is tracked. */
  reads?: readonly (readonly Value[])[];
  /** For each input, a function that gives its gradient. Only those that are wanted are called. */
  gradients: (upstream: Value) => (() => Value)[];
}

let stepsRecorded = 0;

function record(inputs: readonly Handle[], rule: Step["rule"], saved: readonly Value[] = []): Step {
  for (const { origin } of inputs) if (origin) origin.step.references++;
  return {
    order: stepsRecorded++,
    inputs: inputs.map(({ origin }) => origin),
    rule,
    saved: saved.map((value) => value.retain()),
    references: 0,
  };
}

function forget(step: Step): void {
  for (const value of step.saved.splice(0)) value.release();
  step.rule = undefined;
}

/** Takes a reference of its own on the value and on its history. */
export function hold(handle: Handle): Handle {
  handle.value.retain();
  if (handle.origin) handle.origin.step.references++;
  return handle;
}

export function release({ value, origin }: Handle): void {
  value.release();
  // A list rather than recursion, because a history can be deeper than the stack.
  const pending = origin ? [origin.step] : [];
  for (const step of pending) {
    if (--step.references > 0) continue;
    forget(step);
    for (const input of step.inputs) if (input) pending.push(input.step);
  }
}

/** The result of `compute`, through which no gradient flows. */
export function untracked(compute: () => Value): Handle {
  return inArena(() => hold({ value: compute() }));
}

/** Runs an operation on the values of `inputs`, and records it if any of them is tracked. */
export function apply(inputs: readonly Handle[], operation: (...values: Value[]) => Differentiated): Handle {
  return inArena(() => {
    const { value, reads = [], gradients } = operation(...inputs.map((input) => input.value));
    if (!inputs.some(({ origin }) => origin)) return hold({ value });
    const rule: Step["rule"] = ([upstream], wanted) =>
      gradients(upstream!).map((gradient, i) => (wanted[i] ? gradient() : undefined));
    const saved = reads.filter((_, i) => inputs[i]?.origin).flat();
    return hold({ value, origin: { step: record(inputs, rule, saved), output: 0 } });
  });
}

/** The steps on a path from one of `leaves` to `last`, earliest first. No other step is run or disturbed. */
function stepsBetween(leaves: ReadonlySet<Step | undefined>, last: Step): Set<Step> {
  const reached = new Set([last]);
  for (const step of reached) for (const input of step.inputs) if (input) reached.add(input.step);
  const between = new Set<Step>();
  for (const step of [...reached].sort((a, b) => a.order - b.order)) {
    if (leaves.has(step) || step.inputs.some((input) => input && between.has(input.step))) between.add(step);
  }
  return between;
}

/** All its state is local, so a custom rule may record further steps and call it again, as checkpointing does. */
function backward(scalar: Handle, leaves: readonly Handle[]): (Handle | undefined)[] {
  const leafSteps = new Set(leaves.map(({ origin }) => origin?.step));
  const steps = stepsBetween(leafSteps, scalar.origin!.step);
  const sums = new Map<Step, Gradients>();
  const accumulate = ({ step, output }: Origin, gradient: Value): void => {
    const sum = sums.get(step) ?? [];
    const earlier = sum[output];
    sum[output] = (earlier?.add(gradient) ?? gradient).retain();
    sums.set(step, sum);
    earlier?.release();
  };
  const discard = (step: Step): void => {
    for (const sum of sums.get(step) ?? []) sum?.release();
    sums.delete(step);
  };
  try {
    inArena(() => accumulate(scalar.origin!, filled(scalar.value.shape, 1)));
    for (const step of [...steps].reverse()) {
      const upstream = sums.get(step);
      if (!upstream || leafSteps.has(step)) continue;
      const { rule, inputs } = step;
      if (!rule) throw invalidArgument("Gradients can pass through an operation only once. Compute it again.");
      const wanted = inputs.map((input) => input !== undefined && steps.has(input.step));
      inArena(() => {
        rule(upstream, wanted).forEach((gradient, i) => {
          if (gradient && wanted[i]) accumulate(inputs[i]!, gradient);
        });
      });
      discard(step);
      forget(step);
    }
    return leaves.map(({ origin }) => {
      const value = origin && sums.get(origin.step)?.[origin.output];
      return value && hold({ value });
    });
  } finally {
    for (const step of sums.keys()) discard(step);
  }
}

export const autograd: Autograd<Handle> = {
  track: ({ value }) => hold({ value, origin: { step: record([], undefined), output: 0 } }),
  isTracked: ({ origin }) => origin !== undefined,
  detach: ({ value }) => hold({ value }),
  backward,
  // Steps go with the last handle on them, so nothing is left to clear.
  reset: () => undefined,

  attach(inputs, outputs, rule) {
    const differentiable = outputs.map(({ value }) => value.type !== TYPE_CODES.int32);
    if (!differentiable.includes(true)) return outputs.map(hold);
    const step = record(inputs, (upstream) => {
      const given = outputs.map(({ value }, i) => ({ value: upstream[i] ?? filled(value.shape, 0, value.type) }));
      return rule(given).map((gradient) => gradient && passToArena(gradient));
    });
    return outputs.map(({ value }, output) =>
      hold({ value, origin: differentiable[output] ? { step, output } : undefined }),
    );
  },
};

function passToArena(handle: Handle): Value {
  const value = keepingOnly(() => handle.value);
  release(handle);
  return value;
}
