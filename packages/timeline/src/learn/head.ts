// A linear head for each second: logistic regression, fitted for every fold at once.
import { linear, scope, type Tensor } from "@surgkit/core";
import type { TaskClasses } from "../format/labels.js";
import { probabilitiesOf } from "../model/network.js";
import { pause, upload, type Compute, type Weights } from "../model/weights.js";
import { standardizedRows, targetsAt, type Row, type Standardization } from "./examples.js";
import { minimize, type Objective } from "./lbfgs.js";

/** The loss is the mean cross-entropy, plus half of this times the weights' squared norm. The strongest comes first. */
export const PENALTIES = [1, 0.1, 0.01, 0.001];
/** Keeps the bias of a class finite in a fold that has none of it. */
const BIAS_PENALTY = 1e-5;
const TINY = 1e-30;

/** A layer that takes standardized vectors, as one that takes them as they are. */
export function forRawInput(weight: ArrayLike<number>, bias: ArrayLike<number>, by: Standardization): Weights {
  const width = by.mean.length;
  const data = Float32Array.from(weight, (value, i) => value * by.scale[i % width]!);
  const shifted = Float32Array.from(bias, (value, output) =>
    by.mean.reduce((rest, mean, i) => rest - mean * data[output * width + i]!, value),
  );
  return {
    "input.weight": { data, shape: [bias.length, width] },
    "input.bias": { data: shifted, shape: [bias.length] },
  };
}

function negativeLogLikelihood(logits: Tensor, probabilities: Tensor, targets: Tensor, multiLabel: boolean): Tensor {
  const present = targets.mul(probabilities.add(TINY).log());
  return (multiLabel ? present.sub(targets.sub(1).mul(logits.neg().sigmoid().add(TINY).log())) : present).neg();
}

/**
 * For each of `PENALTIES` in turn, a head without each of the `folds`, and last one with all rows. They share one matrix
 * product, and each penalty starts from the solution of the one before.
 */
export async function* fitHeads(
  rows: readonly Row[],
  standardization: Standardization,
  { classes, multiLabel, folds }: TaskClasses & { folds: number },
  compute: Compute,
): AsyncGenerator<Weights[], void> {
  const [{ engine }, width, heads] = [compute, standardization.mean.length, folds + 1];
  const outputs = heads * classes.length;
  const shares = new Float32Array(rows.length * heads);
  for (let head = 0; head < heads; head++) {
    const weights = rows.map(({ example, weight }) => (example.fold === head ? 0 : weight));
    const total = weights.reduce((sum, weight) => sum + weight, 0) || 1;
    weights.forEach((weight, row) => (shares[row * heads + head] = weight / total));
  }
  const truth = new Float32Array(rows.length * classes.length);
  rows.forEach(({ example, step }, row) => truth.set(targetsAt(example, step), row * classes.length));
  using x = upload(engine, { data: standardizedRows(rows, standardization), shape: [rows.length, width] });
  using targets = upload(engine, { data: truth, shape: [rows.length, 1, classes.length] });
  using share = upload(engine, { data: shares, shape: [rows.length, heads, 1] });

  // A point holds the weights, [outputs, width], and then the biases.
  const objective =
    (penalty: number): Objective =>
    async (point) => {
      await pause(compute);
      const gradient = new Float64Array(point.length);
      let value = scope(() => {
        const weight = engine.tensor(point.subarray(0, -outputs), [outputs, width], "float32");
        const bias = engine.tensor(point.subarray(-outputs), [outputs], "float32");
        const logits = linear(x, weight, { bias }).reshape([rows.length, heads, classes.length]);
        const probabilities = probabilitiesOf(logits, multiLabel);
        const errors = probabilities.sub(targets).mul(share).reshape([rows.length, outputs]);
        gradient.set(errors.transpose().matmul(x).toFloat32Array());
        gradient.set(errors.sum(0).toFloat32Array(), outputs * width);
        return negativeLogLikelihood(logits, probabilities, targets, multiLabel).mul(share).sum().item();
      });
      for (let i = 0; i < point.length; i++) {
        const pull = (i < outputs * width ? penalty : BIAS_PENALTY) * point[i]!;
        gradient[i]! += pull;
        value += (pull * point[i]!) / 2;
      }
      return { value, gradient };
    };

  let point: Float64Array = new Float64Array(outputs * (width + 1));
  for (const penalty of PENALTIES) {
    point = await minimize(objective(penalty), point);
    const part = (start: number, head: number, size: number): Float64Array =>
      point.subarray(start + head * size, start + (head + 1) * size);
    yield Array.from({ length: heads }, (_, head) =>
      forRawInput(part(0, head, classes.length * width), part(outputs * width, head, classes.length), standardization),
    );
  }
}
