// The kernels on typed arrays. Axes: T frames, H rows and W columns of patches, D width, L text tokens.
import type { Selection } from "./addon.js";
import { hostRunner, hostTensor, hostVector, type Elements, type HostTensor, type NdArray } from "./host.js";
import { Kernels, type Separators } from "./kernels.js";
import { visualSizes } from "./layout.js";
import { checkObject, noiseSettings, pyramidSettings, selectSettings, tempSettings } from "./options.js";
import type { PyramidOptions, SelectOptions, TempOptions } from "./options.js";

/** Results have the inputs' element type, but never their kind of buffer. */
type Like<Data extends Elements> = Data extends Float32Array ? Float32Array : Uint16Array;

export interface SimilarityInputs<Data extends Elements = Float32Array> {
  /** [T, H, W, D] */
  visual: NdArray<Data>;
  /** [L, D]: the question's embeddings. */
  text: NdArray<Data>;
}

export interface TempInputs<Data extends Elements = Float32Array> extends SimilarityInputs<Data> {
  /** D values each. `grid` ends each row of patches, and `frame` stands between the frames' means. */
  separators: { grid: Data; frame: Data };
}

export interface Scores {
  /** [T, H, W]: equation 8. */
  patchScores: NdArray;
  /** T values: equation 9. */
  frameScores: Float32Array;
}

export interface PyramidInputs<Data extends Elements = Float32Array> extends Omit<TempInputs<Data>, "text">, Scores {
  /** Distinct frames, in the order that the memory should hold them. */
  selected: readonly number[];
}

export interface TempResult<Data extends Elements = Float32Array> extends Scores, Selection {
  /** [tokens, D]: equation 19. */
  memory: NdArray<Data>;
}

const kernels = new Kernels(hostRunner);

// The addon has given each output the element type that its caller names here.
const array = <Data extends Elements>({ data, shape }: HostTensor): NdArray<Data> => ({ data: data as Data, shape });
const floats = (tensor: HostTensor): Float32Array => array<Float32Array>(tensor).data;

function scoresOf(result: Record<keyof Scores, HostTensor>): Scores {
  return { patchScores: array(result.patchScores), frameScores: floats(result.frameScores) };
}

function separatorsOf<Data extends Elements>({ grid, frame }: Separators<HostTensor>): Separators<Data> {
  return { grid: array<Data>(grid).data, frame: array<Data>(frame).data };
}

function readSeparators(separators: Separators<Elements>): Separators<HostTensor> {
  checkObject("separators", separators, "{ grid, frame }");
  return {
    grid: hostVector("separators.grid", separators.grid),
    frame: hostVector("separators.frame", separators.frame),
  };
}

function readSimilarity(inputs: SimilarityInputs<Elements>): Record<keyof SimilarityInputs, HostTensor> {
  checkObject("The inputs", inputs, "{ visual, text }");
  return { visual: hostTensor("visual", inputs.visual), text: hostTensor("text", inputs.text) };
}

function readPyramid(inputs: PyramidInputs<Elements>): Record<"visual" | keyof Scores | "grid" | "frame", HostTensor> {
  checkObject("The inputs", inputs, "{ visual, patchScores, frameScores, selected, separators }");
  return {
    visual: hostTensor("visual", inputs.visual),
    patchScores: hostTensor("patchScores", inputs.patchScores),
    frameScores: hostVector("frameScores", inputs.frameScores),
    ...readSeparators(inputs.separators),
  };
}

function readScoreGradients(upstream: Partial<Scores>): Partial<Record<keyof Scores, HostTensor>> {
  checkObject("upstream", upstream, "the gradient of each result, under its name");
  return {
    patchScores: upstream.patchScores && hostTensor("upstream.patchScores", upstream.patchScores),
    frameScores: upstream.frameScores && hostVector("upstream.frameScores", upstream.frameScores),
  };
}

function readMemoryGradient(upstream: { memory: NdArray<Elements> }): HostTensor {
  checkObject("upstream", upstream, "{ memory }");
  return hostTensor("upstream.memory", upstream.memory);
}

const frameCount = ({ visual }: { visual: HostTensor }): number => visualSizes(visual.shape).frames;

