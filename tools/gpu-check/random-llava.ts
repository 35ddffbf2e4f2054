// A LLaVA checkpoint of any size, with random weights: the tests' tiny one, with every axis stretched.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomNormal, writeAtomically } from "@surgkit/base/internal";
import { ModelFiles, readCheckpoint } from "@surgkit/core/weights";
import { encodeImage } from "@surgkit/video";

export interface Size {
  decoder: { width: number; mlp: number; layers: number; heads: number; keyHeads: number; vocabulary: number };
  tower: { width: number; mlp: number; layers: number; heads: number };
}

export const SEVEN_B: Size = {
  decoder: { width: 3584, mlp: 18_944, layers: 28, heads: 28, keyHeads: 4, vocabulary: 152_064 },
  tower: { width: 1152, mlp: 4304, layers: 26, heads: 16 },
};

const [IMAGE, PATCH] = [384, 14];
/** As in Cholec80. */
const FRAME = { width: 854, height: 480 };

function configFor(tiny: Record<string, object>, { decoder, tower }: Size): object {
  const stack = ({ width, mlp, layers, heads }: Size["tower"]): object => ({
    hidden_size: width,
    intermediate_size: mlp,
    num_hidden_layers: layers,
    num_attention_heads: heads,
  });
  const text = { num_key_value_heads: decoder.keyHeads, vocab_size: decoder.vocabulary, layer_types: undefined };
  return {
    ...tiny,
    text_config: { ...tiny.text_config, ...stack(decoder), ...text },
    vision_config: { ...tiny.vision_config, ...stack(tower), image_size: IMAGE, patch_size: PATCH },
  };
}

async function shapesFor(tiny: string, { decoder, tower }: Size): Promise<[string, number[]][]> {
  // Each of the tiny model's sizes is a different number.
  const stretched: Record<number, number> = {
    ...{
      16: decoder.width,
      24: decoder.mlp,
      8: (decoder.width / decoder.heads) * decoder.keyHeads,
      352: decoder.vocabulary,
    },
    ...{ 12: tower.width, 20: tower.mlp, 25: Math.floor(IMAGE / PATCH) ** 2, 4: PATCH, 3: 3 },
  };
  return [...(await readCheckpoint(await ModelFiles.open(tiny)))].flatMap(([name, { shape }]) => {
    const copies = name.includes(".layers.0.")
      ? (name.startsWith("vision") ? tower : decoder).layers
      : Number(!name.includes(".layers."));
    return Array.from({ length: copies }, (_, i): [string, number[]] => [
      name.replace(".0.", `.${i}.`),
      shape.map((size) => stretched[size]!),
    ]);
  });
}

/** In bfloat16. One draw is repeated, as drawing them all would take minutes. */
function* safetensors(shapes: readonly [string, number[]][]): Generator<Uint8Array> {
  const halves = (values: Float32Array): Uint8Array =>
    new Uint8Array(Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16).buffer);
  const random = halves(randomNormal({ seed: 0, purpose: "weights" }, 4_000_037).map((value) => 0.02 * value));
  let end = 0;
  const entries = shapes.map(
    ([name, shape]) =>
      [name, { dtype: "BF16", shape, data_offsets: [end, (end += shape.reduce((a, b) => a * b, 2))] }] as const,
  );
  const header = JSON.stringify({ __metadata__: { format: "pt" }, ...Object.fromEntries(entries) });
  const padded = Buffer.from(header.padEnd(8 * Math.ceil(header.length / 8)));
  yield* [new Uint8Array(BigUint64Array.of(BigInt(padded.length)).buffer), padded];
  for (const [
    name,
    {
      shape,
      data_offsets: [from, to],
    },
  ] of entries) {
    const source = /norm\d?\.weight$/.test(name) ? halves(new Float32Array(shape[0]!).fill(1)) : random;
    for (let at = from; at < to; at += source.length) yield source.subarray(0, to - at);
  }
}

/** Fills `folder` with `model`, and with `frames`, a recording of that many. */
export async function writeRandomLlava(folder: string, tiny: string, size: Size, frames: number): Promise<void> {
  const model = join(folder, "model");
  cpSync(tiny, model, { recursive: true, filter: (path) => !path.includes(".safetensors") });
  const config = JSON.parse(readFileSync(join(tiny, "config.json"), "utf8")) as Record<string, object>;
  writeFileSync(join(model, "config.json"), JSON.stringify(configFor(config, size)));
  await writeAtomically(join(model, "model.safetensors"), safetensors(await shapesFor(tiny, size)));
  mkdirSync(join(folder, "frames"));
  for (let frame = 0; frame < frames; frame++) {
    const data = new Uint8Array(3 * FRAME.width * FRAME.height).map((_, i) => (i * (frame + 1)) % 251);
    writeFileSync(join(folder, "frames", `${frame}.png`), encodeImage({ ...FRAME, data }, "png"));
  }
}
