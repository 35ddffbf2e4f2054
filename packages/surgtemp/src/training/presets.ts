import { settingsOverPreset } from "@surgkit/core/internal";
import { settingsSchema, type TrainingOverrides, type TrainingSettings } from "./settings.js";

/** Section 4.4. The paper gives no replay rates and no clipping: these are our guess, and transformers' default. */
const PAPER: TrainingSettings = {
  preset: "paper",
  model: "lmms-lab/LLaVA-Video-7B-Qwen2",
  startFrom: null,
  imageSize: null,
  frames: 64,
  answerFrames: null,
  topK: 10,
  select: "top",
  selectionTemperature: 0.2,
  memory: "temp",
  temporalBank: true,
  separators: "learned",
  lora: { rank: 64, alpha: 16 },
  learningRates: { languageModel: 1e-5, tower: 2e-6, projector: 1e-5, separators: 1e-5 },
  batchSize: 4,
  epochs: 1,
  maxSamples: null,
  curriculum: true,
  replay: 0.2,
  balance: false,
  grounding: { weight: 0, steps: 0, learningRate: 1e-3, frames: 32, exampleFrames: 64 },
  warmUp: 0.03,
  weightDecay: 0,
  clipNorm: 1,
  checkpointing: true,
  tf32: true,
  maxExampleTokens: null,
  tooLong: "refuse",
  validation: { everySteps: 500, examples: 200 },
  keep: "best",
  saveEverySeconds: 300,
  seed: 0,
};

const PRESETS: Record<TrainingSettings["preset"], TrainingSettings> = {
  paper: PAPER,
  // The paper's base is the largest that the forecast fits on such a card, once its optimizer has less to hold.
  "24gb": { ...PAPER, preset: "24gb", lora: { rank: 16, alpha: 4 } },
  small: {
    ...PAPER,
    preset: "small",
    model: "HuggingFaceTB/SmolVLM2-256M-Video-Instruct",
    frames: 8,
    topK: 2,
    lora: { rank: 16, alpha: 32 },
    learningRates: { languageModel: 5e-4, tower: 0, projector: 1e-4, separators: 5e-4 },
    balance: true,
    grounding: { ...PAPER.grounding, weight: 1, steps: 200 },
    warmUp: 0.05,
    checkpointing: false,
    validation: { everySteps: 100, examples: 64 },
  },
};

const sweep = (name: string, setting: keyof TrainingSettings, values: number[]): Record<string, TrainingOverrides> =>
  Object.fromEntries(values.map((value) => [`${name}-${value}`, { [setting]: value }]));

/** The paper's experiments. Each names its runs, and how they differ from the settings that they are laid over. */
export const EXPERIMENTS: Readonly<
  Record<"ablations" | "baseline" | "frames" | "temperature", Record<string, TrainingOverrides>>
> = {
  /** Table 9. */
  ablations: {
    full: {},
    "no-temporal-bank": { temporalBank: false },
    "random-selection": { select: "random" },
    "zero-separators": { separators: "zero" },
    "no-curriculum": { curriculum: false },
    "no-video": { memory: "none" },
  },
  /** The plain model, fine-tuned. */
  baseline: {
    full: {},
    baseline: { memory: "full", frames: 10, answerFrames: 64, curriculum: false, grounding: { weight: 0, steps: 0 } },
  },
  /** Figure 8a. */
  frames: sweep("frames", "frames", [16, 32, 64, 80, 96]),
  /** Figure 8b. */
  temperature: sweep("temperature", "selectionTemperature", [0.05, 0.1, 0.2, 0.5]),
};

/**
 * Checks `layers` of changes, of which a later one wins, and fills in the rest from their preset. An error names the key.
 */
export function trainingSettings(...layers: readonly TrainingOverrides[]): TrainingSettings {
  // An adapter to start from names its own base, in place of the preset's.
  const startFrom = layers.findLast((layer) => layer.startFrom !== undefined)?.startFrom;
  return settingsOverPreset(settingsSchema, PRESETS, [startFrom ? { model: null } : {}, ...layers]);
}
