import { SurgkitError } from "@surgkit/base";
import { checkInteger, distinct, invalidArgument } from "@surgkit/base/internal";
import type { BinaryOperation, Operations, Reduction, UnaryOperation } from "./backend.js";
import type { DType } from "./dtype.js";
import type { Engine } from "./engine.js";
import { adopt, scope } from "./scope.js";
import { broadcastShapes, checkShape, elementCount, expectShape, formatShape } from "./shape.js";
import { resolveAxis, resolveReshape, type Shape } from "./shape.js";

// A safety net only: finalizers wait for the event loop, so a synchronous loop would free nothing.
const forgotten = new FinalizationRegistry<{ engine: Engine; handle: unknown }>(({ engine, handle }) =>
  engine.release(handle),
);

/** Checks that `tensors` can meet in one floating-point operation, and returns that operation's implementations. */
export function floatOperations(operation: string, first: Tensor, ...rest: Tensor[]): Operations<unknown> {
  if (first.dtype === "int32") throw invalidArgument(`${operation}: needs floating-point values. Use to("float32").`);
  checkAlike(operation, first, rest);
  return first.engine.backend.operations;
}

export function checkAlike(operation: string, first: Tensor, rest: readonly Tensor[]): void {
  for (const other of rest) {
    if (other.engine !== first.engine) throw invalidArgument(`${operation}: the tensors belong to different engines.`);
    if (other.dtype !== first.dtype) {
      throw invalidArgument(`${operation}: cannot mix ${first.dtype} and ${other.dtype}. Convert one with to().`);
    }
  }
}

/**
 * An immutable array of numbers on an engine's device. Methods borrow their arguments and return a new tensor, which
 * belongs to the enclosing `scope`, or to the caller when there is none. Negative axes count from the end.
 */
export class Tensor implements Disposable {
  readonly engine: Engine;
  readonly shape: Shape;
  readonly dtype: DType;
  #handle: unknown;

  /** @internal Takes over `handle`. */
  constructor(engine: Engine, handle: unknown, shape: Shape, dtype: DType) {
    this.engine = engine;
    this.shape = shape;
    this.dtype = dtype;
    this.#handle = handle;
    engine.liveTensors++;
    adopt(this);
  }

