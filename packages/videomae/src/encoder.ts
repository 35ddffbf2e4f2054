// VideoMAE as an encoder of the one store.
import { invalidArgument } from "@surgkit/base/internal";
import { runStages } from "@surgkit/core/internal";
import { Extraction, Store, type Encoder, type Slot } from "@surgkit/features";
import type { Recording } from "@surgkit/video";
import { fixedAreas, frameOf } from "./data/framing.js";
import type { LoadedModel } from "./loaded-model.js";
import { gridOf } from "./model/config.js";
import { pixelsOf } from "./model/tubelets.js";

/** Part of an encoder's id. Raise it when the same frames and weights would give other embeddings. */
export const VERSION = 1;
/** Enough to keep the device busy. On a CPU, more would only cost memory. */
const TOKENS_AT_ONCE = { cpu: 1024, gpu: 32_768 };

/** Returns [views, width]. */
export async function embedViews(
  { engine, network }: LoadedModel,
  views: readonly Uint8Array[],
  signal?: AbortSignal,
  onDone?: (views: number) => void,
): Promise<Float32Array> {
  const { config } = network;
  const atOnce = Math.ceil(TOKENS_AT_ONCE[engine.device === "cpu" ? "cpu" : "gpu"] / gridOf(config).tokens);
  const embeddings = new Float32Array(views.length * config.encoder.width);
  for (let first = 0; first < views.length; first += atOnce) {
    onDone?.(first);
    using pixels = pixelsOf(engine, views.slice(first, first + atOnce), config);
    using embedded = await runStages(pixels, network.embedding(), signal);
    embeddings.set(embedded.toFloat32Array(), first * config.encoder.width);
  }
  return embeddings;
}

/** From a window of frames to the mean of its tokens in each crop: [crops, width]. */
export function encoderOf(model: LoadedModel, crops: number): Encoder {
  const { name, version, device, dtype } = model.engine;
  const { frames: count, side, framing } = model.viewConfig;
  return {
    id: ["videomae", VERSION, model.fingerprint(), framing, crops, name, version, device.split(":")[0], dtype].join(
      " ",
    ),
    frames: count,
    async encode(frames, task) {
      if (frames.length !== count) throw invalidArgument(`This VideoMAE takes ${count} frames, not ${frames.length}.`);
      const views = fixedAreas(frames[0]!, framing, crops).map((area) =>
        Buffer.concat(frames.map((frame) => frameOf(frame, area, side).data)),
      );
      const data = await embedViews(model, views, task.signal);
      return { data, shape: [views.length, model.network.config.encoder.width] };
    },
  };
}

/** `cache` is a folder, true for the usual store, or false for none, which spares hashing the weights. */
export function extractionOf(model: LoadedModel, crops: number, cache: boolean | string): Extraction | undefined {
  if (cache === false) return undefined;
  return new Extraction(encoderOf(model, crops), new Store(cache === true ? {} : { directory: cache }));
}

/** For windows that the loader decodes, which places their crops by the size of the recording's first frame. */
export function slotOf(extraction: Extraction, recording: Recording, windows: readonly number[][]): Promise<Slot> {
  return extraction.slot(recording, recording.at(windows.flat()), [recording.width, recording.height]);
}
