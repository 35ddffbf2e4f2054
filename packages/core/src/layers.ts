// Each layer declares its weights under PyTorch's names and shapes, and the ParameterSet owns them.
import type { Activation } from "./backend.js";
import { layerNorm, linear, rmsNorm } from "./operations.js";
import type { Parameter, ParameterSet } from "./parameter.js";
import { scope } from "./scope.js";
import type { Tensor } from "./tensor.js";

/** Adds `scale · up · down` to a layer's weight. */
export interface LowRankUpdate {
  down: Parameter;
  up: Parameter;
  scale: number;
}

const linearLayers = new WeakMap<Parameter, Linear>();

function activate(x: Tensor, activation: Activation): Tensor {
  return activation === "silu" ? x.silu() : x.gelu(activation === "gelu" ? "exact" : "tanh");
}

export class Linear {
  readonly weight: Parameter;
  readonly bias: Parameter | undefined;
  /** @internal Set by `Lora`. */
  update: LowRankUpdate | undefined;

  constructor(parameters: ParameterSet, inputs: number, outputs: number, { bias = true } = {}) {
    this.weight = parameters.declare("weight", [outputs, inputs]);
    this.bias = bias ? parameters.declare("bias", [outputs]) : undefined;
    linearLayers.set(this.weight, this);
  }

  /** @internal */
  static withWeight(weight: Parameter): Linear | undefined {
    return linearLayers.get(weight);
  }

  /** An engine may fuse `activation` into the product. */
  forward(x: Tensor, activation?: Activation): Tensor {
    const { weight, bias, update } = this;
    if (!update) return linear(x, weight.value, { bias: bias?.value, activation });
    return scope(() => {
      const change = linear(linear(x, update.down.value).mul(update.scale), update.up.value);
      const sum = linear(x, weight.value, { bias: bias?.value }).add(change);
      return activation ? activate(sum, activation) : sum;
    });
  }
}

export class LayerNorm {
  readonly weight: Parameter;
  readonly bias: Parameter;

  constructor(
    parameters: ParameterSet,
    width: number,
    readonly epsilon: number,
  ) {
    this.weight = parameters.declare("weight", [width]);
    this.bias = parameters.declare("bias", [width]);
  }

  forward(x: Tensor): Tensor {
    return layerNorm(x, this.weight.value, this.bias.value, this.epsilon);
  }
}

export class RmsNorm {
  readonly weight: Parameter;

  constructor(
    parameters: ParameterSet,
    width: number,
    readonly epsilon: number,
  ) {
    this.weight = parameters.declare("weight", [width]);
  }

  forward(x: Tensor): Tensor {
    return rmsNorm(x, this.weight.value, this.epsilon);
  }
}

export class Embedding {
  readonly weight: Parameter;

  constructor(parameters: ParameterSet, rows: number, width: number) {
    this.weight = parameters.declare("weight", [rows, width]);
  }

  /** Returns [ids, width]. */
  forward(ids: ArrayLike<number>): Tensor {
    return this.weight.value.take(0, ids);
  }
}
