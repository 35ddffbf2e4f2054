import { groupBy, shuffled } from "@surgkit/base/internal";
import type { Context } from "./options.js";
import { piecesOf, type Piece } from "./plan.js";
import type { ClipClass, Recipe, Sample } from "./strategy.js";
import type { Reel } from "./sources.js";
import type { Run } from "./segmenter.js";
import type { Sides } from "./sides.js";

export const reelOf = ({ piece }: Sample): Reel => piece.run.reel;

/** A random order in which operations take turns, so that the first few of any class or source cover the most of them. */
function inTurns(samples: readonly Sample[], seed: number, purpose: string): Sample[] {
  const mixed = shuffled(samples, { seed, purpose });
  const groups = groupBy(
    mixed,
    (sample) => `${reelOf(sample).dataset}\0${sample.classes[0]?.id}\0${reelOf(sample).operation}`,
  );
  const turns = new Map([...groups.values()].flatMap((group) => group.map((sample, turn) => [sample, turn] as const)));
  return mixed.sort((a, b) => turns.get(a)! - turns.get(b)!);
}

function divide(run: Run, seconds: number, { drops }: Context): Piece[] {
  const pieces = piecesOf(run, seconds);
  drops.add(
    run.reel.dataset,
    "too short for a clip",
    pieces.reduce((left, { length }) => left - length, run.length),
  );
  return pieces;
}

/** Every labelled clip that could be cut. A clip with several classes is one sample for each, unless they stay together. */
export function labelledSamples(
  reels: readonly Reel[],
  classes: readonly ClipClass[],
  recipe: Recipe,
  { parts }: Sides,
  context: Context,
): Sample[] {
  const known = new Map(classes.map((entry) => [JSON.stringify([entry.source, entry.task, entry.label]), entry]));
  const classesOf = ({ labelRule, labels }: Run): ClipClass[] =>
    labels
      .map((label) => known.get(JSON.stringify([labelRule!.source, labelRule!.task, label]))!)
      .sort((a, b) => a.id - b.id);
  const runs = reels.flatMap((reel) => reel.runs.filter(({ labelRule }) => labelRule));
  const pairs = runs.flatMap((run) => classesOf(run).map((of) => ({ run, of })));
  const byClass = [...groupBy(pairs, ({ of }) => of)].map(([of, own]) => [of, own.map(({ run }) => run)] as const);
  const secondsOf = recipe.lengths?.(new Map(byClass));

  const samples = runs.flatMap((run) => {
    const part = parts.get(run.reel.operation);
    const rows = recipe.multiLabel ? [classesOf(run)] : classesOf(run).map((of) => [of]);
    // Classes whose clips are equally long share them.
    const byLength = groupBy(rows, ([of]) => (of && secondsOf ? secondsOf(run, of) : run.seconds));
    return [...byLength].flatMap(([seconds, sharing]) => {
      const pieces = divide(run, seconds, context);
      if (part) return pieces.flatMap((piece) => sharing.map((own) => ({ piece, part, classes: own })));
      context.drops.add(run.reel.dataset, "operation is not in the split", pieces.length * sharing.length);
      return [];
    });
  });
  return inTurns(samples, context.seed, "labelled clips");
}

export function pretrainingSamples(reels: readonly Reel[], { heldOut }: Sides, context: Context): Sample[] {
  const samples = reels.flatMap(({ dataset, operation, runs }) => {
    const own = runs.filter(({ labelRule }) => !labelRule);
    if (own.length > 0 && heldOut.has(operation)) {
      context.drops.add(dataset, "kept out of pretraining, for testing");
      return [];
    }
    return own.flatMap((run) => divide(run, run.seconds, context));
  });
  return inTurns(
    samples.map((piece) => ({ piece, part: "train", classes: [] })),
    context.seed,
    "pretraining clips",
  );
}
