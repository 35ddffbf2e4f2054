import { checkChoice, invalidArgument, randomNormal } from "@surgkit/base/internal";
import type { Backend } from "./backend.js";
import type { DType, FloatType } from "./dtype.js";
import { scope } from "./scope.js";
import { checkShape, elementCount, formatShape, type Shape } from "./shape.js";
import { Tensor } from "./tensor.js";

/** What every engine's `createEngine` accepts. */
export interface EngineOptions {
  /** `cpu` (the default), `cuda` or `cuda:N`. A device that is missing is an error, never a fallback. */
  device?: string;
  /** The type of new tensors and of loaded weights. The default is the fastest on this processor. */
  dtype?: FloatType;
  /** Joins the other processes that mpirun or srun started, which then share each step of training. torch only. */
  distributed?: boolean;
}

/** Makes tensors on one device. Get one from an engine package, such as `@surgkit/engine-torch`. */
export class Engine {
  readonly name: string;
  /** `cpu` or `cuda:N`. */
  readonly device: string;
  readonly dtype: FloatType;
  /** @internal */
  readonly backend: Backend;
  /** @internal */
  liveTensors = 0;

  /** @internal */
  constructor(backend: Backend, dtype: FloatType) {
    this.backend = backend;
    this.name = backend.name;
    this.device = backend.device;
    checkChoice(`With the ${backend.name} engine, dtype`, dtype, backend.floatTypes);
    this.dtype = dtype;
  }

  /** How many processes train together. */
  get ranks(): number {
    return this.backend.ranks?.count ?? 1;
  }

  /** This one's place among them, from 0. Only the first writes checkpoints and results. */
  get rank(): number {
    return this.backend.ranks?.rank ?? 0;
  }

  /** Returns once every rank has called it. Alone, it returns at once. */
  waitForRanks(): void {
    this.backend.ranks?.gather("waiting");
  }

  /** The version of the library that computes. */
  get version(): string {
    return this.backend.version;
  }

  /** Copies row-major `values`. An Int32Array gives an int32 tensor unless `dtype` says otherwise. */
  tensor(values: ArrayLike<number>, shape: Shape = [values.length], dtype?: DType): Tensor {
    checkShape("tensor", shape);
    if (values.length !== elementCount(shape)) {
      throw invalidArgument(`tensor: ${values.length} values do not fill shape ${formatShape(shape)}.`);
    }
    const type = dtype ?? (values instanceof Int32Array ? "int32" : this.dtype);
    const Host = type === "int32" ? Int32Array : Float32Array;
    const handle = this.backend.fromHost(values instanceof Host ? values : new Host(values), shape);
    return scope(() => new Tensor(this, handle, [...shape], type === "int32" ? type : "float32").to(type));
  }

  full(shape: Shape, value: number, dtype: DType = this.dtype): Tensor {
    checkShape("full", shape);
    this.checkType(dtype);
    return new Tensor(this, this.backend.full(shape, value, dtype), [...shape], dtype);
  }

  zeros(shape: Shape, dtype: DType = this.dtype): Tensor {
    return this.full(shape, 0, dtype);
  }

  /** Standard normal values that depend on `seed` alone, whatever the engine and device. */
  randomNormal(shape: Shape, { seed, dtype }: { seed: number; dtype?: FloatType }): Tensor {
    checkShape("randomNormal", shape);
    return this.tensor(randomNormal({ seed, purpose: "randomNormal" }, elementCount(shape)), shape, dtype);
  }

  /** How many tensors are alive, which shows a leak, and how many bytes the device still has free. */
  memory(): { tensors: number; availableBytes: number } {
    return { tensors: this.liveTensors, availableBytes: this.backend.availableMemory() };
  }

  /** @internal */
  checkType(dtype: DType): void {
    if (dtype !== "int32") checkChoice(`With the ${this.name} engine, a float type`, dtype, this.backend.floatTypes);
  }

  /** @internal */
  release(handle: unknown): void {
    this.backend.release(handle);
    this.liveTensors--;
  }
}

export function defineEngine<H>(backend: Backend<H>, dtype: FloatType): Engine {
  return new Engine(backend, dtype);
}
