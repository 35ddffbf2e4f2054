// A model whose weights are in memory, and what it can say about itself.
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { scope, type Engine } from "@surgkit/core";
import { loadNetwork, type NetworkPurpose } from "./checkpoint/load.js";
import type { Classes, ModelSource } from "./checkpoint/source.js";
import type { ViewConfig } from "./data/read-views.js";
import { encoderFingerprint } from "./model/fingerprint.js";
import type { Network } from "./model/network.js";

export interface LoadedModel {
  engine: Engine;
  source: ModelSource;
  network: Network;
  viewConfig: ViewConfig;
  /** The real time between the frames that it was trained on. */
  frameSeconds: number;
  /** Of the encoder's weights, which are hashed when it is first asked for. */
  fingerprint: () => string;
}

/** For a model that does not say: VideoMAE's every fourth frame, of video at 30 a second. */
const USUAL_SAMPLING = { stride: 4, frameSeconds: null, framing: "crop", realSeconds: { median: 0.133333 } } as const;

export async function loadModel(
  source: ModelSource,
  purpose: NetworkPurpose,
  options: TaskOptions & { engine: Engine; seed?: number },
): Promise<LoadedModel> {
  const network = await loadNetwork(source, purpose, options);
  const { realSeconds, ...sampling } = source.record.sampling ?? USUAL_SAMPLING;
  const viewConfig = { ...sampling, frames: source.config.frames, side: source.config.imageSize };
  let hash: string | undefined;
  const fingerprint = (): string => (hash ??= encoderFingerprint(network));
  return { engine: options.engine, source, network, viewConfig, frameSeconds: realSeconds.median, fingerprint };
}

export function classesOf({ source }: LoadedModel): Classes {
  if (source.classes) return source.classes;
  throw invalidArgument(`${source.name} has no classifier. Train one with "surgkit mae finetune".`);
}

/** From the embeddings of one clip's views to the probability of each class, or of those `among`, averaged over the views. */
export function probabilitiesOf(model: LoadedModel, embeddings: Float32Array, among?: readonly number[]): number[] {
  const [{ engine, network }, { width }] = [model, model.network.config.encoder];
  return scope(() => {
    const all = network.logits(engine.tensor(embeddings, [embeddings.length / width, width]));
    const logits = among ? all.take(1, among) : all;
    return (classesOf(model).multiLabel ? logits.sigmoid() : logits.softmax()).mean(0).toArray();
  });
}

export const byName = (names: readonly string[], scores: readonly number[]): Record<string, number> =>
  Object.fromEntries(names.map((name, i) => [name, Number(scores[i]!.toPrecision(6))]));
