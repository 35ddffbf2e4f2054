import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { randomUniform } from "@surgkit/base/internal";
import { concat, KvCache, scope, type Tensor } from "@surgkit/core";
import { runStages } from "@surgkit/core/internal";
import type { Decoder } from "./model/decoder.js";
import type { Prompt } from "./prompt/prompt.js";

/** The prompt is read this many tokens at a time, which bounds both memory and the wait for an abort. */
export const PREFILL_TOKENS = 1024;

interface GenerateOptions extends TaskOptions {
  maxTokens: number;
  /** Ids from here on only pad the embedding table. */
  vocabulary: number;
  temperature: number;
  seed: number;
}

/** The prompt's embeddings, [1, tokens, width], with the rows of `memory` in its slots. */
export function embedPrompt(decoder: Decoder, prompt: Prompt, memory?: Tensor): Tensor {
  return scope(() => {
    let used = 0;
    const parts = prompt.map((part) =>
      "rows" in part ? memory!.slice(0, used, (used += part.rows)) : decoder.embedding.forward(part),
    );
    if (memory && used !== memory.shape[0])
      throw new Error(`The prompt has slots for ${used} of ${memory.shape[0]!} memory rows.`);
    return concat(parts).reshape([1, -1, decoder.config.width]);
  });
}

/** Greedy at temperature 0. Otherwise Gumbel noise makes the largest score a draw from the softmax. */
function chooseToken(logits: Float32Array, step: number, { vocabulary, temperature, seed }: GenerateOptions): number {
  const uniform = temperature > 0 ? randomUniform({ seed, purpose: "sampling", step }, vocabulary) : undefined;
  let [best, bestScore] = [0, -Infinity];
  for (let id = 0; id < vocabulary; id++) {
    const score = logits[id]! - (uniform ? temperature * Math.log(-Math.log(uniform[id]!)) : 0);
    if (!Number.isFinite(score)) {
      throw new SurgkitError(
        "BAD_CHECKPOINT",
        "The model's output is not finite. Its weights may be damaged: fetch them again.",
      );
    }
    if (score > bestScore) [best, bestScore] = [id, score];
  }
  return best;
}

/** The softmax at `id`, whatever the temperature. Scores far below it add nothing, and are most of the vocabulary. */
function probabilityOf(logits: Float32Array, id: number): number {
  let sum = 0;
  for (let other = 0; other < logits.length; other++) {
    const lead = logits[other]! - logits[id]!;
    if (lead > -20) sum += Math.exp(lead);
  }
  return 1 / sum;
}

/** Yields up to `maxTokens` tokens that follow `prompt`: [1, tokens, width]. The caller decides which end an answer. */
export async function* generate(
  decoder: Decoder,
  prompt: Tensor,
  options: GenerateOptions,
): AsyncGenerator<{ id: number; probability: number }> {
  const { maxTokens, signal, onProgress } = options;
  const total = prompt.shape[1]!;
  const caches = Array.from({ length: decoder.config.layers }, () => new KvCache(total + maxTokens - 1));
  let hidden: Tensor | undefined;
  /** Adds embeddings to the caches, and keeps the hidden state of the last one. */
  const feed = async (makeEmbeddings: () => Tensor): Promise<void> => {
    using embeddings = scope(makeEmbeddings);
    hidden?.dispose();
    const tokens = embeddings.shape[1]!;
    const rotation = decoder.rotation(caches[0]!.length, tokens);
    using cos = rotation.cos;
    using sin = rotation.sin;
    const stages = decoder.stages({ cos, sin }, caches);
    hidden = await runStages(embeddings, [...stages, (x) => x.slice(1, tokens - 1)], signal);
  };
  try {
    for (let done = 0; done < total; done += PREFILL_TOKENS) {
      onProgress?.({ stage: "Reading the prompt", done, total, unit: "tokens" });
      await feed(() => prompt.slice(1, done, Math.min(done + PREFILL_TOKENS, total)));
    }
    onProgress?.({ stage: "Reading the prompt", done: total, total, unit: "tokens" });
    for (let step = 0; ; step++) {
      const logits = scope(() => decoder.logits(hidden!).toFloat32Array());
      const id = chooseToken(logits, step, options);
      yield { id, probability: probabilityOf(logits, id) };
      if (step + 1 === maxTokens) return;
      await feed(() => decoder.embedding.forward([id]).reshape([1, 1, -1]));
    }
  } finally {
    hidden?.dispose();
    for (const cache of caches) cache.dispose();
  }
}
