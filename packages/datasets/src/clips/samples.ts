import { append, groupBy, shuffled } from "@surgkit/base/internal";
import type { BuildContext } from "./options.js";
import {
  planClips,
  sourceOf,
  type ClipClass,
  type ClipSource,
  type PlannedClip,
  type Sample,
  type Segment,
} from "./plan.js";
import type { Sides } from "./sides.js";

/** A random order in which operations take turns, so that the first few of any class or source cover the most of them. */
function interleave(samples: readonly Sample[], seed: number, purpose: string): Sample[] {
  const mixed = shuffled(samples, { seed, purpose });
  const groups = groupBy(
    mixed,
    (sample) => `${sourceOf(sample).dataset}\0${sample.classes[0]?.id}\0${sourceOf(sample).operation}`,
  );
  const turns = new Map([...groups.values()].flatMap((group) => group.map((sample, turn) => [sample, turn] as const)));
  return mixed.sort((a, b) => turns.get(a)! - turns.get(b)!);
}

function divide(segment: Segment, seconds: number, { drops }: BuildContext): PlannedClip[] {
  const clips = planClips(segment, seconds);
  const leftOver = clips.reduce((left, { length }) => left - length, segment.length);
  drops.add(segment.source.dataset, "too short for a clip", leftOver);
  return clips;
}

/** Every labelled clip that could be cut. A clip with several classes is one sample for each, unless they stay together. */
export function labelledSamples(
  sources: readonly ClipSource[],
  classes: readonly ClipClass[],
  { parts }: Sides,
  context: BuildContext,
): Sample[] {
  const { strategy } = context;
  const known = new Map(classes.map((entry) => [JSON.stringify([entry.source, entry.task, entry.label]), entry]));
  const classesOf = ({ labelRule, labels }: Segment): ClipClass[] =>
    labels
      .map((label) => known.get(JSON.stringify([labelRule!.source, labelRule!.task, label]))!)
      .sort((a, b) => a.id - b.id);
  const segments = sources.flatMap((source) => source.segments.filter(({ labelRule }) => labelRule));
  const byClass = new Map<ClipClass, Segment[]>();
  for (const segment of segments) for (const clipClass of classesOf(segment)) append(byClass, clipClass, segment);
  const secondsOf = strategy.lengths?.(byClass);

  const samples = segments.flatMap((segment) => {
    const part = parts.get(segment.source.operation);
    const rows = strategy.multiLabel ? [classesOf(segment)] : classesOf(segment).map((clipClass) => [clipClass]);
    // Classes whose clips are equally long share them.
    const byLength = groupBy(rows, ([first]) => (first && secondsOf ? secondsOf(segment, first) : segment.seconds));
    return [...byLength].flatMap(([seconds, sharing]) => {
      const clips = divide(segment, seconds, context);
      if (part) return clips.flatMap((clip) => sharing.map((own) => ({ clip, part, classes: own })));
      context.drops.add(segment.source.dataset, "operation is not in the split", clips.length * sharing.length);
      return [];
    });
  });
  return interleave(samples, context.seed, "labelled clips");
}

export function pretrainingSamples(
  sources: readonly ClipSource[],
  { heldOut }: Sides,
  context: BuildContext,
): Sample[] {
  const samples = sources.flatMap(({ dataset, operation, segments }): Sample[] => {
    const own = segments.filter(({ labelRule }) => !labelRule);
    if (own.length > 0 && heldOut.has(operation)) {
      context.drops.add(dataset, "kept out of pretraining, for testing");
      return [];
    }
    const clips = own.flatMap((segment) => divide(segment, segment.seconds, context));
    return clips.map((clip) => ({ clip, part: "train", classes: [] }));
  });
  return interleave(samples, context.seed, "pretraining clips");
}