/** Scores every frame against the text, selects some, and builds the memory pyramid (equations 7-19). */
export function temp<Data extends Elements>(inputs: TempInputs<Data>, options: TempOptions): TempResult<Like<Data>> {
  const host = { ...readSimilarity(inputs), ...readSeparators(inputs.separators) };
  const result = kernels.temp(host, tempSettings(options, frameCount(host)));
  return { memory: array(result.memory), selected: result.selected, ranks: result.ranks, ...scoresOf(result) };
}

/** The gradients of `temp`'s inputs, from those of its results. Pass the same inputs and options. */
export function tempBackward<Data extends Elements>(
  inputs: TempInputs<Data>,
  upstream: { memory: NdArray<Like<Data>> } & Partial<Scores>,
  options: TempOptions,
): TempInputs<Like<Data>> {
  const host = { ...readSimilarity(inputs), ...readSeparators(inputs.separators) };
  const given = { memory: readMemoryGradient(upstream), ...readScoreGradients(upstream) };
  const settings = tempSettings(options, frameCount(host));
  const result = kernels.tempBackward(host, kernels.prepareBackward(host, settings), given, settings);
  return { visual: array(result.visual), text: array(result.text), separators: separatorsOf(result) };
}

/** Each patch's and each frame's mean cosine with the text tokens (equations 7-9). */
export function cosineSimilarity<Data extends Elements>(inputs: SimilarityInputs<Data>): Scores {
  return scoresOf(kernels.similarity(readSimilarity(inputs)));
}

export function cosineSimilarityBackward<Data extends Elements>(
  inputs: SimilarityInputs<Data>,
  upstream: Partial<Scores>,
): SimilarityInputs<Like<Data>> {
  const { visual, text } = kernels.similarityBackward(readSimilarity(inputs), readScoreGradients(upstream));
  return { visual: array(visual), text: array(text) };
}

/** Selects frames by their scores (equations 10-11). Without noise, `probabilities` is the softmax of the scores. */
export function gumbelTopK(
  frameScores: Float32Array,
  options: SelectOptions,
): Selection & { probabilities: Float32Array } {
  const scores = hostVector("frameScores", frameScores);
  const { selected, ranks, probabilities } = kernels.topK(scores, selectSettings(options, frameScores.length));
  return { selected, ranks, probabilities: floats(probabilities) };
}

export function gumbelTopKBackward(
  frameScores: Float32Array,
  upstream: { probabilities: Float32Array },
  options: Partial<SelectOptions> = {},
): { frameScores: Float32Array } {
  checkObject("upstream", upstream, "{ probabilities }");
  checkObject("The options", options, "{ noise }");
  const scores = hostVector("frameScores", frameScores);
  const given = hostVector("upstream.probabilities", upstream.probabilities);
  return { frameScores: floats(kernels.topKBackward(scores, given, noiseSettings(options.noise, frameScores.length))) };
}

/** Weighs the selected frames' patches and every frame's mean, and lays them out with separators (equations 12-19). */
export function assemblePyramid<Data extends Elements>(
  inputs: PyramidInputs<Data>,
  options: PyramidOptions = {},
): { memory: NdArray<Like<Data>> } {
  const host = readPyramid(inputs);
  return { memory: array(kernels.pyramid(host, pyramidSettings(inputs.selected, options, frameCount(host)))) };
}

/** `gates` has one value for each frame: what a straight-through gate passes on to that frame's probability. */
export function assemblePyramidBackward<Data extends Elements>(
  inputs: PyramidInputs<Data>,
  upstream: { memory: NdArray<Like<Data>> },
  options: PyramidOptions = {},
): Omit<PyramidInputs<Like<Data>>, "selected"> & { gates: Float32Array } {
  const host = readPyramid(inputs);
  const settings = pyramidSettings(inputs.selected, options, frameCount(host));
  const result = kernels.pyramidBackward(host, readMemoryGradient(upstream), settings);
  const separators = separatorsOf<Like<Data>>(result);
  return { visual: array(result.visual), separators, ...scoresOf(result), gates: floats(result.gates) };
}
