// A classifier's classes, and its loss. Axes: B clips, C classes.
import { SurgkitError } from "@surgkit/base";
import { distinct, invalidArgument, some } from "@surgkit/base/internal";
import { concat, scope, type Tensor } from "@surgkit/core";
import type { Classes } from "../checkpoint/source.js";
import type { VideoClip } from "../data/clip.js";

/** JIGSAWS numbers its gestures, several of which are of one hand. */
const SIDED = /left|right|clockwise|(^|\/)G\d+$/i;

/** For a label that is not among `names`. Other programs' checkpoints often only number their classes. */
export const remedyForUnknownLabel = (names: readonly string[]): string =>
  names.every((name) => /^(LABEL_)?\d+$/.test(name))
    ? 'If the model only numbers its classes, name them with "surgkit mae export --classes".'
    : "Check that both are of one task.";

export function checkLabels(clips: readonly VideoClip[], { names, multiLabel }: Classes): void {
  const known = new Set(names);
  for (const { id, labels } of clips) {
    const fault = (problem: string): SurgkitError => new SurgkitError("BAD_DATA", `The clip ${id} ${problem}`);
    if (!labels) throw fault("has no labels. Give labelled clips, such as train.jsonl or test.jsonl.");
    const unknownLabel = labels.find((label) => !known.has(label));
    if (unknownLabel !== undefined) {
      throw fault(
        `is labelled ${unknownLabel}, which is not among the classes (${some(names)}). ${remedyForUnknownLabel(names)}`,
      );
    }
    if (!multiLabel && labels.length !== 1) {
      throw fault(`has ${labels.length} labels, where each must have one. Train with multiLabel to allow that.`);
    }
  }
}

export function classesFor(
  clips: readonly VideoClip[],
  given: readonly string[] | undefined,
  multiLabel: boolean | null,
): Classes {
  const names = distinct(given ?? clips.flatMap(({ labels = [] }) => labels).sort());
  const classes = { names, multiLabel: multiLabel ?? clips.some(({ labels }) => labels?.length !== 1) };
  checkLabels(clips, classes);
  if (names.length >= (classes.multiLabel ? 1 : 2)) return classes;
  throw new SurgkitError(
    "BAD_DATA",
    `The clips have ${names.length > 0 ? `only the class ${names[0]!}` : "no classes"}. A classifier needs labelled clips of at least two.`,
  );
}

export function checkFlippable({ names }: Classes): void {
  const sided = names.filter((name) => SIDED.test(name));
  if (sided.length === 0) return;
  throw invalidArgument(`augmentation.flip: a mirror image may not show the same class (${some(sided)}). Turn it off.`);
}

/**
 * Cross-entropy against soft targets. With one label, a clip's targets are [C]. With several, each class is a choice
 * between absent and present, and they are [C, 2].
 */
export class LabelLoss {
  readonly #weights: number[];

  /** With `balancedOver`, the loss is weighted so that each target's total over those clips is the same. */
  constructor(
    private readonly classes: Classes,
    balancedOver?: readonly VideoClip[],
  ) {
    const counts = this.#hardTargets([]).fill(0);
    for (const { labels } of balancedOver ?? [])
      this.#hardTargets(labels!).forEach((holds, i) => (counts[i]! += holds));
    const choices = classes.multiLabel ? 2 : counts.filter(Boolean).length;
    this.#weights = counts.map((count) => (balancedOver && count > 0 ? balancedOver.length / (choices * count) : 1));
  }

  targetsOf({ labels }: VideoClip, smoothing: number): number[] {
    const { names, multiLabel } = this.classes;
    const hard = this.#hardTargets(labels!);
    // Weighted by the true class, or the share that smoothing gives to a rare class would outweigh a common one.
    const own = (i: number): number => (multiLabel ? i - (i % 2) + hard[i - (i % 2) + 1]! : names.indexOf(labels![0]!));
    const spread = smoothing / (multiLabel ? 2 : names.length);
    return hard.map((holds, i) => this.#weights[own(i)]! * (holds * (1 - smoothing) + spread));
  }

  /** The mean over clips, and over classes where several may hold. logits: [B, C] in float32. */
  of(logits: Tensor, targets: readonly number[][]): Tensor {
    return scope(() => {
      const column = logits.reshape([-1, 1]);
      const choices = this.classes.multiLabel
        ? concat([logits.engine.zeros(column.shape, "float32"), column], 1)
        : logits;
      const wanted = logits.engine.tensor(targets.flat(), choices.shape, "float32");
      return choices.logSoftmax().mul(wanted).sum().div(-choices.shape[0]!);
    });
  }

  #hardTargets(labels: readonly string[]): number[] {
    const holds = this.classes.names.map((name) => Number(labels.includes(name)));
    return this.classes.multiLabel ? holds.flatMap((present) => [1 - present, present]) : holds;
  }
}
