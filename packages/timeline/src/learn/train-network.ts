import { randomUniform, shuffled } from "@surgkit/base/internal";
import { ParameterSet, scope, valueAndGrad, type Tensor } from "@surgkit/core";
import { AdamW } from "@surgkit/core/internal";
import type { Features } from "@surgkit/features";
import type { TaskClasses } from "../format/labels.js";
import { CHANNELS, logitsOf, probabilitiesOf, shapesOf, type NetworkShape } from "../model/network.js";
import { download, pause, upload, type Compute, type Weights } from "../model/weights.js";
import type { Example, Standardization } from "./examples.js";
import { forRawInput } from "./head.js";

const EPOCHS = 20;
/** A few operations get more epochs, and a great many fewer. */
const UPDATES = { least: 100, most: 1600 };
const LEARNING_RATE = 6e-3;
const WEIGHT_DECAY = 0.01;
const DROPOUT = 0.3;
/** Features at least this wide are redundant, and have some of their columns dropped in each update. */
const WIDE = 64;
/** The most steps in one update. */
const CROP = 4096;
/** Each update plays its operation up to this many times faster or slower. */
const PACE = 1.5;

export interface NetworkJob extends NetworkShape, TaskClasses {
  standardization: Standardization;
  seed: number;
}

const cropsOf = (examples: readonly Example[]): Example[] =>
  examples.flatMap((example) => Array<Example>(Math.ceil(example.labelled.length / CROP)).fill(example));

export const updatesFor = (examples: readonly Example[]): number =>
  Math.min(UPDATES.most, Math.max(UPDATES.least, EPOCHS * cropsOf(examples).length));

const dropoutMask = (seed: number, step: number, count: number): Float32Array =>
  Float32Array.from(randomUniform({ seed, purpose: "dropout", step }, count), (draw) =>
    draw < DROPOUT ? 0 : 1 / (1 - DROPOUT),
  );

/** Steps around a labelled one, played faster or slower, since surgeons differ in pace. The draws are from 0 to 1. */
function cropOf({ track, labelled }: Example, place: number, pace: number): { steps: number[]; shares: Float32Array } {
  const [stride, centre] = [PACE ** (2 * pace - 1), labelled[Math.floor(place * labelled.length)]!];
  const [earlier, later] = [Math.floor(centre / stride), Math.floor((track.times.length - 1 - centre) / stride)];
  const length = Math.min(CROP, earlier + 1 + later);
  const before = Math.min(earlier, Math.max(CROP / 2, length - 1 - later));
  const steps = Array.from({ length }, (_, i) => centre + Math.round((i - before) * stride));
  const isLabelled = new Set(labelled);
  const count = steps.filter((step) => isLabelled.has(step)).length;
  return { steps, shares: Float32Array.from(steps, (step) => (isLabelled.has(step) ? 1 / count : 0)) };
}

function gather(matrix: Float32Array, columns: number, rows: readonly number[]): Features {
  const data = new Float32Array(rows.length * columns);
  rows.forEach((row, i) => data.set(matrix.subarray(row * columns, (row + 1) * columns), i * columns));
  return { data, shape: [rows.length, columns] };
}

/** As PyTorch starts a convolution: uniform, within one over the root of its inputs. */
function initialized({ standardization, layers, classes, seed }: NetworkJob, { engine }: Compute): ParameterSet {
  const [parameters, shapes] = [new ParameterSet(), shapesOf(standardization.mean.length, layers, classes.length)];
  for (const [name, shape] of Object.entries(shapes)) {
    const bound = shapes[name.replace(/bias$/, "weight")]![1]! ** -0.5;
    const draws = randomUniform({ seed, purpose: name }, shape[0]! * (shape[1] ?? 1));
    using values = upload(engine, { data: Float32Array.from(draws, (draw) => (2 * draw - 1) * bound), shape });
    parameters.declare(name, shape).assign(values);
  }
  return parameters;
}

/** Trains with AdamW on one operation at a time. Unlabelled steps give context, and add nothing to the loss. */
export async function trainNetwork(
  examples: readonly Example[],
  job: NetworkJob,
  compute: Compute,
  onUpdate?: () => void,
): Promise<Weights> {
  const [{ engine }, { standardization, classes, multiLabel, layers, seed }] = [compute, job];
  const [width, crops, updates] = [standardization.mean.length, cropsOf(examples), updatesFor(examples)];
  using parameters = initialized(job, compute);
  const named = new Map(parameters.entries());
  using optimizer = new AdamW(named, {});
  // Each layer's dropout is a random window of one mask, since drawing it anew would take longer than the update.
  const maskRows = 2 * Math.min(CROP, 2 * Math.max(...examples.map(({ track }) => track.times.length)));
  using masks = upload(engine, { data: dropoutMask(seed, 0, maskRows * CHANNELS), shape: [maskRows, CHANNELS] });
  using mean = upload(engine, { data: standardization.mean, shape: [width] });
  // Adam moves every weight about as far, so a wide layer's outputs would move furthest.
  const inputShare = Math.min(1, Math.sqrt(CHANNELS / width));

  for (let update = 0; update < updates; update++) {
    await pause(compute);
    const epoch = shuffled(crops, { seed, purpose: "order", step: Math.floor(update / crops.length) });
    const example = epoch[update % crops.length]!;
    const draws = [...randomUniform({ seed, purpose: "crop", step: update }, layers + 2)];
    const { steps, shares } = cropOf(example, draws.pop()!, draws.pop()!);
    const rowsOf = (data: Float32Array, columns: number): Tensor => upload(engine, gather(data, columns, steps));
    const kept = width < WIDE ? undefined : dropoutMask(seed, update + 1, width);

    const loss = (): Tensor => {
      // Standardizing the input layer's weights costs far less than standardizing its input.
      const scale = standardization.scale.map((value, i) => value * (kept?.[i] ?? 1));
      const scaled = named.get("input.weight")!.value.mul(upload(engine, { data: scale, shape: [width] }));
      const input = {
        "input.weight": scaled,
        "input.bias": named.get("input.bias")!.value.sub(scaled.mul(mean).sum(1)),
      };
      const weight = (name: string): Tensor => (input as Record<string, Tensor>)[name] ?? named.get(name)!.value;
      const logits = logitsOf(rowsOf(example.track.vectors, width), weight, job, (x) => {
        const start = Math.floor((draws.pop()! * maskRows) / 2);
        return x.mul(masks.slice(0, start, start + steps.length));
      });
      // This has the gradient of the cross-entropy, for one class or for several.
      const errors = probabilitiesOf(logits.detach(), multiLabel).sub(rowsOf(example.targets, classes.length));
      return logits.mul(errors.mul(upload(engine, { data: shares, shape: [shares.length, 1] }))).sum();
    };
    const rate = (LEARNING_RATE * (1 + Math.cos((Math.PI * update) / updates))) / 2;
    scope(() => {
      const { gradients } = valueAndGrad(loss, [...named.values()]);
      for (const [i, name] of [...named.keys()].entries())
        optimizer.update(name, gradients[i]!, name === "input.weight" ? inputShare * rate : rate, WEIGHT_DECAY);
    });
    onUpdate?.();
  }
  const weights = Object.fromEntries([...named].map(([name, { value }]) => [name, download(value)]));
  return { ...weights, ...forRawInput(weights["input.weight"]!.data, weights["input.bias"]!.data, standardization) };
}
