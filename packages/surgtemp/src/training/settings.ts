import { SETTING_NUMBERS } from "@surgkit/core/internal";
import { z } from "zod";
import { MOST_FRAMES } from "../settings.js";

const { count, amount, share, seed } = SETTING_NUMBERS;
const frames = count.max(MOST_FRAMES);
const name = z.string().min(1);

export const settingsSchema = z.strictObject({
  /** What the settings that are not given come from. The default is `small`. */
  preset: z.enum(["small", "paper", "24gb"]),
  /** The base: a folder, a name on the Hub, or three of them. With `startFrom`, the default is null: that adapter's. */
  model: z.union([name, z.strictObject({ tower: name, projector: name, languageModel: name })]).nullable(),
  /** An adapter to go on from. Its layers keep their rank and alpha. */
  startFrom: name.nullable(),
  imageSize: count.nullable(),
  /** How many frames to sample from each example. */
  frames,
  /** How many the adapter samples when it answers, if not `frames`. */
  answerFrames: frames.nullable(),
  topK: count,
  select: z.enum(["top", "spread", "uniform", "random"]),
  /** Of the Gumbel noise on the selection (equation 10). At 0 there is none. */
  selectionTemperature: amount,
  memory: z.enum(["temp", "full", "none"]),
  temporalBank: z.boolean(),
  separators: z.enum(["learned", "zero"]),
  lora: z.strictObject({ rank: count.max(4096), alpha: z.number().positive() }),
  /** Peak rates. A tower at 0 is frozen, and its features come from the cache. */
  learningRates: z.strictObject({
    languageModel: z.number().positive(),
    tower: amount,
    projector: amount,
    separators: amount,
  }),
  /** How many examples make a step. They run one at a time, so this costs no memory. */
  batchSize: count,
  /** Passes over each stage's examples. */
  epochs: count.max(10_000),
  /** Thins all stages alike, until they have this many examples together. */
  maxSamples: count.nullable(),
  /** Trains perception, assessment and reasoning in turn (section 3.1.7). */
  curriculum: z.boolean(),
  /** The share of each earlier level that a stage repeats (equation 22). A list goes from the nearest level back. */
  replay: z.union([share, z.tuple([share, share])]),
  /** Draws each value of a finding equally often, which repeats some examples and leaves others out. */
  balance: z.boolean(),
  /** A loss that ranks a question's supporting frames above the recording's others. */
  grounding: z.strictObject({
    /** Beside the answers' loss. */
    weight: amount,
    /** How many steps train on it alone, before any answer. */
    steps: z.int().min(0),
    /** The projector's peak rate in those steps. */
    learningRate: z.number().positive(),
    /** How many frames of one recording a step ranks. */
    frames: frames.min(2),
    /** How many frames to sample from each example that trains the selection alone. */
    exampleFrames: frames,
  }),
  /** The share of the steps over which the rates rise. */
  warmUp: share,
  weightDecay: amount,
  clipNorm: z.number().positive().nullable(),
  /** Computes activations twice instead of keeping them: far less memory, and about half as much time again. */
  checkpointing: z.boolean(),
  tf32: z.boolean(),
  /** The most tokens in one example, if fewer than the model's context. */
  maxExampleTokens: count.nullable(),
  /** An example is never cut. One that is too long stops the run before it starts, or is left out and listed. */
  tooLong: z.enum(["refuse", "skip"]),
  /** It also runs after each stage, on at most `examples` of those given. */
  validation: z.strictObject({ everySteps: count.nullable(), examples: count }),
  /** Which checkpoint becomes the adapter. `best` has the lowest loss on the validation examples, if there are any. */
  keep: z.enum(["best", "latest"]),
  saveEverySeconds: amount,
  seed,
});

export type TrainingSettings = z.infer<typeof settingsSchema>;

type Groups = "lora" | "learningRates" | "grounding" | "validation";
/** Changes to a preset. A group, such as `lora`, may be given in part. */
export type TrainingOverrides = Partial<Omit<TrainingSettings, Groups>> & {
  [Group in Groups]?: Partial<TrainingSettings[Group]>;
};
