// Labels set beside a track's steps.
import { append, distinct } from "@surgkit/base/internal";
import type { Track } from "@surgkit/features";
import { countBelow } from "@surgkit/video/internal";
import type { Labels, TaskClasses } from "../format/labels.js";
import { truthIn } from "../format/truth.js";
import { spanOf, vectorAt } from "../track.js";

/** One recording, for one task. */
export interface Example {
  track: Track;
  /** The fold in which it is held out. */
  fold: number;
  /** The steps that have labels, in order. */
  labelled: number[];
  /** [steps, classes]: 1 where a class holds. */
  targets: Float32Array;
}

/** Each step's classes, or undefined where it has no label. */
export function labelsByStep(
  track: Track,
  labels: Labels,
  task: string,
  multiLabel: boolean,
): (string[] | undefined)[] {
  const steps = Array.from(track.times, (_, step) => spanOf(track, step));
  const spans = Object.hasOwn(labels, task) ? labels[task]! : [];
  const held = truthIn(steps, spans, multiLabel).map((truth) => truth?.labels);
  // An event that is shorter than a step holds for most of none, and must not become a negative.
  for (const { span, labels: own } of multiLabel ? spans : []) {
    const middle = (span.from + span.to) / 2;
    const step = countBelow(track.times, middle) - 1;
    if (span.to - span.from < track.every && middle <= track.ends[step]!)
      held[step] = distinct([...(held[step] ?? []), ...own]);
  }
  return held;
}

export function exampleOf(
  track: Track,
  labels: readonly (string[] | undefined)[],
  { classes }: TaskClasses,
  fold: number,
): Example {
  const [labelled, targets]: [number[], Float32Array] = [[], new Float32Array(labels.length * classes.length)];
  for (const [step, own] of labels.entries()) {
    if (!own) continue;
    labelled.push(step);
    for (const label of own) targets[step * classes.length + classes.indexOf(label)] = 1;
  }
  return { track, fold, labelled, targets };
}

export const targetsAt = ({ targets, track }: Example, step: number): Float32Array => {
  const classes = targets.length / track.times.length;
  return targets.subarray(step * classes, (step + 1) * classes);
};

/** A labelled step that stands for `weight` steps with the same classes. */
export interface Row {
  example: Example;
  step: number;
  weight: number;
}

/** About `most` labelled steps, by their classes. Neighbouring seconds are alike, so the common classes are thinned evenly. */
export function sampleRows(examples: readonly Example[], most: number): Row[][] {
  const byClasses = new Map<string, Row[]>();
  for (const example of examples)
    for (const step of example.labelled)
      append(byClasses, targetsAt(example, step).join(""), { example, step, weight: 1 });
  const groups = [...byClasses.values()].sort((a, b) => a.length - b.length);
  let left = most;
  return groups.map((rows, i) => {
    const count = Math.max(1, Math.min(rows.length, Math.floor(left / (groups.length - i))));
    const weight = rows.length / count;
    left -= count;
    return Array.from({ length: count }, (_, place) => ({ ...rows[Math.floor((place + 0.5) * weight)]!, weight }));
  });
}

/** `(x - mean) * scale` has a mean of 0 and a variance of 1 in each column. */
export interface Standardization {
  mean: Float32Array;
  scale: Float32Array;
}

export function standardizationOf(rows: readonly Row[]): Standardization {
  const { width } = rows[0]!.example.track;
  const [sums, squares] = [new Float64Array(width), new Float64Array(width)];
  let total = 0;
  for (const { example, step, weight } of rows) {
    const vector = vectorAt(example.track, step);
    total += weight;
    for (let i = 0; i < width; i++) {
      sums[i]! += weight * vector[i]!;
      squares[i]! += weight * vector[i]! ** 2;
    }
  }
  const variances = squares.map((square, i) => Math.max(0, square / total - (sums[i]! / total) ** 2));
  // A column that hardly varies is not blown up to the size of the others.
  const least = 1e-6 * variances.toSorted()[Math.floor(0.75 * width)]! || 1e-6;
  return {
    mean: Float32Array.from(sums, (sum) => sum / total),
    scale: Float32Array.from(variances, (variance) => 1 / Math.sqrt(Math.max(variance, least))),
  };
}

/** [rows, width]. */
export function standardizedRows(rows: readonly Row[], { mean, scale }: Standardization): Float32Array {
  const width = mean.length;
  const matrix = new Float32Array(rows.length * width);
  for (const [row, { example, step }] of rows.entries()) {
    const vector = vectorAt(example.track, step);
    for (let i = 0; i < width; i++) matrix[row * width + i] = (vector[i]! - mean[i]!) * scale[i]!;
  }
  return matrix;
}
