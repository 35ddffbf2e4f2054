import { invalidArgument } from "@surgkit/base/internal";
import { z } from "zod";

const size = z.int().min(1).max(65_536);

const stackSchema = z
  .strictObject({ width: size, layers: size.max(256), heads: size, mlpWidth: size.optional() })
  .refine(({ width, heads }) => width % heads === 0, "heads must divide width");

export const architectureSchema = z.union(
  [
    z.enum(["base", "large"]),
    z.strictObject({
      encoder: stackSchema,
      decoder: stackSchema.optional(),
      imageSize: size.max(2048).optional(),
      patchSize: size.optional(),
      tubelet: size.optional(),
    }),
  ],
  'expected "base", "large", or {encoder: {width, layers, heads}} in which heads divides width',
);

/** A model's size. `mlpWidth` is four times the width, and the rest is as in Base, unless they are given. */
export type Architecture = z.infer<typeof architectureSchema>;

/** Transformer blocks of one shape. */
export type Stack = Required<z.infer<typeof stackSchema>>;

export interface Geometry {
  encoder: Stack;
  decoder: Stack;
  imageSize: number;
  patchSize: number;
  /** Frames in one token. */
  tubelet: number;
}

export interface ModelConfig extends Geometry {
  frames: number;
  /** Sinusoids are VideoMAE's. An inflated ViT keeps its learned table, and gains one for time. */
  positions: "sinusoid" | "learned";
  /** Whether queries and values have a bias. Keys never do: it would shift all of a query's scores alike. */
  biases: boolean;
  /** Whether the encoder ends in a norm. */
  finalNorm: boolean;
  epsilon: number;
  /** Of the norms before the classifier and the decoder's last layer. */
  headEpsilon: number;
  normalisedTargets: boolean;
  /** By channel, for pixels from 0 to 1. */
  mean: number[];
  std: number[];
}

export const IMAGENET = { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };

const NAMED = {
  base: { encoder: { width: 768, layers: 12, heads: 12 } },
  large: { encoder: { width: 1024, layers: 24, heads: 16 } },
};

function whole({ width, layers, heads, mlpWidth = 4 * width }: z.infer<typeof stackSchema>): Stack {
  return { width, layers, heads, mlpWidth };
}

/** Half as wide as the encoder: 384/4/6 for Base, and 512/12/8 for Large (SurgBench, section 4). */
function decoderFor({ width, layers, heads }: Stack): Stack {
  const half = Math.ceil(heads / 2);
  return whole({ width: (half * width) / heads, layers: layers >= 24 ? 12 : Math.min(4, layers), heads: half });
}

export function geometryOf(architecture: Architecture): Geometry {
  const given: Exclude<Architecture, string> = typeof architecture === "string" ? NAMED[architecture] : architecture;
  const { imageSize = 224, patchSize = 16, tubelet = 2 } = given;
  const encoder = whole(given.encoder);
  const decoder = given.decoder ? whole(given.decoder) : decoderFor(encoder);
  return { encoder, decoder, imageSize, patchSize, tubelet };
}

/** As the original code builds it. */
export function originalConfig(geometry: Geometry): ModelConfig {
  const norms = { finalNorm: true, epsilon: 1e-6, headEpsilon: 1e-6 };
  return {
    ...geometry,
    frames: 16,
    positions: "sinusoid",
    biases: true,
    ...norms,
    normalisedTargets: true,
    ...IMAGENET,
  };
}

/** Patches in a frame, tubelets in time, tokens in a clip, and numbers in a token. */
export function gridOf(config: ModelConfig): Record<"cells" | "slices" | "tokens" | "values", number> {
  const { imageSize, patchSize, frames, tubelet } = config;
  const [cells, slices] = [(imageSize / patchSize) ** 2, frames / tubelet];
  return { cells, slices, tokens: cells * slices, values: 3 * tubelet * patchSize ** 2 };
}

export function checkGrid({ imageSize, patchSize, frames, tubelet }: ModelConfig): void {
  if (frames % tubelet !== 0) {
    const fewer = frames - (frames % tubelet);
    const choices = `${fewer > 0 ? `${fewer} or ` : ""}${fewer + tubelet}`;
    throw invalidArgument(`frames: ${frames} cannot be split into tubelets of ${tubelet}. Take ${choices}.`);
  }
  if (imageSize % patchSize !== 0) {
    throw invalidArgument(`imageSize: ${imageSize} pixels cannot be split into patches of ${patchSize}.`);
  }
}
