// What a model gives the training loop, and what it gets back.
import type { TaskOptions } from "@surgkit/base";
import type { Engine } from "../engine.js";
import type { Parameter } from "../parameter.js";
import type { Tensor } from "../tensor.js";

/** Weights that share a learning rate and a weight decay. */
export interface ParameterGroup {
  name: string;
  /** By the names that checkpoints store them under, which are unique across groups. */
  parameters: readonly (readonly [name: string, parameter: Parameter])[];
  /** The peak of the schedule. */
  learningRate: number;
  /** AdamW's decoupled decay. The default is 0. */
  weightDecay?: number;
}

/** A part of a run with data of its own. Stages share one schedule and one optimizer unless one of them restarts. */
export interface TrainingStage {
  name: string;
  /** How many batches it has. Its last step may have fewer than `accumulation`. */
  batches: number;
  /** How many batches make a step, which follows the mean of their gradients. The default is 1. */
  accumulation?: number;
  /** Peak rates that replace the groups' own, by name. A group at 0 is frozen, and gets no gradient. */
  learningRates?: Record<string, number>;
  /** Begins a new warm-up and cosine, and forgets AdamW's moments. */
  restart?: boolean;
}

/** Which batch is meant. Key every random draw by `step` and `sample`, and a resumed run repeats it. */
export interface BatchPosition {
  /** The stage's place in the list. */
  stage: number;
  /** The batch's place in its stage. */
  batch: number;
  /** How many steps of the whole run come before this one. */
  step: number;
  /** The batch's place in its step. */
  sample: number;
}

export interface OptimizerSettings {
  /** The default is 0.9 and 0.999. */
  betas?: readonly [number, number];
  /** The default is 1e-8. */
  epsilon?: number;
  /** Gradients are scaled down to this norm, taken over all of them. The default is no limit. */
  clipNorm?: number;
  /** The share of the steps over which rates rise from 0, before they fall along a cosine. The default is 0. */
  warmUp?: number;
  /** The share of its peak that the cosine falls to. The default is 0. */
  floor?: number;
}

export interface Validation {
  /** Scores the current weights. It runs at the end of each stage, and every `every` steps. */
  run: (task: TaskOptions) => Promise<Record<string, number>>;
  every?: number;
  /** The score that chooses the best checkpoint. */
  metric: string;
  higherIsBetter?: boolean;
  /** What it is scored on. Any of them that is also trained on is refused, unless `allowSeen` is set. */
  operations: readonly string[];
  allowSeen?: boolean;
}

/** One optimizer step. `loss` and `metrics` are means over its batches, from before the weights moved. */
export interface StepPoint {
  /** From 1. */
  step: number;
  stage: number;
  loss: number;
  metrics: Record<string, number>;
  /** Before clipping. */
  gradientNorm: number;
  /** The share of each group's peak rate. */
  rate: number;
  seconds: number;
  /** The part of `seconds` spent waiting for batches. */
  waited: number;
}

export interface ValidationPoint {
  step: number;
  metrics: Record<string, number>;
}

export interface Curves {
  stages: { name: string; steps: number }[];
  steps: StepPoint[];
  validation: ValidationPoint[];
}

export interface TrainingJob<Batch> extends TaskOptions {
  engine: Engine;
  /** Where checkpoints go. A run that is already there is resumed. */
  folder: string;
  /** Whatever else decides the result, as JSON: the model, the data's digest, the seed. Resuming refuses a change. */
  settings: unknown;
  /**
   * For a folder of version 1, where `settings` were then recorded otherwise: gives them in that form. If they match, the
   * run goes on, and records `settings`.
   */
  settingsInVersion1?: (saved: TrainingRun) => Promise<unknown>;
  groups: readonly ParameterGroup[];
  stages: readonly TrainingStage[];
  optimizer?: OptimizerSettings;
  /** Every operation that the weights will have seen, those of the checkpoint that they start from included. */
  operations: readonly string[];
  /** Slow work that must come before the first step, such as filling a cache. A finished run skips it. */
  prepare?: (task: TaskOptions) => Promise<void>;
  /** Loads a batch, which must depend on `at` alone. If it has `Symbol.dispose`, that is called after its use. */
  batch: (at: BatchPosition, task: TaskOptions) => Promise<Batch> | Batch;
  /** How many batches load ahead of the model, at the same time. The default is 1. */
  prefetch?: number;
  /** One number to minimise, and any others to plot. It runs in a scope. */
  loss: (batch: Batch, at: BatchPosition) => { loss: Tensor; metrics?: Record<string, number> };
  validation?: Validation;
  /** A checkpoint is also saved after each validation, at the end and on an abort. The default is 300 seconds. */
  saveEvery?: { steps?: number; seconds?: number };
  /** Lets a GPU multiply float32 matrices in TensorFloat-32, where the engine has that choice. */
  tf32?: boolean;
  onStep?: (point: StepPoint) => void;
}

/** A run as of its latest checkpoint. */
export interface TrainingRun {
  /** How many steps are done. */
  step: number;
  totalSteps: number;
  /** The trained weights in float32, as safetensors files. `best` needs a validation. */
  weights: { latest: string; best?: string };
  best?: { step: number; metric: string; value: number };
  /** The folder holds pseudonyms, which only the key of whoever trained turns back into names. */
  operations: { trained: string[]; validated: string[] };
  curves: Curves;
  settings: unknown;
}
