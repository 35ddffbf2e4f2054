// Finds a model's weights, in whichever layout they are.
import { stat } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { geometryOf, originalConfig, type Architecture } from "../model/config.js";
import { openOriginal } from "./original.js";
import { freshRecord, RANDOM_WEIGHTS } from "./record.js";
import { hasDecoder, type ModelSource } from "./source.js";
import { openTransformers } from "./transformers.js";

export interface SourceOptions extends TaskOptions {
  /** A folder, a name on the Hub, or a `.pth` file. With null, the weights are random. */
  model: string | null;
  architecture?: Architecture | null;
  frames?: number | null;
}

async function find({ model, architecture, signal, onProgress }: SourceOptions): Promise<ModelSource> {
  const geometry = architecture ? geometryOf(architecture) : undefined;
  if (model === null) {
    const config = originalConfig(geometry ?? geometryOf("base"));
    const name = RANDOM_WEIGHTS;
    return { name, kind: "random", config, entries: new Map(), record: freshRecord(name, config.headEpsilon) };
  }
  const isFile = (await stat(model).catch(() => undefined))?.isFile() ?? /\.(pth?|bin)$/i.test(model);
  if (isFile) return openOriginal(model, geometry);
  const source = await openTransformers(model, { signal, onProgress });
  if (!geometry) return source;
  const decoder = hasDecoder(source) ? source.config.decoder : geometry.decoder;
  const config = { ...source.config, decoder };
  if (isDeepStrictEqual(config, { ...config, ...geometry, decoder })) return { ...source, config };
  throw invalidArgument(`architecture: it differs from that of ${model}. Leave it out, since the model has its own.`);
}

export async function openSource(options: SourceOptions): Promise<ModelSource> {
  const source = await find(options);
  const { config, kind, name } = source;
  const frames = options.frames ?? config.frames;
  if (frames !== config.frames && config.positions === "learned" && kind !== "image") {
    throw invalidArgument(
      `frames: ${name} has learned positions for ${config.frames} frames, so it cannot take ${frames}.`,
    );
  }
  return { ...source, config: { ...config, frames } };
}
