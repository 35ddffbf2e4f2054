import type { DType, FloatType, StoredType } from "./dtype.js";
import type { Shape } from "./shape.js";

/** `gelu` is the exact form, on erf. */
export type Activation = "gelu" | "geluTanh" | "silu";
export type UnaryOperation = Activation | "neg" | "exp" | "log" | "sqrt" | "tanh" | "sigmoid";
export type BinaryOperation = "add" | "sub" | "mul" | "div" | "maximum";
export type Reduction = "sum" | "mean" | "max";

/** A tensor in a file, little-endian and row-major. */
export interface StoredTensor {
  path: string;
  offset: number;
  shape: Shape;
  dtype: StoredType;
}

export interface TensorSpec {
  shape: Shape;
  dtype: DType;
}

/** A tensor in the process's own memory. bfloat16 values are given as their bits. */
export interface HostTensor extends TensorSpec {
  data: Float32Array | Uint16Array | Int32Array;
}

/** An opaque pointer that native code reads through `surgkit/kernel.h`. It is valid during one call. */
export type NativePointer = { readonly __pointer: unique symbol };

/** Without a context, a kernel uses its own threads and allocator. It must write every element of `outputs`. */
export type Kernel = (
  context: NativePointer | undefined,
  inputs: (NativePointer | HostTensor)[],
  outputs: (NativePointer | HostTensor)[],
) => void;

/** Differentiable operations. `core` has checked every argument, and has made every axis non-negative. */
export interface Operations<H> {
  unary(operation: UnaryOperation, x: H): H;
  binary(operation: BinaryOperation, a: H, b: H): H;
  withScalar(operation: BinaryOperation, a: H, b: number): H;
  /** Keeps the reduced axes, with size 1. */
  reduce(operation: Reduction, x: H, axes: readonly number[]): H;
  /** Drops the axis. Ties go to the first. */
  argmax(x: H, axis: number): H;
  softmax(x: H, axis: number): H;
  logSoftmax(x: H, axis: number): H;
  matmul(a: H, b: H): H;

  cast(x: H, dtype: DType): H;
  reshape(x: H, shape: Shape): H;
  permute(x: H, axes: readonly number[]): H;
  broadcastTo(x: H, shape: Shape): H;
  slice(x: H, axis: number, start: number, end: number): H;
  take(x: H, axis: number, indices: Int32Array): H;
  concat(parts: readonly H[], axis: number): H;

  linear(x: H, weight: H, bias: H | undefined, activation: Activation | undefined): H;
  layerNorm(x: H, weight: H, bias: H, epsilon: number): H;
  rmsNorm(x: H, weight: H, epsilon: number): H;
  rotary(x: H, cos: H, sin: H): H;
  attention(query: H, key: H, value: H, causal: boolean): H;
}

/** Turns the gradients of an operation's outputs into those of its inputs. The backend releases both lists. */
export type BackwardRule<H> = (upstream: H[]) => (H | undefined)[];

/** First-order gradients. Operations record themselves whenever one of their arguments is tracked. */
export interface Autograd<H> {
  /** The same values, as a tracked tensor with no history. */
  track(x: H): H;
  isTracked(x: H): boolean;
  detach(x: H): H;
  /** Aliases of the untracked `outputs`, through which gradients reach `inputs` by `rule`. */
  attach(inputs: readonly H[], outputs: readonly H[], rule: BackwardRule<H>): H[];
  /** The gradient of a tracked scalar for each of `leaves`, or undefined where it does not depend on one. */
  backward(scalar: H, leaves: readonly H[]): (H | undefined)[];
  /** Called when the outermost `valueAndGrad` ends. No rule attached before then is needed again. */
  reset(): void;
}

/** A weight and AdamW's two moments for it, all of one shape and in float32. */
export type AdamWTensors<H> = Record<"weight" | "first" | "second", H>;

export interface AdamWStep {
  learningRate: number;
  weightDecay: number;
  betas: readonly [number, number];
  epsilon: number;
  /** How many updates the moments will have had, counting this one. */
  updates: number;
}

/** One token, [1, 1, width], at a Llama or Qwen2 block. */
export interface DecodingStep<H> {
  /**
   * The token, its rotation's cosines and sines, and the cache's keys and values; the weights of the first norm, query,
   * key, value, output, second norm, gate, up and down; and then any biases of the query, key and value.
   */
  tensors: readonly H[];
  /** Where its own key and value are to be written into the cache. */
  position: number;
  epsilon: number;
}

/** The processes that train together. Each must make the same calls in the same order. */
export interface Ranks<H> {
  readonly rank: number;
  readonly count: number;
  /** Float32 tensors, flattened end to end, and summed over the ranks. */
  sum(parts: readonly H[]): H;
  /** Every rank's text, in order. */
  gather(text: string): string[];
}

/**
 * What an engine implements. `H` is its handle on a tensor. Every function borrows the handles that it is given and
 * returns new ones. Storage lives until the last handle, view and gradient record on it has gone.
 */
export interface Backend<H = unknown> {
  readonly name: string;
  /** Results may differ in their last bits between versions. */
  readonly version: string;
  /** `cpu` or `cuda:N`. */
  readonly device: string;
  readonly floatTypes: readonly FloatType[];
  readonly operations: Operations<H>;
  readonly autograd: Autograd<H>;
  readonly ranks?: Ranks<H>;

  /** Copies `data`. */
  fromHost(data: Float32Array | Int32Array, shape: Shape): H;
  /** May map the file where no conversion is needed. */
  fromFile(stored: StoredTensor, dtype: FloatType): H;
  full(shape: Shape, value: number, dtype: DType): H;
  /** A copy in row-major order, of the tensor's own type. */
  toBytes(x: H): ArrayBuffer;
  alias(x: H): H;
  release(x: H): void;
  /** `buffer` with `values` written along `axis` from `start`. It may change `buffer`. */
  write(buffer: H, axis: number, start: number, values: H): H;
  /** One update, as in PyTorch. It may change the moments that it is given, which are dense, but never the weight. */
  adamW(tensors: AdamWTensors<H>, gradient: H, step: AdamWStep): AdamWTensors<H>;
  /** Whether a GPU may multiply float32 matrices in TensorFloat-32. Absent where the library gives no choice. */
  allowTf32?(allowed: boolean): void;
  /** The block's output. With undefined, nothing has changed, and the separate operations are used. */
  decodeBlock?(step: DecodingStep<H>): H | undefined;
  runKernel(inputs: readonly H[], outputs: readonly TensorSpec[], kernel: Kernel): H[];
  /** Bytes still free on the device. */
  availableMemory(): number;
}
