// An image encoder: the vision transformer, and one vector from its tokens. Axes: N tokens, D width.
import { attention, LayerNorm, Linear, ParameterSet, type Tensor } from "@surgkit/core";
import { joinHeads, splitHeads, VisionTransformer, type Stage, type TowerConfig } from "@surgkit/core/internal";
import type { WeightEntry } from "@surgkit/core/weights";
import type { ResizeOptions } from "@surgkit/video";
import type { TextCheckpoint } from "./text-tower.js";

export interface ImageModel {
  tower: TowerConfig;
  /** `mean` is of the patches. `normed mean` has its norm after that, in place of the tower's last. */
  pooling: "attention" | "class" | "mean" | "normed mean";
  /** A whole frame is squeezed to this, since a crop would cut off the instruments at its sides. */
  resize: ResizeOptions;
  mean: readonly number[];
  deviation: readonly number[];
}

/** A checkpoint, with its weights under the network's names. */
export interface ImageCheckpoint {
  model: ImageModel;
  weights: Map<string, WeightEntry>;
  /** What had to be assumed. */
  notices: string[];
  text?: TextCheckpoint;
}

export const IMAGENET = { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };

/** DINOv2 learnt its positions at 518 px, which is slow. This is 392 by 224, near the shape of a surgical frame. */
export const dinoSize = (patchSize: number): Pick<ResizeOptions, "width" | "height"> => ({
  width: 28 * patchSize,
  height: 16 * patchSize,
});

/** SigLIP's: a learnt query attends to the tokens, and an MLP follows. */
function attentionPooling(
  parameters: ParameterSet,
  { width, mlpWidth, heads, epsilon, activation }: TowerConfig,
): Stage {
  const probe = parameters.declare("probe", [1, 1, width]);
  const projection = (name: string): Linear => new Linear(parameters.under(`attention.${name}_proj`), width, width);
  const [query, key, value, output] = [projection("q"), projection("k"), projection("v"), projection("out")];
  const norm = new LayerNorm(parameters.under("layernorm"), width, epsilon);
  const up = new Linear(parameters.under("mlp.fc1"), width, mlpWidth);
  const down = new Linear(parameters.under("mlp.fc2"), mlpWidth, width);
  return (tokens) => {
    const split = (layer: Linear, x: Tensor): Tensor => splitHeads(layer.forward(x), heads);
    const pooled = output.forward(
      joinHeads(attention(split(query, probe.value), split(key, tokens), split(value, tokens))),
    );
    return pooled.add(down.forward(up.forward(norm.forward(pooled), activation)));
  };
}

/** From [1, N, D] to D numbers. */
function declarePooling(parameters: ParameterSet, { tower, pooling }: ImageModel): Stage {
  if (pooling === "attention") return attentionPooling(parameters, tower);
  if (pooling === "class") return (tokens) => tokens.slice(1, 0, 1);
  const norm = pooling === "normed mean" && new LayerNorm(parameters.under("layernorm"), tower.width, tower.epsilon);
  return (tokens) => {
    const mean = tokens.slice(1, (tower.classToken ? 1 : 0) + (tower.registers ?? 0)).mean(1);
    return norm ? norm.forward(mean) : mean;
  };
}

export class ImageNetwork implements Disposable {
  readonly parameters = new ParameterSet();
  /** From the normalised pixels of one frame, [1, height, width, 3], to its vector. */
  readonly stages: Stage[];

  constructor(model: ImageModel) {
    const { stages } = new VisionTransformer(this.parameters, model.tower);
    this.stages = [...stages, declarePooling(this.parameters.under("head"), model)];
  }

  [Symbol.dispose](): void {
    this.parameters.dispose();
  }
}
