import { join } from "node:path";
import { writeAtomically } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { writeTemporaryTensors } from "@surgkit/core/internal";
import { loadTensor, readSafetensors } from "@surgkit/core/weights";
import type { ModelConfig, Stack } from "../model/config.js";
import { partOf, type Network } from "../model/network.js";
import { storedRecord, type ModelRecord } from "./record.js";
import type { Classes } from "./source.js";
import { INFLATED_TYPE, MULTI_LABEL } from "./transformers.js";

const stackJson = (prefix: string, { width, layers, heads, mlpWidth }: Stack): object => ({
  [`${prefix}hidden_size`]: width,
  [`${prefix}num_hidden_layers`]: layers,
  [`${prefix}num_attention_heads`]: heads,
  [`${prefix}intermediate_size`]: mlpWidth,
});

function configJson(config: ModelConfig, architecture: string, classes: Classes | undefined): object {
  return {
    ...(config.positions === "learned"
      ? { model_type: INFLATED_TYPE }
      : { model_type: "videomae", architectures: [architecture] }),
    ...stackJson("", config.encoder),
    ...stackJson("decoder_", config.decoder),
    image_size: config.imageSize,
    patch_size: config.patchSize,
    num_frames: config.frames,
    tubelet_size: config.tubelet,
    hidden_act: "gelu",
    layer_norm_eps: config.epsilon,
    qkv_bias: config.biases,
    norm_pix_loss: config.normalisedTargets,
    // In transformers, this is what decides whether the encoder ends in a norm.
    use_mean_pooling: classes !== undefined || !config.finalNorm,
    ...(classes && {
      id2label: Object.fromEntries(classes.names.entries()),
      label2id: Object.fromEntries(classes.names.map((name, id) => [name, id])),
      problem_type: classes.multiLabel ? MULTI_LABEL : "single_label_classification",
    }),
  };
}

function preprocessorJson({ imageSize, mean, std }: ModelConfig): object {
  const sizes = { size: { shortest_edge: imageSize }, crop_size: { height: imageSize, width: imageSize } };
  return { image_processor_type: "VideoMAEImageProcessor", ...sizes, resample: 2, image_mean: mean, image_std: std };
}

interface ModelContents {
  engine: Engine;
  network: Network;
  record: ModelRecord;
  classes?: Classes;
  /** A training checkpoint, whose float32 weights are written in place of the network's own. */
  trained?: string;
  /** A key file under which the operations are hashed too. */
  key?: string;
}

/** Writes a model in transformers' layout. config.json comes last, so a folder that has one is whole. */
export async function writeModel(
  folder: string,
  { engine, network, record, classes, trained, key }: ModelContents,
): Promise<void> {
  const masters = trained === undefined ? undefined : await readSafetensors(trained);
  const weights = network.parameters.entries();
  await writeTemporaryTensors(join(folder, "model.safetensors"), () =>
    weights.map(([name, { value }]) => {
      const master = masters?.get(name);
      return [name, master ? loadTensor(engine, master, "float32") : value.alias()];
    }),
  );
  const bare = weights.some(([name]) => partOf(name) === "decoder") ? "VideoMAEForPreTraining" : "VideoMAEModel";
  const config = {
    ...configJson(network.config, classes ? "VideoMAEForVideoClassification" : bare, classes),
    surgkit: await storedRecord(record, key),
  };
  const files = { "preprocessor_config.json": preprocessorJson(network.config), "config.json": config };
  for (const [name, json] of Object.entries(files))
    await writeAtomically(join(folder, name), JSON.stringify(json, null, 2));
}
