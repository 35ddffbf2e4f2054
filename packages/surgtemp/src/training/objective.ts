// What training minimises: equation 21, and the ranking loss beside it.
import type { TaskOptions } from "@surgkit/base";
import { chunked, mean } from "@surgkit/base/internal";
import { scope, type Tensor } from "@surgkit/core";
import type { BatchPosition } from "@surgkit/core/training";
import { embedPrompt } from "../generate.js";
import { buildMemory, selectionSeed, textOnlyPrompt, withContext } from "../memory.js";
import type { Network } from "../model/network.js";
import type { Sample } from "./examples.js";
import { ExclusionMonitor } from "./exclusion-monitor.js";
import { collectRankingExamples, drawRankingExample, rankingAucs, rankingLoss, scoreFrames } from "./ranking.js";
import type { RankingExample } from "./ranking.js";
import type { TrainingSettings } from "./settings.js";
import type { VisualInputs } from "./visual-inputs.js";

export interface Batch extends Disposable {
  /** Without a video, there is no `input`. */
  answer?: { sample: Sample; input: Tensor | undefined };
  ranking?: { example: RankingExample; input: Tensor; weight: number };
}

export class Objective {
  readonly #monitor = new ExclusionMonitor();

  constructor(
    private readonly network: Network,
    private readonly settings: TrainingSettings,
    private readonly visualInputs: VisualInputs,
  ) {}

  /** `examples` are those of the batch's stage. */
  async batch(examples: Sample[], rankable: RankingExample[], at: BatchPosition, task: TaskOptions): Promise<Batch> {
    const { grounding, batchSize, seed } = this.settings;
    const sample = examples[at.batch];
    // A step ranks frames once, with its first example, and the loop averages over all of them.
    const weight = examples.length === 0 ? 1 : grounding.weight * Math.min(batchSize, examples.length - at.batch);
    const ranks = rankable.length > 0 && at.sample === 0 && weight > 0;
    const example = ranks ? drawRankingExample(rankable, grounding.frames, { seed, step: at.step }) : undefined;
    const shown = [sample, example].filter((one) => one !== undefined);
    await this.#monitor.check(shown, task);
    using answerInput = sample && (await this.#inputOf(sample, task.signal));
    using rankingInput = example && (await this.visualInputs.load(example.recording, example.frames, task.signal));
    const batch: Batch = {
      answer: sample && { sample, input: answerInput?.alias() },
      ranking: example && { example, weight, input: rankingInput!.alias() },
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
    await this.#monitor.check(samples, { signal });
    const losses: number[] = [];
    for (const sample of samples) {
      signal?.throwIfAborted();
      onProgress?.({ stage: "Validating", done: losses.length, total: samples.length, unit: "questions" });
      using input = await this.#inputOf(sample, signal);
      losses.push(scope(() => this.#answerLoss({ sample, input }).item()));
    }
    const aucs: number[] = [];
    for (const example of this.settings.memory === "temp" ? collectRankingExamples(samples) : []) {
      const rows = example.queries.map((): number[] => []);
      for (const frames of chunked(example.frames, this.settings.grounding.frames)) {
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

  async #inputOf({ recording, frames }: Sample, signal?: AbortSignal): Promise<Tensor | undefined> {
    return this.settings.memory === "none" ? undefined : this.visualInputs.load(recording, frames, signal);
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
      const built = video && buildMemory(network, video, sample, { ...settings, seed }, { noise });
      const prompt = built?.prompt ?? textOnlyPrompt(network, withContext(sample));
      const embeddings = embedPrompt(network.decoder, [...prompt, targets.slice(0, -1)], built?.memory);
      const checkpointed = settings.checkpointing ? network.lora!.parameters.under("decoder") : undefined;
      const hidden = network.decoder.forward(embeddings, checkpointed);
      const predicting = hidden.slice(1, hidden.shape[1]! - targets.length).reshape([targets.length, -1]);
      return network.decoder.loss(predicting, targets).div(targets.length);
    });
  }
}
