import { scope } from "@surgkit/core";
import type { Track } from "@surgkit/features";
import { distancesOf, runningMedians, WINDOWS, type Novelty } from "../model/novelty.js";
import { pause, upload, type Compute, type Weights } from "../model/weights.js";
import { withoutSteps } from "../track.js";
import {
  sampleRows,
  standardizationOf,
  standardizedRows,
  type Example,
  type Row,
  type Standardization,
} from "./examples.js";
import { forRawInput } from "./head.js";

const MOST_ROWS = 6000;
/** Factoring the covariance takes the cube of this. Wider features are judged by evenly spaced columns. */
const MOST_COLUMNS = 1024;
/** Smaller groups are pooled, so that a model holds no single frame's vector. */
const LEAST_GROUP = 10;
/** The covariance is half that of independent columns, since a few operations cannot show every way that footage varies. */
const SHRINKAGE = 0.5;
/** A limit is past both: this many times the usual distance of held-out footage, and this many times its furthest. */
const TIMES = { usual: 1.5, furthest: 1.1 };

/** W, such that W · covariance · Wᵀ is the identity: the inverse of its Cholesky factor. */
function whitening(covariance: Float32Array, size: number): Float64Array {
  const [factor, inverse] = [new Float64Array(size * size), new Float64Array(size * size)];
  for (let i = 0; i < size; i++) {
    const row = i * size;
    for (let j = 0; j <= i; j++) {
      let rest = covariance[row + j]!;
      for (let k = 0; k < j; k++) rest -= factor[row + k]! * factor[j * size + k]!;
      factor[row + j] = i === j ? Math.sqrt(rest) : rest / factor[j * size + j]!;
    }
    inverse[row + i] = 1 / factor[row + i]!;
    for (let j = 0; j < i; j++) {
      const share = factor[row + j]! * inverse[row + i]!;
      for (let k = 0; k <= j; k++) inverse[row + k]! -= share * inverse[j * size + k]!;
    }
  }
  return inverse;
}

function pooled(groups: readonly Row[][]): Row[][] {
  const large = groups.filter(({ length }) => length >= LEAST_GROUP);
  const rest = groups.filter(({ length }) => length < LEAST_GROUP).flat();
  return rest.length >= LEAST_GROUP ? [...large, rest] : [[...rest, ...(large[0] ?? [])], ...large.slice(1)];
}

function fitGaussians(byClasses: readonly Row[][], by: Standardization, { engine }: Compute): Weights {
  const [groups, width] = [pooled(byClasses), by.mean.length];
  const size = Math.min(width, MOST_COLUMNS);
  const columns = Array.from({ length: size }, (_, i) => Math.floor((i * width) / size));
  const count = groups.flat().length;
  return scope(() => {
    const [means, scatter] = [new Float32Array(groups.length * size), new Float32Array(size * size)];
    for (const [group, rows] of groups.entries()) {
      scope(() => {
        const x = upload(engine, { data: standardizedRows(rows, by), shape: [rows.length, width] }).take(1, columns);
        const [mean, centred] = [x.mean(0), x.sub(x.mean(0))];
        means.set(mean.toFloat32Array(), group * size);
        const own = centred.transpose().matmul(centred).toFloat32Array();
        for (let i = 0; i < own.length; i++) scatter[i]! += (own[i]! * (1 - SHRINKAGE)) / count;
      });
    }
    for (let i = 0; i < size; i++) scatter[i * size + i]! += SHRINKAGE;
    const [inverse, weight] = [whitening(scatter, size), new Float32Array(size * width)];
    for (let i = 0; i < size; i++)
      for (let j = 0; j <= i; j++) weight[i * width + columns[j]!] = inverse[i * size + j]!;
    const shape = [groups.length, size];
    const whitened = upload(engine, { data: means, shape }).matmul(
      engine.tensor(inverse, [size, size], "float32").transpose(),
    );
    return { ...forRawInput(weight, new Float32Array(size), by), means: { data: whitened.toFloat32Array(), shape } };
  });
}

/** Only labelled steps are known to show the procedure. */
function labelledPart({ track, labelled }: Example): Track {
  const kept = new Set(labelled);
  return withoutSteps(
    track,
    Array.from(track.times, (_, step) => !kept.has(step)),
  );
}

/** The limits are set by how far each fold is from the others. */
export async function fitNovelty(examples: readonly Example[], folds: number, compute: Compute): Promise<Novelty> {
  const by = standardizationOf(sampleRows(examples, MOST_ROWS).flat());
  const heldOut: Float32Array[] = [];
  for (let fold = 0; fold < folds; fold++) {
    compute.onProgress?.({ stage: "Learning what is familiar", done: fold, total: folds });
    await pause(compute);
    const weights = fitGaussians(
      sampleRows(
        examples.filter((own) => own.fold !== fold),
        MOST_ROWS,
      ),
      by,
      compute,
    );
    for (const example of examples.filter((own) => own.fold === fold))
      heldOut.push(await distancesOf(weights, labelledPart(example), compute));
  }
  const all = Float32Array.from(heldOut.flatMap((distances) => [...distances])).sort();
  const quantile = (share: number): number => all[Math.floor(share * all.length)]!;
  const limits = WINDOWS.map((size) => {
    const medians = heldOut.map((distances) => runningMedians(distances, size, false).reduce((a, b) => Math.max(a, b)));
    // A clip is shorter than the window, so its median may be any usual step's.
    return Math.max(TIMES.usual * quantile(0.5), TIMES.furthest * Math.max(quantile(0.9), ...medians), 1e-3);
  });
  return { weights: fitGaussians(sampleRows(examples, MOST_ROWS), by, compute), limits };
}
