// What training minimises: equation 21, and the ranking loss beside it.
import type { TaskOptions } from "@surgkit/base";
import { scope, type Tensor } from "@surgkit/core";
import type { BatchPosition } from "@surgkit/core/training";
import type { Blueprint } from "../blueprint.js";
import { embedPrompt } from "../generate.js";
import { buildMemory, selectionSeed } from "../memory.js";
import { buildPrompt } from "../prompt/prompt.js";
import type { Sample } from "./examples.js";
import { gatherEvidence, rankingAucs, rankingLoss, scoreEvidence, type Evidence } from "./grounding.js";
import type { TrainingSettings } from "./settings.js";
import type { Sight } from "./sight.js";

export interface Batch extends Disposable {
  /** Without a video, there is no `input`. */
  answer?: { sample: Sample; input: Tensor | undefined };
  ranking?: { evidence: Evidence; input: Tensor; weight: number };
}

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

export class Objective {
  constructor(
    private readonly blueprint: Blueprint,
    private readonly settings: TrainingSettings,
    private readonly sight: Sight,
  ) {}

  async load(
    { sample, ranking }: { sample?: Sample; ranking?: { evidence: Evidence; weight: number } },
    { signal }: TaskOptions,
  ): Promise<Batch> {
    const { sight, settings } = this;
    const seen = settings.memory === "none" ? undefined : sample;
    using answerInput = seen && (await sight.load(seen.recording, seen.frames, signal));
    using rankingInput = ranking && (await sight.load(ranking.evidence.recording, ranking.evidence.frames, signal));
    const batch: Batch = {
      answer: sample && { sample, input: answerInput?.alias() },
      ranking: ranking && { ...ranking, input: rankingInput!.alias() },
      [Symbol.dispose]() {
        batch.answer?.input?.dispose();
        batch.ranking?.input.dispose();
      },
    };
    return batch;
  }

  loss({ answer, ranking }: Batch, at: BatchPosition): { loss: Tensor; metrics: Record<string, number> } {
    const terms: { name: string; value: Tensor; weight: number }[] = [];
    if (answer) terms.push({ name: "answerLoss", value: this.#answerLoss(answer, at), weight: 1 });
    if (ranking) {
      const { evidence, input, weight } = ranking;
      const scores = scoreEvidence(this.blueprint, this.sight.tokens(input), evidence);
      terms.push({ name: "selectionLoss", value: rankingLoss(scores, evidence), weight });
    }
    return {
      loss: terms.map(({ value, weight }) => value.mul(weight)).reduce((sum, term) => sum.add(term)),
      metrics: Object.fromEntries(terms.map(({ name, value }) => [name, value.item()])),
    };
  }

  /** The mean loss of the answers, and where the samples have supporting frames, how well those are ranked. */
  async validate(samples: readonly Sample[], { signal, onProgress }: TaskOptions): Promise<Record<string, number>> {
    const losses: number[] = [];
    for (const sample of samples) {
      signal?.throwIfAborted();
      onProgress?.({ stage: "Validating", done: losses.length, total: samples.length, unit: "questions" });
      using batch = await this.load({ sample }, { signal });
      losses.push(scope(() => this.#answerLoss(batch.answer!).item()));
    }
    const aucs: number[] = [];
    for (const evidence of this.settings.memory === "temp" ? gatherEvidence(samples) : []) {
      const rows = evidence.subjects.map((): number[] => []);
      const size = this.settings.grounding.frames;
      for (let start = 0; start < evidence.frames.length; start += size) {
        using input = await this.sight.load(evidence.recording, evidence.frames.slice(start, start + size), signal);
        scope(() => {
          const scores = scoreEvidence(this.blueprint, this.sight.tokens(input), evidence);
          rows.forEach((row, i) => row.push(...scores.slice(0, i, i + 1).toArray()));
        });
      }
      aucs.push(...rankingAucs(rows, evidence));
    }
    return { answerLoss: mean(losses), ...(aucs.length > 0 && { selectionAuc: mean(aucs) }) };
  }

  /** The mean over the answer's tokens. Only a training step has a position, and with it noise. */
  #answerLoss({ sample, input }: NonNullable<Batch["answer"]>, at?: BatchPosition): Tensor {
    const { blueprint, settings } = this;
    const { network, format, tokenizer } = blueprint;
    const { question, targets, frames, recording } = sample;
    const { selectionTemperature: temperature, batchSize } = settings;
    // A seed for each example of the run, which `random` selection follows even where there is no noise.
    const seed = at
      ? settings.seed * 2 ** 20 + at.step * batchSize + at.sample
      : selectionSeed(settings.seed, question, frames);
    const noise = at && temperature > 0 ? { temperature, seed } : undefined;
    return scope(() => {
      const video = input && { visual: this.sight.tokens(input), duration: recording.duration, frames };
      const built = video && buildMemory(blueprint, video, question, { ...settings, seed }, { noise });
      const prompt = built?.prompt ?? buildPrompt(format, tokenizer, undefined, question);
      const embeddings = embedPrompt(network.decoder, [...prompt, targets.slice(0, -1)], built?.memory);
      const checkpointed = settings.checkpointing ? network.lora!.parameters.under("decoder") : undefined;
      const hidden = network.decoder.forward(embeddings, checkpointed);
      const predicting = hidden.slice(1, hidden.shape[1]! - targets.length).reshape([targets.length, -1]);
      return network.decoder.loss(predicting, targets).div(targets.length);
    });
  }
}
