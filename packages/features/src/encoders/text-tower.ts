// SigLIP's text tower. It is used once, on a few sentences, so only one block's weights are in memory at a time.
import type { TaskOptions } from "@surgkit/base";
import { digestJson, distinct, messageOf } from "@surgkit/base/internal";
import { concat, LayerNorm, Linear, ParameterSet, scope, type Engine, type Tensor } from "@surgkit/core";
import {
  badCheckpoint,
  declareBlock,
  FETCH_AGAIN,
  runStages,
  sliceEntry,
  type BlockConfig,
  type Stage,
} from "@surgkit/core/internal";
import { loadParameters, loadTensor, type ModelFiles, type WeightEntry } from "@surgkit/core/weights";
import { cachedForFiles } from "@surgkit/video/internal";
import { z } from "zod";

export const TOKENIZER = "tokenizer.json";
const PREFIX = "text_model.";

export interface TextCheckpoint {
  files: ModelFiles;
  block: BlockConfig;
  layers: number;
  weights(): Promise<Map<string, WeightEntry>>;
}

type Compute = TaskOptions & { engine: Engine };

/** The part of the library that is used here. Its own declarations do not resolve under Node's module rules. */
type TextCodec = new (
  definition: object,
  config: object,
) => { encode(text: string): { ids: number[] }; token_to_id(token: string): number | undefined };

/** As SigLIP was trained: in lower case, and padded to the full length, since the last position is the one that is read. */
async function tokenize(files: ModelFiles, sentences: readonly string[], length: number): Promise<number[][]> {
  const { Tokenizer } = (await import("@huggingface/tokenizers")) as { Tokenizer: TextCodec };
  const config = await files.readJson("tokenizer_config.json", z.looseObject({ pad_token: z.string() }));
  const definition = await files.readJson(TOKENIZER, z.looseObject({}));
  try {
    const tokenizer = new Tokenizer(definition, config);
    const padding = z.int().parse(tokenizer.token_to_id(config.pad_token));
    return sentences.map((sentence) => {
      const { ids } = tokenizer.encode(sentence.toLowerCase());
      const kept = ids.length > length ? [...ids.slice(0, length - 1), ids.at(-1)!] : ids;
      return Array.from({ length }, (_, position) => kept[position] ?? padding);
    });
  } catch (cause) {
    const problem = `has a ${TOKENIZER} that cannot be used (${messageOf(cause)})`;
    throw badCheckpoint(files.source, problem, FETCH_AGAIN, cause);
  }
}

/** [sentences, tokens, width]. SigLIP 2's table of tokens is half of the checkpoint, so only the rows in use are read. */
async function embed(
  { files }: TextCheckpoint,
  weights: ReadonlyMap<string, WeightEntry>,
  sentences: readonly string[],
  engine: Engine,
): Promise<Tensor> {
  const [table, positions] = ["token", "position"].map((kind) =>
    weights.get(`${PREFIX}embeddings.${kind}_embedding.weight`),
  );
  const ids = positions ? (await tokenize(files, sentences, positions.shape[0]!)).flat() : [];
  if (!table || !positions || ids.some((id) => !(id < table.shape[0]!)))
    throw badCheckpoint(files.source, `has no text tower that fits its ${TOKENIZER}`, FETCH_AGAIN);
  const used = distinct(ids);
  return scope(() => {
    const rows = used.map((id) => loadTensor(engine, sliceEntry(table, id, 1)));
    const places = ids.map((id) => used.indexOf(id));
    const tokens = concat(rows, 0).take(0, places);
    return tokens.reshape([sentences.length, ...positions.shape]).add(loadTensor(engine, positions));
  });
}

async function encode(
  checkpoint: TextCheckpoint,
  weights: ReadonlyMap<string, WeightEntry>,
  sentences: readonly string[],
  { engine, signal, onProgress }: Compute,
): Promise<Float32Array[]> {
  const { files, block, layers } = checkpoint;
  const outputs = weights.get(`${PREFIX}head.weight`)?.shape[0] ?? block.width;
  const parts: [name: string, declare: (parameters: ParameterSet) => Stage][] = [
    ...Array.from({ length: layers }, (_, i): (typeof parts)[number] => [
      `encoder.layers.${i}`,
      (parameters) => declareBlock(parameters, block),
    ]),
    [
      "final_layer_norm",
      (parameters) => {
        const norm = new LayerNorm(parameters, block.width, block.epsilon);
        return (x) => norm.forward(x.slice(1, x.shape[1]! - 1));
      },
    ],
    [
      "head",
      (parameters) => {
        const head = new Linear(parameters, block.width, outputs);
        return (x) => head.forward(x);
      },
    ],
  ];
  let x = await embed(checkpoint, weights, sentences, engine);
  try {
    for (const [done, [name, declare]] of parts.entries()) {
      onProgress?.({ stage: "Encoding sentences", done, total: parts.length });
      using parameters = new ParameterSet();
      const stage = declare(parameters.under(PREFIX + name));
      const own = new Map([...weights].filter(([key]) => key.startsWith(`${PREFIX}${name}.`)));
      await loadParameters(parameters, own, { engine, source: files.source, signal });
      const next = await runStages(x, [stage], signal);
      x.dispose();
      x = next;
    }
    const all = x.toFloat32Array();
    return sentences.map((_, i) => all.slice(i * outputs, (i + 1) * outputs));
  } finally {
    x.dispose();
  }
}

/** A vector for each sentence. They are remembered until the checkpoint's files change. */
export async function encodeSentences(
  checkpoint: TextCheckpoint,
  sentences: readonly string[],
  compute: Compute,
): Promise<Float32Array[]> {
  if (sentences.length === 0) return [];
  const { files, block, layers } = checkpoint;
  const weights = await checkpoint.weights();
  const paths = [await files.path(TOKENIZER), ...distinct([...weights.values()].map(({ path }) => path))];
  const kind = `sentences ${digestJson([sentences, block, layers, compute.engine.dtype])}`;
  return cachedForFiles(kind, paths, () => encode(checkpoint, weights, sentences, compute));
}
