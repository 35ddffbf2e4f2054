import type { TaskOptions } from "@surgkit/base";
import { digestJson, distinct } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { checkWeights, digestWeights, normalizePixels, runStages } from "@surgkit/core/internal";
import { loadParameters } from "@surgkit/core/weights";
import { cachedForFiles } from "@surgkit/video/internal";
import { DEFAULT_ENCODER, resizingFirst, type Encoder } from "../encoder.js";
import { onFirstUse } from "../lazy.js";
import { openImageCheckpoint } from "./find.js";
import { ImageNetwork, type ImageCheckpoint } from "./network.js";
import { encodeSentences } from "./text-tower.js";

/** Part of an encoder's id. Raise it when the same frame and weights would give another vector. */
const VERSION = 1;

export interface ImageEncoderOptions extends TaskOptions {
  engine: Engine;
  /** A name on the Hub, a folder, or a `.pth` file. The default is `DEFAULT_ENCODER`. */
  model?: string;
  /** Told what had to be assumed about a checkpoint. Without it, that is a process warning. */
  onNotice?: (text: string) => void;
}

/** Trained models name their encoder by this, so it leaves out the engine and device, which change only roundings. */
async function idOf({ model, weights }: ImageCheckpoint, engine: Engine, signal?: AbortSignal): Promise<string> {
  const { tower, pooling, resize, mean, deviation } = model;
  const entries = [...weights.keys()].sort().map((name) => weights.get(name)!);
  const places = entries.map(({ offset, bytes, shape, type }) => [offset, bytes, shape, type]);
  const hash = await cachedForFiles(`weights ${digestJson(places)}`, distinct(entries.map(({ path }) => path)), () =>
    digestWeights(
      entries.map(({ shape }) => shape),
      entries,
      signal,
    ),
  );
  const settings = [tower.heads, tower.positions, tower.activation, tower.epsilon, pooling];
  const preprocessing = [resize.width, resize.height, resize.filter, mean, deviation];
  return `vit ${digestJson([VERSION, hash, settings, preprocessing]).slice(0, 32)} ${engine.dtype}`;
}

/**
 * An image encoder, which gives one vector for a frame: SigLIP or SigLIP 2, DINOv2, or a ViT. Its weights are checked
 * now, and loaded when it first encodes. Frames are encoded one at a time, so no vector depends on another frame.
 */
export async function loadImageEncoder(options: ImageEncoderOptions): Promise<Encoder & Disposable> {
  const { engine, model: source = DEFAULT_ENCODER, signal, onProgress } = options;
  const checkpoint = await openImageCheckpoint(source, { signal, onProgress });
  const { model, weights, notices, text } = checkpoint;
  checkWeights(new ImageNetwork(model).parameters, weights, source);
  for (const notice of notices) (options.onNotice ?? process.emitWarning.bind(process))(notice);
  const lazy = onFirstUse(async (signal) => {
    const network = new ImageNetwork(model);
    await loadParameters(network.parameters, weights, { engine, source, signal }).catch((error: unknown) => {
      network[Symbol.dispose]();
      throw error;
    });
    return network;
  });
  const encodeResized: Encoder["encode"] = ([frame], { signal }) =>
    lazy.use(signal, async ({ stages }) => {
      using pixels = engine.tensor(normalizePixels(frame!.data, model), [1, frame!.height, frame!.width, 3]);
      using vector = await runStages(pixels, stages, signal);
      return { data: vector.toFloat32Array(), shape: [model.tower.width] };
    });
  return {
    id: await idOf(checkpoint, engine, signal),
    frames: 1,
    encode: resizingFirst(() => [model.resize], encodeResized),
    ...(text && { encodeText: (sentences, task) => encodeSentences(text, sentences, { ...task, engine }) }),
    [Symbol.dispose]: () => lazy[Symbol.dispose](),
  };
}
