import { SurgkitError } from "@surgkit/base";
import type { Shape } from "@surgkit/core";
import { engineError, TYPE_CODES, type Addon, type Argument, type Handle, type Operator } from "./addon.js";

/** Calls an operator by its schema's name, such as `aten::add.Tensor`. The namespace defaults to `aten`. */
export type Call = (operator: string, ...args: Argument[]) => Handle;

/** libtorch's operators, as the engine calls them. */
export class Aten {
  readonly #operators = new Map<string, Operator | undefined>();

  constructor(
    readonly addon: Addon,
    readonly device: string,
  ) {}

  has(operator: string): boolean {
    return this.#find(operator) !== undefined;
  }

  readonly call: Call = (operator, ...args) => {
    const run = this.#find(operator);
    if (!run) throw new SurgkitError("ENGINE_FAILED", `This libtorch has no operator ${operator}.`);
    try {
      return run(...args);
    } catch (error) {
      throw engineError(operator, error);
    }
  };

  /** Runs several operators and releases every result but the one returned. `own` adds a handle made another way. */
  compose(steps: (call: Call, own: (handle: Handle) => Handle) => Handle): Handle {
    const made: Handle[] = [];
    const own = (handle: Handle): Handle => made[made.push(handle) - 1]!;
    try {
      return this.addon.alias(steps((operator, ...args) => own(this.call(operator, ...args)), own));
    } catch (error) {
      throw engineError("An operation", error);
    } finally {
      for (const handle of made) this.addon.release(handle);
    }
  }

  /** Copies `data` to the device. */
  fromHost(data: Float32Array | Int32Array, shape: Shape): Handle {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    const type = data instanceof Int32Array ? TYPE_CODES.int32 : TYPE_CODES.float32;
    return this.compose((call, own) =>
      call("to.device", own(this.addon.fromBytes(bytes, shape, type)), this.device, type),
    );
  }

  #find(operator: string): Operator | undefined {
    if (!this.#operators.has(operator)) {
      const [name, overload = ""] = operator.split(".") as [string, string?];
      this.#operators.set(operator, this.addon.findOperator(name.includes("::") ? name : `aten::${name}`, overload));
    }
    return this.#operators.get(operator);
  }
}