  /** @internal Watching costs the garbage collector time, so only tensors that could be forgotten are watched. */
  leaveToOwner(): void {
    if (this.#handle !== undefined) forgotten.register(this, { engine: this.engine, handle: this.#handle }, this);
  }

  /** @internal */
  get handle(): unknown {
    if (this.#handle !== undefined) return this.#handle;
    const tensor = `A ${formatShape(this.shape)} tensor`;
    throw new SurgkitError("DISPOSED", `${tensor} was used after it was freed. Return it from its scope to keep it.`);
  }

  /** @internal A tensor on the same engine. */
  derive(handle: unknown, shape: Shape = this.shape, dtype: DType = this.dtype): Tensor {
    return new Tensor(this.engine, handle, shape, dtype);
  }

  get size(): number {
    return elementCount(this.shape);
  }

  /** Frees this reference. Views of it stay valid, and a second call does nothing. */
  dispose(): void {
    if (this.#handle === undefined) return;
    forgotten.unregister(this);
    this.engine.release(this.#handle);
    this.#handle = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** Another reference to the same values, with a lifetime of its own. Nothing is copied. */
  alias(): Tensor {
    return this.derive(this.engine.backend.alias(this.handle));
  }

  /** The same values, through which no gradient flows. */
  detach(): Tensor {
    return this.derive(this.engine.backend.autograd.detach(this.handle));
  }

  to(dtype: DType): Tensor {
    this.engine.checkType(dtype);
    return dtype === this.dtype
      ? this.alias()
      : this.derive(this.#operations.cast(this.handle, dtype), this.shape, dtype);
  }

  /** A copy of the values in row-major order. */
  toFloat32Array(): Float32Array {
    return scope(() => new Float32Array(this.engine.backend.toBytes(this.to("float32").handle)));
  }

  /** A flat copy of the values in row-major order. */
  toArray(): number[] {
    return [
      ...(this.dtype === "int32" ? new Int32Array(this.engine.backend.toBytes(this.handle)) : this.toFloat32Array()),
    ];
  }

  item(): number {
    if (this.size !== 1) throw invalidArgument(`item: needs one element, not shape ${formatShape(this.shape)}.`);
    return this.toArray()[0]!;
  }

  add(other: Tensor | number): Tensor {
    return this.#binary("add", other);
  }

  sub(other: Tensor | number): Tensor {
    return this.#binary("sub", other);
  }

  mul(other: Tensor | number): Tensor {
    return this.#binary("mul", other);
  }

  div(other: Tensor | number): Tensor {
    return this.#binary("div", other);
  }

  maximum(other: Tensor | number): Tensor {
    return this.#binary("maximum", other);
  }

  neg(): Tensor {
    return this.#unary("neg");
  }

  exp(): Tensor {
    return this.#unary("exp");
  }

  log(): Tensor {
    return this.#unary("log");
  }

  sqrt(): Tensor {
    return this.#unary("sqrt");
  }

  square(): Tensor {
    return this.mul(this);
  }

  tanh(): Tensor {
    return this.#unary("tanh");
  }

  sigmoid(): Tensor {
    return this.#unary("sigmoid");
  }

  silu(): Tensor {
    return this.#unary("silu");
  }

  gelu(form: "exact" | "tanh" = "exact"): Tensor {
    return this.#unary(form === "tanh" ? "geluTanh" : "gelu");
  }

  /** Over every axis unless some are given. */
  sum(axes?: number | readonly number[], options?: { keepAxes?: boolean }): Tensor {
    return this.#reduce("sum", axes, options?.keepAxes);
  }

  mean(axes?: number | readonly number[], options?: { keepAxes?: boolean }): Tensor {
    return this.#reduce("mean", axes, options?.keepAxes);
  }

  max(axes?: number | readonly number[], options?: { keepAxes?: boolean }): Tensor {
    return this.#reduce("max", axes, options?.keepAxes);
  }

  /** The int32 position of the largest value along `axis`. Ties go to the first. */
  argmax(axis = -1): Tensor {
    const along = resolveAxis("argmax", axis, this.shape);
    const handle = floatOperations("argmax", this).argmax(this.handle, along);
    return this.derive(handle, this.shape.toSpliced(along, 1), "int32");
  }

  softmax(axis = -1): Tensor {
    return this.derive(floatOperations("softmax", this).softmax(this.handle, resolveAxis("softmax", axis, this.shape)));
  }

  logSoftmax(axis = -1): Tensor {
    const along = resolveAxis("logSoftmax", axis, this.shape);
    return this.derive(floatOperations("logSoftmax", this).logSoftmax(this.handle, along));
  }

  /** [..., M, K] times [..., K, N]. The leading axes broadcast. */
  matmul(other: Tensor): Tensor {
    const [a, b] = [this.shape, other.shape];
    if (a.length < 2 || b.length < 2 || a.at(-1) !== b.at(-2)) {
      throw invalidArgument(`matmul: needs [..., M, K] and [..., K, N], not ${formatShape(a)} and ${formatShape(b)}.`);
    }
    const shape = [...broadcastShapes("matmul", a.slice(0, -2), b.slice(0, -2)), a.at(-2)!, b.at(-1)!];
    return this.derive(floatOperations("matmul", this, other).matmul(this.handle, other.handle), shape);
  }

  /** One size may be -1, which stands for whatever remains. */
  reshape(shape: Shape): Tensor {
    const resolved = resolveReshape(this.shape, shape);
    return this.derive(this.#operations.reshape(this.handle, resolved), resolved);
  }

  permute(axes: readonly number[]): Tensor {
    const order = axes.map((axis) => resolveAxis("permute", axis, this.shape));
    if (order.length !== this.shape.length || new Set(order).size !== order.length) {
      throw invalidArgument(`permute: ${formatShape(axes)} must name each axis of ${formatShape(this.shape)} once.`);
    }
    const shape = order.map((axis) => this.shape[axis]!);
    return this.derive(this.#operations.permute(this.handle, order), shape);
  }

  /** Swaps two axes. */
  transpose(first = -2, second = -1): Tensor {
    const [a, b] = [resolveAxis("transpose", first, this.shape), resolveAxis("transpose", second, this.shape)];
    return this.permute([...this.shape.keys()].with(a, b).with(b, a));
  }

  broadcastTo(shape: Shape): Tensor {
    checkShape("broadcastTo", shape);
    expectShape("broadcastTo", "the result", broadcastShapes("broadcastTo", this.shape, shape), shape);
    return this.derive(this.#operations.broadcastTo(this.handle, shape), [...shape]);
  }

  /** Positions from `start` up to but excluding `end`, which defaults to the end of the axis. */
  slice(axis: number, start: number, end?: number): Tensor {
    const along = resolveAxis("slice", axis, this.shape);
    const stop = end ?? this.shape[along]!;
    checkInteger("slice: end", stop, 0, this.shape[along]);
    checkInteger("slice: start", start, 0, stop);
    return this.derive(this.#operations.slice(this.handle, along, start, stop), this.shape.with(along, stop - start));
  }

  /** The positions `indices` of an axis, in that order. They may repeat. */
  take(axis: number, indices: ArrayLike<number>): Tensor {
    const along = resolveAxis("take", axis, this.shape);
    const checked = Int32Array.from(indices, (index) => {
      checkInteger("take: an index", index, 0, this.shape[along]! - 1);
      return index;
    });
    return this.derive(this.#operations.take(this.handle, along, checked), this.shape.with(along, checked.length));
  }

  get #operations(): Operations<unknown> {
    return this.engine.backend.operations;
  }

  #unary(operation: UnaryOperation): Tensor {
    return this.derive(floatOperations(operation, this).unary(operation, this.handle));
  }

  #binary(operation: BinaryOperation, other: Tensor | number): Tensor {
    if (typeof other === "number") {
      return this.derive(floatOperations(operation, this).withScalar(operation, this.handle, other));
    }
    const shape = broadcastShapes(operation, this.shape, other.shape);
    return this.derive(floatOperations(operation, this, other).binary(operation, this.handle, other.handle), shape);
  }

  #reduce(operation: Reduction, axes: number | readonly number[] | undefined, keepAxes = false): Tensor {
    const operations = floatOperations(operation, this);
    const given = typeof axes === "number" ? [axes] : (axes ?? [...this.shape.keys()]);
    const reduced = distinct(given.map((axis) => resolveAxis(operation, axis, this.shape)));
    if (reduced.length === 0) return this.alias();
    const keptShape = this.shape.map((size, axis) => (reduced.includes(axis) ? 1 : size));
    const kept = this.derive(operations.reduce(operation, this.handle, reduced), keptShape);
    if (keepAxes) return kept;
    using temporary = kept;
    return temporary.reshape(this.shape.filter((_, axis) => !reduced.includes(axis)));
  }
}
