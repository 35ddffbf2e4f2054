// Values are copied both ways, so neither side can free or change the other's. TensorFlow.js is described by what we
// call, so that these types need no package of it and fit any: tfjs-node-gpu, tfjs-node or plain tfjs.
import { SurgkitError } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { Tensor, type Engine } from "@surgkit/core";

interface TfTensor {
  readonly shape: readonly number[];
  readonly dtype: string;
  readonly isDisposed: boolean;
  dataSync(): ArrayLike<number>;
}

interface TfModule<T> {
  tensor(values: Float32Array | Int32Array, shape: number[], dtype: "float32" | "int32"): T;
}

const hasMethod = (object: unknown, name: string): boolean =>
  typeof (object as Record<string, unknown> | null | undefined)?.[name] === "function";

/** A copy of a float32 or int32 `tf.Tensor`. It belongs to the enclosing `scope`; `source` stays the caller's. */
export function fromTfTensor(engine: Engine, source: TfTensor): Tensor {
  if (!hasMethod(engine, "tensor") || !hasMethod(source, "dataSync")) {
    throw invalidArgument("fromTfTensor: needs an engine, then a tf.Tensor.");
  }
  const { shape, dtype, isDisposed } = source;
  if (isDisposed) {
    throw new SurgkitError("DISPOSED", "fromTfTensor: the tf.Tensor was freed. Return it from its tf.tidy to keep it.");
  }
  if (dtype !== "float32" && dtype !== "int32") {
    throw invalidArgument(`fromTfTensor: needs float32 or int32, not ${dtype}. Convert it with tf.cast.`);
  }
  return engine.tensor(source.dataSync(), shape, dtype);
}

/**
 * A copy of `source` made by `tf`, the caller's own TensorFlow.js module. It belongs to the enclosing `tf.tidy`, or to
 * the caller when there is none. No gradient flows between the two.
 */
export function toTfTensor<T>(tf: TfModule<T>, source: Tensor): T {
  if (!hasMethod(tf, "tensor") || !(source instanceof Tensor)) {
    throw invalidArgument("toTfTensor: needs the TensorFlow.js module, then a Surgkit tensor.");
  }
  const shape = [...source.shape];
  if (source.dtype === "int32") return tf.tensor(Int32Array.from(source.toArray()), shape, "int32");
  return tf.tensor(source.toFloat32Array(), shape, "float32");
}
