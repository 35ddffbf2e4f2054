// Each native kernel's arguments and results, written once for typed arrays and for an engine's tensors.
import type { KernelName, Selection } from "./addon.js";
import { memoryTokenCount, visualSizes } from "./layout.js";
import { DEFAULT_SETTINGS, type Settings } from "./options.js";

export interface Spec {
  shape: readonly number[];
  dtype: "float32" | "bfloat16" | "int32";
}

/** Makes `outputs`, and runs a kernel on them and on those of `inputs` that are present. */
export type Runner<T> = <Output extends string>(
  kernel: KernelName,
  inputs: Record<string, T | undefined>,
  outputs: Record<Output, Spec>,
  settings: Settings,
) => Record<Output, T> & Selection;

export type Separators<T> = Record<"grid" | "frame", T>;
export type Scores<T> = Record<"patchScores" | "frameScores", T>;
type SimilarityInputs<T> = Record<"visual" | "text", T>;
type PyramidInputs<T> = { visual: T } & Scores<T> & Separators<T>;
export type FusedInputs<T> = SimilarityInputs<T> & Separators<T>;
/** What the fused backward pass needs from the forward one. */
type Saved<T> = Scores<T> & Record<"patchNorms" | "frameMeans", T> & Selection;

const floats = (shape: readonly number[]): Spec => ({ shape, dtype: "float32" });

function scoreSpecs(visual: Spec): Scores<Spec> {
  const { frames, rows, columns } = visualSizes(visual.shape);
  return { patchScores: floats([frames, rows, columns]), frameScores: floats([frames]) };
}

function savedSpecs(visual: Spec): Omit<Saved<Spec>, keyof Selection> {
  const { frames, width } = visualSizes(visual.shape);
  const scores = scoreSpecs(visual);
  return { ...scores, patchNorms: scores.patchScores, frameMeans: floats([frames, width]) };
}

function memorySpec(visual: Spec, topK: number): Spec {
  const sizes = visualSizes(visual.shape);
  return { shape: [memoryTokenCount({ ...sizes, topK }), sizes.width], dtype: visual.dtype };
}

/** The addon's name for a tensor, such as `grad.separators.grid`. */
const nativeName = (name: string, prefix: string): string =>
  prefix + (name === "grid" || name === "frame" ? `separators.${name}` : name);

function withNativeNames<T>(tensors: Record<string, T>, prefix = ""): Record<string, T> {
  return Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [nativeName(name, prefix), tensor]));
}

export class Kernels<T extends Spec> {
  constructor(private readonly run: Runner<T>) {}

  similarity({ visual, text }: SimilarityInputs<T>): Scores<T> {
    return this.run("cosineSimilarity", { visual, text }, scoreSpecs(visual), DEFAULT_SETTINGS);
  }

  similarityBackward({ visual, text }: SimilarityInputs<T>, upstream: Partial<Scores<T>>): SimilarityInputs<T> {
    return this.#backward("cosineSimilarityBackward", { visual, text }, upstream, { visual, text }, DEFAULT_SETTINGS);
  }

  topK(frameScores: T, settings: Settings): Selection & { probabilities: T } {
    return this.run("gumbelTopK", { frameScores }, { probabilities: floats(frameScores.shape) }, settings);
  }

  topKBackward(frameScores: T, probabilities: T, settings: Settings): T {
    const specs = { frameScores: floats(frameScores.shape) };
    return this.#backward("gumbelTopKBackward", { frameScores }, { probabilities }, specs, settings).frameScores;
  }

  pyramid(inputs: PyramidInputs<T>, settings: Settings): T {
    const outputs = { memory: memorySpec(inputs.visual, settings.topK) };
    return this.run("assemblePyramid", withNativeNames(inputs), outputs, settings).memory;
  }

  pyramidBackward(inputs: PyramidInputs<T>, memory: T, settings: Settings): PyramidInputs<T> & { gates: T } {
    const scores = scoreSpecs(inputs.visual);
    const specs = { ...inputs, ...scores, gates: scores.frameScores };
    return this.#backward("assemblePyramidBackward", inputs, { memory }, specs, settings);
  }

  temp(inputs: FusedInputs<T>, settings: Settings): Saved<T> & { memory: T } {
    const outputs = { ...savedSpecs(inputs.visual), memory: memorySpec(inputs.visual, settings.topK) };
    return this.run("temp", withNativeNames(inputs), outputs, settings);
  }

  /** The fused forward pass without its memory. */
  prepareBackward(inputs: FusedInputs<T>, settings: Settings): Saved<T> {
    return this.run("temp", withNativeNames(inputs), savedSpecs(inputs.visual), settings);
  }

  tempBackward(
    inputs: FusedInputs<T>,
    { patchScores, frameScores, patchNorms, frameMeans, selected }: Saved<T>,
    upstream: { memory: T } & Partial<Scores<T>>,
    settings: Settings,
  ): FusedInputs<T> {
    const all = { ...inputs, patchScores, frameScores, patchNorms, frameMeans };
    return this.#backward("tempBackward", all, upstream, inputs, { ...settings, frames: selected });
  }

  /** Runs a backward kernel, which makes one gradient for each of `specs`, of that shape and type. */
  #backward<Name extends string>(
    kernel: KernelName,
    inputs: Record<string, T>,
    upstream: Record<string, T | undefined>,
    specs: Record<Name, Spec>,
    settings: Settings,
  ): Record<Name, T> {
    const given = { ...withNativeNames(inputs), ...withNativeNames(upstream, "upstream.") };
    const made = this.run(kernel, given, withNativeNames<Spec>(specs, "grad."), settings);
    const gradients = Object.keys(specs).map((name) => [name, made[nativeName(name, "grad.")]]);
    return Object.fromEntries(gradients) as Record<Name, T>;
  }
}
