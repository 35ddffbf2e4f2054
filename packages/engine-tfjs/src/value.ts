// TensorFlow's tensors, with no gradients: who frees them, and how an operation runs on them.
import { SurgkitError } from "@surgkit/base";
import { invalidArgument, messageOf } from "@surgkit/base/internal";
import type { Shape } from "@surgkit/core";
import { elementCount, formatShape } from "@surgkit/core/experimental";
import { binding, type Attribute, type TensorMetadata } from "./binding.js";

/** TensorFlow's TF_DataType. The 16-bit types serve only to widen stored weights. */
export const TYPE_CODES = { float32: 1, int32: 3, bfloat16: 14, float16: 19 };
export type TypeName = keyof typeof TYPE_CODES;

const RESOURCE_EXHAUSTED = "8";

/** Every value is made inside one of these, which holds its first reference. */
const arenas: Value[][] = [];

/** Runs `work`, then lets go of every value that it made. What must outlive it has to be retained. */
export function inArena<T>(work: () => T): T {
  arenas.push([]);
  try {
    return work();
  } finally {
    for (const value of arenas.pop()!) value.release();
  }
}

/** Frees the intermediates of `work` now. Its results pass to the enclosing arena. */
export function keepingOnly<T extends Value | Value[]>(work: () => T): T {
  const enclosing = arenas.at(-1)!;
  return inArena(() => {
    const result = work();
    for (const value of [result].flat()) enclosing.push(value.retain());
    return result;
  });
}

function engineError(operation: string, cause: unknown): SurgkitError {
  const [, status, detail = messageOf(cause)] = /TF_Status: (\d+)\nMessage: (.*)/.exec(messageOf(cause)) ?? [];
  if (status !== RESOURCE_EXHAUSTED) {
    return new SurgkitError("ENGINE_FAILED", `${operation} failed in TensorFlow: ${detail}`, { cause });
  }
  const message = `${operation} ran out of memory. Use a smaller model or fewer frames. (${detail})`;
  return new SurgkitError("OUT_OF_MEMORY", message, { cause });
}

/** Numbers are whole. TensorFlow infers the types of inputs that are not lists. */
type Attributes = Record<string, boolean | number | string | { type: number }>;

function encodeAttribute([name, value]: [string, Attributes[string]]): Attribute {
  const { TF_ATTR_TYPE, TF_ATTR_STRING, TF_ATTR_BOOL, TF_ATTR_INT } = binding();
  if (typeof value === "object") return { name, type: TF_ATTR_TYPE, value: value.type };
  if (typeof value === "string") return { name, type: TF_ATTR_STRING, value };
  return { name, type: typeof value === "boolean" ? TF_ATTR_BOOL : TF_ATTR_INT, value };
}

/** Runs an operation with one output, by its name in `tf.raw_ops`. */
export function execute(operation: string, inputs: readonly Value[], attributes: Attributes = {}): Value {
  const ids = inputs.map(({ id }) => id);
  try {
    return new Value(binding().executeOp(operation, Object.entries(attributes).map(encodeAttribute), ids, 1)[0]!);
  } catch (cause) {
    throw engineError(operation, cause);
  }
}

/** Takes over `data`, which must not change afterwards. */
export function upload(data: Float32Array | Int32Array, shape: Shape = [data.length]): Value {
  const dtype = data instanceof Int32Array ? TYPE_CODES.int32 : TYPE_CODES.float32;
  try {
    return new Value({ id: binding().createTensor(shape, dtype, data), shape: [...shape], dtype });
  } catch (cause) {
    throw engineError("Making a tensor", cause);
  }
}

export const scalar = (value: number): Value => upload(Float32Array.of(value), []);

/** Sizes, axes or positions, as an operation's argument. */
export function integers(list: readonly number[], shape?: Shape): Value {
  if (list.some((size) => size >= 2 ** 31)) {
    throw invalidArgument(`With the tfjs engine, each size must be below 2^31, unlike in ${formatShape(list)}.`);
  }
  return upload(Int32Array.from(list), shape);
}

export function filled(shape: Shape, value: number, type = TYPE_CODES.float32): Value {
  const element = type === TYPE_CODES.int32 ? Int32Array.of(value) : Float32Array.of(value);
  return execute("Fill", [integers(shape), upload(element, [])]);
}

