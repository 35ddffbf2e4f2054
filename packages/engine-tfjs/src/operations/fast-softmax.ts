// oneDNN's softmax is twice as fast as TensorFlow's own, which saves a tenth of a vision tower's time. TensorFlow
// keeps it under a private name, and chooses it only inside graphs.
import { elementCount } from "@surgkit/core/experimental";
import { binding } from "../binding.js";
import { execute, filled, type Value } from "../value.js";

/** oneDNN compiles code for each new shape, which the short, growing rows of decoding would not repay. */
const LEAST_ELEMENTS = 2 ** 18;

const oneDnnSoftmax = (rows: Value): Value => execute("_MklSoftmax", [rows], { _kernel: "MklNameChangeOp" });

function probeOneDnn(): boolean {
  if (process.env.TF_ENABLE_ONEDNN_OPTS !== "1" || binding().isUsingGpuDevice()) return false;
  try {
    oneDnnSoftmax(filled([2, 2], 0));
    return true;
  } catch {
    // A user's own TensorFlow may be built without it.
    return false;
  }
}

let hasOneDnn: boolean | undefined;

/** Over the last axis. */
export function softmaxOfScores(scores: Value): Value {
  const { shape } = scores;
  if (elementCount(shape) < LEAST_ELEMENTS || !(hasOneDnn ??= probeOneDnn())) return scores.map("Softmax");
  return oneDnnSoftmax(scores.reshape([-1, shape.at(-1)!])).reshape(shape);
}
