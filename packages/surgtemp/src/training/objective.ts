// What training minimises: equation 21, and the ranking loss beside it.
import type { TaskOptions } from "@surgkit/base";
import { scope, type Tensor } from "@surgkit/core";
import type { BatchPosition } from "@surgkit/core/training";
import { embedPrompt } from "../generate.js";
import { buildMemory, selectionSeed, textOnlyPrompt } from "../memory.js";
import type { Network } from "../model/network.js";
import type { Sample } from "./examples.js";
import { collectRankingExamples, rankingAucs, rankingLoss, scoreFrames, type RankingExample } from "./ranking.js";
import type { TrainingSettings } from "./settings.js";
import type { VisualInputs } from "./visual-inputs.js";

export interface Batch extends Disposable {
  /** Without a video, there is no `input`. */
  answer?: { sample: Sample; input: Tensor | undefined };
  ranking?: { example: RankingExample; input: Tensor; weight: number };
}

const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

export class Objective {
  constructor(
    private readonly network: Network,
    private readonly settings: TrainingSettings,
    private readonly visualInputs: VisualInputs,
  ) {}

  async load(
    { sample, ranking }: { sample?: Sample; ranking?: { example: RankingExample; weight: number } },
    { signal }: TaskOptions,
  ): Promise<Batch> {
    const { visualInputs, settings } = this;
    const withVideo = settings.memory === "none" ? undefined : sample;
    using answerInput = withVideo && (await visualInputs.load(withVideo.recording, withVideo.frames, signal));
    using rankingInput =
      ranking && (await visualInputs.load(ranking.example.recording, ranking.example.frames, signal));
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
      const { example, input, weight } = ranking;
      const scores = scoreFrames(this.network, this.visualInputs.tokens(input), example);
      terms.push({ name: "selectionLoss", value: rankingLoss(scores, example), weight });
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
    for (const example of this.settings.memory === "temp" ? collectRankingExamples(samples) : []) {
      const rows = example.queries.map((): number[] => []);
      const size = this.settings.grounding.frames;
      for (let start = 0; start < example.frames.length; start += size) {
        const frames = example.frames.slice(start, start + size);
        using input = await this.visualInputs.load(example.recording, frames, signal);
        scope(() => {
          const scores = scoreFrames(this.network, this.visualInputs.tokens(input), example);
          rows.forEach((row, i) => row.push(...scores.slice(0, i, i + 1).toArray()));
        });
      }
      aucs.push(...rankingAucs(rows, example));
    }
    return { answerLoss: mean(losses), ...(aucs.length > 0 && { selectionAuc: mean(aucs) }) };
  }

  /** The mean over the answer's tokens. Only a training step has a position, and with it noise. */
  #answerLoss({ sample, input }: NonNullable<Batch["answer"]>, at?: BatchPosition): Tensor {
    const { network, settings } = this;
    const { question, targets, frames, recording } = sample;
    const { selectionTemperature: temperature, batchSize } = settings;
    // A seed for each example of the run, which `random` selection follows even where there is no noise.
    const seed = at
      ? settings.seed * 2 ** 20 + at.step * batchSize + at.sample
      : selectionSeed(settings.seed, question, frames);
    const noise = at && temperature > 0 ? { temperature, seed } : undefined;
    return scope(() => {
      const video = input && { visual: this.visualInputs.tokens(input), duration: recording.duration, frames };
      const built = video && buildMemory(network, video, question, { ...settings, seed }, { noise });
      const prompt = built?.prompt ?? textOnlyPrompt(network, question);
      const embeddings = embedPrompt(network.decoder, [...prompt, targets.slice(0, -1)], built?.memory);
      const checkpointed = settings.checkpointing ? network.lora!.parameters.under("decoder") : undefined;
      const hidden = network.decoder.forward(embeddings, checkpointed);
      const predicting = hidden.slice(1, hidden.shape[1]! - targets.length).reshape([targets.length, -1]);
      return network.decoder.loss(predicting, targets).div(targets.length);
    });
  }
}
