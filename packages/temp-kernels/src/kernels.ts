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

type Named<Name extends string, T> = Record<Name, T>;
type Separators<T> = Named<"separators", Named<"grid" | "frame", T>>;
type Scores<T> = Named<"patchScores" | "frameScores", T>;
type SimilarityInputs<T> = Named<"visual" | "text", T>;
type PyramidInputs<T> = Named<"visual", T> & Scores<T> & Separators<T>;
export type FusedInputs<T> = SimilarityInputs<T> & Separators<T>;
/** What the fused backward pass needs from the forward one. */
type Saved<T> = Scores<T> & Named<"patchNorms" | "frameMeans", T> & Selection;

const floats = (shape: readonly number[]): Spec => ({ shape, dtype: "float32" });
const like = ({ shape, dtype }: Spec): Spec => ({ shape, dtype });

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

/** The addon takes one flat list of tensors. */
function flat<T, Rest>({ separators, ...rest }: Rest & Separators<T>): Omit<Rest, "separators"> & Record<string, T> {
  return { ...rest, "separators.grid": separators.grid, "separators.frame": separators.frame };
}

function prefixed<T>(prefix: string, tensors: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [`${prefix}.${name}`, tensor]));
}

export class Kernels<T extends Spec> {
  constructor(private readonly run: Runner<T>) {}

  similarity({ visual, text }: SimilarityInputs<T>): Scores<T> {
    return this.run("cosineSimilarity", { visual, text }, scoreSpecs(visual), DEFAULT_SETTINGS);
  }

  similarityBackward({ visual, text }: SimilarityInputs<T>, upstream: Partial<Scores<T>>): SimilarityInputs<T> {
    const inputs = { visual, text, ...prefixed("upstream", upstream) };
    const outputs = { "grad.visual": like(visual), "grad.text": like(text) };
    const result = this.run("cosineSimilarityBackward", inputs, outputs, DEFAULT_SETTINGS);
    return { visual: result["grad.visual"], text: result["grad.text"] };
  }

  topK(frameScores: T, settings: Settings): Selection & Named<"probabilities", T> {
    return this.run("gumbelTopK", { frameScores }, { probabilities: floats(frameScores.shape) }, settings);
  }

  topKBackward(frameScores: T, probabilities: T, settings: Settings): T {
    const inputs = { frameScores, "upstream.probabilities": probabilities };
    const outputs = { "grad.frameScores": floats(frameScores.shape) };
    return this.run("gumbelTopKBackward", inputs, outputs, settings)["grad.frameScores"];
  }

  pyramid(inputs: PyramidInputs<T>, settings: Settings): T {
    return this.run("assemblePyramid", flat(inputs), { memory: memorySpec(inputs.visual, settings.topK) }, settings)
      .memory;
  }

  pyramidBackward(inputs: PyramidInputs<T>, memory: T, settings: Settings): PyramidInputs<T> & Named<"gates", T> {
    const scores = scoreSpecs(inputs.visual);
    const outputs = {
      "grad.visual": like(inputs.visual),
      "grad.patchScores": scores.patchScores,
      "grad.frameScores": scores.frameScores,
      "grad.gates": scores.frameScores,
      "grad.separators.grid": like(inputs.separators.grid),
      "grad.separators.frame": like(inputs.separators.frame),
    };
    const result = this.run(
      "assemblePyramidBackward",
      { ...flat(inputs), "upstream.memory": memory },
      outputs,
      settings,
    );
    return {
      visual: result["grad.visual"],
      patchScores: result["grad.patchScores"],
      frameScores: result["grad.frameScores"],
      gates: result["grad.gates"],
      separators: { grid: result["grad.separators.grid"], frame: result["grad.separators.frame"] },
    };
  }

  temp(inputs: FusedInputs<T>, settings: Settings): Saved<T> & Named<"memory", T> {
    const outputs = { ...savedSpecs(inputs.visual), memory: memorySpec(inputs.visual, settings.topK) };
    return this.run("temp", flat(inputs), outputs, settings);
  }

  /** The fused forward pass without its memory. */
  prepareBackward(inputs: FusedInputs<T>, settings: Settings): Saved<T> {
    return this.run("temp", flat(inputs), savedSpecs(inputs.visual), settings);
  }

  tempBackward(
    inputs: FusedInputs<T>,
    { patchScores, frameScores, patchNorms, frameMeans, selected }: Saved<T>,
    upstream: Named<"memory", T> & Partial<Scores<T>>,
    settings: Settings,
  ): FusedInputs<T> {
    const all = {
      ...flat(inputs),
      patchScores,
      frameScores,
      patchNorms,
      frameMeans,
      ...prefixed("upstream", upstream),
    };
    const outputs = {
      "grad.visual": like(inputs.visual),
      "grad.text": like(inputs.text),
      "grad.separators.grid": like(inputs.separators.grid),
      "grad.separators.frame": like(inputs.separators.frame),
    };
    const result = this.run("tempBackward", all, outputs, { ...settings, frames: selected });
    return {
      visual: result["grad.visual"],
      text: result["grad.text"],
      separators: { grid: result["grad.separators.grid"], frame: result["grad.separators.frame"] },
    };
  }
}
