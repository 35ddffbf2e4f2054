import { hostname } from "node:os";
import { SurgkitError } from "@surgkit/base";
import { formatBytes } from "@surgkit/base/internal";
import { BYTES_PER_ELEMENT, type FloatType } from "../dtype.js";
import type { Engine } from "../engine.js";
import { linear } from "../operations.js";
import { scope } from "../scope.js";
import { gather } from "./ranks.js";

/** The process itself, the engine's scratch space, and what allocators hold back. */
const OVERHEAD_BYTES = 600e6;
/** The share of a large product's speed that a whole step reaches, with its norms, attention and copies. */
const EFFICIENCY = 0.6;
const TRIAL_MILLISECONDS = 12;
const LARGEST_TRIAL = 8192;

/** How large a run is, which a model works out from its shapes before any weight is loaded. */
export interface TrainingSize {
  /** How many numbers the weights hold. */
  frozenWeights: number;
  trainedWeights: number;
  /** The most that one batch holds at once. */
  activationBytes: number;
  /** Floating-point operations, over all the steps that are left. */
  flops: number;
}

/** Estimates, not measurements. Once steps have run, progress gives the time left from their measured speed. */
export interface TrainingForecast {
  /** For each rank, as is `availableBytes`. */
  bytes: number;
  availableBytes: number;
  seconds: number;
}

/** The most memory that a run in `dtype` is expected to hold, on any device. */
export function trainingBytes(size: Omit<TrainingSize, "flops">, dtype: FloatType): number {
  const element = BYTES_PER_ELEMENT[dtype];
  // Two moments, the summed gradient and a batch's own; and beside a 16-bit weight, its master copy.
  const perTrained = 4 * 4 + element + (dtype === "float32" ? 0 : element);
  return OVERHEAD_BYTES + size.frozenWeights * element + size.trainedWeights * perTrained + size.activationBytes;
}

/** Times ever larger products, until one takes long enough to trust. */
function flopsPerSecond(engine: Engine): number {
  for (let side = 128; ; side *= 2) {
    const milliseconds = scope(() => {
      const matrix = engine.full([side, side], 0.5);
      const time = (): number => {
        const started = performance.now();
        scope(() => linear(matrix, matrix).slice(0, 0, 1).toFloat32Array());
        return performance.now() - started;
      };
      return Math.min(time(), time());
    });
    if (milliseconds >= TRIAL_MILLISECONDS || side >= LARGEST_TRIAL) return (2000 * side ** 3) / milliseconds;
  }
}

/** Forecasts memory from `size`, and time from a few products on the engine's device. Call it on every rank, before loading weights. */
export function forecastTraining(engine: Engine, size: TrainingSize): TrainingForecast {
  const { availableBytes } = engine.memory();
  const sharing = engine.device === "cpu" ? gather(engine, hostname()).filter((host) => host === hostname()).length : 1;
  const seconds = size.flops / (EFFICIENCY * flopsPerSecond(engine) * engine.ranks);
  return { bytes: trainingBytes(size, engine.dtype), availableBytes: availableBytes / sharing, seconds };
}

export function checkFits({ device, dtype }: Engine, forecast: TrainingForecast, model: string, remedy: string): void {
  if (forecast.bytes <= forecast.availableBytes) return;
  const problem = `Training ${model} in ${dtype} needs about ${formatBytes(forecast.bytes)}`;
  const free = `the ${device} has ${formatBytes(forecast.availableBytes)} free`;
  throw new SurgkitError("OUT_OF_MEMORY", `${problem}, and ${free}. ${remedy}`);
}
