import { SETTING_NUMBERS } from "@surgkit/core/internal";
import { z } from "zod";
import { architectureSchema } from "../model/config.js";

const { count, amount, share, seed } = SETTING_NUMBERS;
const belowOne = amount.lt(1);
const epochs = z.number().positive().max(100_000);

const shared = {
  /** The first weights: a folder, a name on the Hub or a `.pth` file. An image ViT is inflated. With null, they are random. */
  model: z.string().min(1).nullable(),
  /** Of random weights, which are Base unless this is given; or of a `.pth` file of no published size. */
  architecture: architectureSchema.nullable(),
  /** With null, as many as the model has. */
  frames: count.max(1024).nullable(),
  /** Every this many frames of a clip are taken, unless `frameSeconds` asks for a real time between them. */
  stride: count,
  frameSeconds: z.number().positive().nullable(),
  /** `crop` shows squares, as VideoMAE does. `whole` squeezes the frame, so that nothing at its sides is missed. */
  framing: z.enum(["crop", "whole"]),
  /** How many clips make a step, and the most that run together, which is what costs memory. */
  batchSize: count.max(65_536),
  clipsAtOnce: count,
  /** The peak, as it is: it is not scaled by the batch. */
  learningRate: z.number().positive(),
  /** The share of the steps over which the rate rises, and the share of its peak that it then falls to. */
  warmUp: share,
  floor: share,
  betas: z.tuple([belowOne, belowOne]),
  /** On matrices alone. */
  weightDecay: amount,
  clipNorm: z.number().positive().nullable(),
  /** Computes activations twice instead of keeping them. */
  checkpointing: z.boolean(),
  tf32: z.boolean(),
  /** It also runs after each stage, on at most `clips` of those given. */
  validation: z.strictObject({ everyEpochs: epochs, clips: count }),
  /** Which checkpoint becomes the model. `best` has the lowest loss on the validation clips, if there are any. */
  keep: z.enum(["best", "latest"]),
  saveEverySeconds: amount,
  seed,
};

export const pretrainingSchema = z.strictObject({
  /** What the settings that are not given come from. The default is `small`. */
  preset: z.enum(["small", "base", "large"]),
  ...shared,
  /** Shared evenly among the stages, or a list with a number for each. */
  epochs: z.union([epochs, z.array(epochs).min(1)], "expected a number above 0, or one for each stage"),
  maskRatio: belowOne,
  /** Each source's weight, by its `dataset`. With null, sources count by their size. */
  mix: z
    .union([z.literal("equal"), z.record(z.string(), amount)], 'expected "equal", or a weight for each source')
    .nullable(),
});

export const finetuningSchema = z.strictObject({
  /** What the settings that are not given come from. The default is `small`. */
  preset: z.enum(["small", "base", "large", "full"]),
  ...shared,
  epochs,
  backbone: z.enum(["frozen", "trained"]),
  /** Each block's rate is this share of the next one's. */
  layerDecay: share.positive(),
  /** The chance that the last block is skipped for a clip. It falls to 0 at the first. */
  dropPath: belowOne,
  smoothing: belowOne,
  /** Weighs the loss so that every class counts alike. */
  balance: z.boolean(),
  /** Whether several classes may hold at once. With null, it is so if any clip has other than one. */
  multiLabel: z.boolean().nullable(),
  /** With a frozen backbone and no augmentation, these views of each clip are embedded once, and each draw takes one. */
  views: z.strictObject({ segments: count.max(64), crops: count.max(5) }),
  augmentation: z.strictObject({
    /** `scales` is pretraining's mild crop, and `random` takes from 8% to all of the frame. */
    crop: z.enum(["none", "scales", "random"]),
    /** How many of RandAugment's operations are drawn, and their strength. */
    operations: z.int().min(0).max(15),
    magnitude: amount.max(10),
    /** Refused where a class means left or right, or is a JIGSAWS gesture. */
    flip: z.boolean(),
    /** The chance that a part of a clip is covered with noise. */
    erase: share,
    /** The parameters of their Beta distributions. At 0 they are off. */
    mixup: amount.max(100),
    cutmix: amount.max(100),
  }),
});

export type PretrainingSettings = z.infer<typeof pretrainingSchema>;
export type FinetuningSettings = z.infer<typeof finetuningSchema>;
export type Settings = PretrainingSettings | FinetuningSettings;

/** Changes to a preset. A group, such as `validation`, may be given in part. */
export type Overrides<Whole> = {
  [Key in keyof Whole]?: Key extends "validation" | "views" | "augmentation" ? Partial<Whole[Key]> : Whole[Key];
};
