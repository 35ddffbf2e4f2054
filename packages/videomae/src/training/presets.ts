// SurgBench's sections 4 and 5.1. What the paper leaves out is VideoMAE's own.
import { settingsOverPreset } from "@surgkit/core/internal";
import { NO_AUGMENTATION } from "../data/augment.js";
import {
  finetuningSchema,
  pretrainingSchema,
  type FinetuningSettings,
  type Overrides,
  type PretrainingSettings,
} from "./settings.js";

const PAPER = {
  model: "MCG-NJU/videomae-base",
  architecture: null,
  frames: 16,
  stride: 4,
  frameSeconds: null,
  framing: "crop",
  warmUp: 0.05,
  weightDecay: 0.05,
  clipNorm: null,
  checkpointing: false,
  tf32: true,
  validation: { everyEpochs: 1, clips: 1024 },
  keep: "latest",
  saveEverySeconds: 300,
  seed: 0,
} as const;

const LARGE_MODEL = "MCG-NJU/videomae-large";

/** For a laptop: an image model, shown two whole frames a second apart. */
const SMALL = {
  preset: "small",
  model: "google/vit-base-patch16-224",
  frames: 2,
  frameSeconds: 1,
  framing: "whole",
} as const;

/** VideoMAE's rates are for a batch of 256, and grow with it. */
const pretraining = (batchSize: number): Omit<PretrainingSettings, "preset" | "epochs"> => ({
  ...PAPER,
  batchSize,
  clipsAtOnce: batchSize / 8,
  learningRate: (1.5e-4 * batchSize) / 256,
  floor: 1e-5 / 1.5e-4,
  betas: [0.9, 0.95],
  maskRatio: 0.9,
  mix: null,
});

const PRETRAINING_PRESETS: Record<PretrainingSettings["preset"], PretrainingSettings> = {
  base: { preset: "base", ...pretraining(512), epochs: 54 },
  large: { preset: "large", ...pretraining(256), model: LARGE_MODEL, epochs: 38 },
  small: {
    ...pretraining(256),
    ...SMALL,
    batchSize: 16,
    clipsAtOnce: 16,
    epochs: 10,
    validation: { everyEpochs: 1, clips: 64 },
  },
};

const FROZEN: FinetuningSettings = {
  preset: "base",
  ...PAPER,
  batchSize: 64,
  clipsAtOnce: 8,
  learningRate: 1e-3,
  floor: 1e-3,
  betas: [0.9, 0.99],
  epochs: 100,
  backbone: "frozen",
  layerDecay: 1,
  dropPath: 0,
  smoothing: 0.1,
  balance: false,
  multiLabel: null,
  views: { segments: 5, crops: 3 },
  augmentation: { ...NO_AUGMENTATION, magnitude: 7, mixup: 0, cutmix: 0 },
};

const FINETUNING_PRESETS: Record<FinetuningSettings["preset"], FinetuningSettings> = {
  base: FROZEN,
  large: { ...FROZEN, preset: "large", model: LARGE_MODEL, batchSize: 16, learningRate: 2e-3 },
  full: {
    ...FROZEN,
    preset: "full",
    backbone: "trained",
    learningRate: (1e-3 * 64) / 256,
    betas: [0.9, 0.999],
    epochs: 75,
    layerDecay: 0.75,
    dropPath: 0.1,
    augmentation: { crop: "random", operations: 4, magnitude: 7, flip: false, erase: 0.25, mixup: 0.8, cutmix: 1 },
  },
  small: { ...FROZEN, ...SMALL, batchSize: 32, balance: true, views: { segments: 3, crops: 1 } },
};

/** Checks `layers` of changes, of which a later one wins, and fills in the rest from their preset. An error names the key. */
export const pretrainingSettings = (...layers: readonly Overrides<PretrainingSettings>[]): PretrainingSettings =>
  settingsOverPreset(pretrainingSchema, PRETRAINING_PRESETS, layers);

/** As `pretrainingSettings`, for fine-tuning. */
export const finetuningSettings = (...layers: readonly Overrides<FinetuningSettings>[]): FinetuningSettings =>
  settingsOverPreset(finetuningSchema, FINETUNING_PRESETS, layers);