export function concatenated(parts: readonly Value[], axis: number): Value {
  if (parts.length === 1) return parts[0]!;
  const attributes = { N: parts.length, T: { type: parts[0]!.type }, Tidx: { type: TYPE_CODES.int32 } };
  return execute("ConcatV2", [...parts, integers([axis], [])], attributes);
}

/** An immutable tensor in TensorFlow. Its methods may return the value itself where they change nothing. */
export class Value {
  readonly id: number;
  readonly shape: Shape;
  readonly type: number;
  #references = 1;

  constructor({ id, shape, dtype }: TensorMetadata) {
    this.id = id;
    this.shape = shape;
    this.type = dtype;
    arenas.at(-1)!.push(this);
  }

  retain(): this {
    this.#references++;
    return this;
  }

  release(): void {
    if (--this.#references === 0) binding().deleteTensor(this.id);
  }

  download(): Float32Array<ArrayBuffer> | Int32Array<ArrayBuffer> {
    try {
      return binding().tensorDataSync(this.id);
    } catch (cause) {
      throw engineError("Reading a tensor", cause);
    }
  }

  /** An element-wise operation, on this value alone or with another that broadcasts. */
  map(operation: string, other?: Value | number): Value {
    if (other === undefined) return execute(operation, [this]);
    return execute(operation, [this, typeof other === "number" ? scalar(other) : other]);
  }

  add(other: Value | number): Value {
    return this.map("AddV2", other);
  }

  sub(other: Value | number): Value {
    return this.map("Sub", other);
  }

  mul(other: Value | number): Value {
    return this.map("Mul", other);
  }

  div(other: Value | number): Value {
    return this.map("RealDiv", other);
  }

  /** 1 where the comparison holds, and 0 elsewhere. */
  compare(operation: "Equal" | "Greater" | "GreaterEqual", other: Value | number): Value {
    return this.map(operation, other).cast("float32");
  }

  cast(type: TypeName): Value {
    return execute("Cast", [this], { DstT: { type: TYPE_CODES[type] } });
  }

  /** Keeps the reduced axes, with size 1. */
  reduce(operation: "Sum" | "Mean" | "Max", axes: readonly number[] = [-1]): Value {
    return axes.length === 0 ? this : execute(operation, [this, integers(axes)], { keep_dims: true });
  }

  /** Undoes a broadcast from `shape`, as its gradient does. */
  sumTo(shape: Shape): Value {
    const added = this.shape.length - shape.length;
    const stretched = [...this.shape.keys()].filter((axis) => this.shape[axis] !== (shape[axis - added] ?? 1));
    return this.reduce("Sum", stretched).reshape(shape);
  }

  reshape(shape: Shape): Value {
    const same = shape.length === this.shape.length && shape.every((size, axis) => size === this.shape[axis]);
    return same ? this : execute("Reshape", [this, integers(shape)]);
  }

  broadcastTo(shape: Shape): Value {
    const stretches = elementCount(shape) !== elementCount(this.shape);
    return stretches ? execute("BroadcastTo", [this, integers(shape)]) : this.reshape(shape);
  }

  permute(axes: readonly number[]): Value {
    return axes.every((axis, i) => axis === i) ? this : execute("Transpose", [this, integers(axes)]);
  }

  swapAxes(first: number, second: number): Value {
    return this.permute([...this.shape.keys()].with(first, second).with(second, first));
  }

  slice(axis: number, start: number, end: number): Value {
    if (end - start === this.shape[axis]) return this;
    const corner = this.shape.map(() => 0).with(axis, start);
    return execute("Slice", [this, integers(corner), integers(this.shape.with(axis, end - start))]);
  }

  /**
   * Two matrices, or two batches of one length. Either may be read as transposed at no cost. Never let it broadcast:
   * on oneDNN, shapes such as [7, 1, 3, 4] by [4, 5] give wrong values and corrupt the heap.
   */
  matmul(other: Value, { transposeLeft = false, transposeRight = false } = {}): Value {
    return execute("BatchMatMulV2", [this, other], { adj_x: transposeLeft, adj_y: transposeRight });
  }
}
