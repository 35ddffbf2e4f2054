// A classifier's loss and validation, from pixels or from embeddings.
import type { TaskOptions } from "@surgkit/base";
import { chunked } from "@surgkit/base/internal";
import { scope } from "@surgkit/core";
import { chain } from "@surgkit/core/internal";
import type { Classes } from "../checkpoint/source.js";
import type { VideoClip } from "../data/clip.js";
import type { ViewCounts } from "../data/read-views.js";
import { embedClips } from "../embed-clips.js";
import { below, randomStream } from "../random.js";
import { LabelLoss } from "./labels.js";
import { dropPaths, mixBatch } from "./regularise.js";
import type { ClipSample } from "./schedule.js";
import type { FinetuningSettings } from "./settings.js";
import type { DecodedSample, Objective, Trainer } from "./trainer.js";
import { accuraciesOf } from "./validation-scores.js";

type Embeddings = Map<VideoClip, Float32Array>;
type Steps<Sample> = Omit<Objective<Sample, FinetuningSettings>, "report">;

/** `fromEmbeddings` trains the head alone, on embeddings that are computed first. */
export function classification(
  trainer: Trainer<FinetuningSettings>,
  classes: Classes,
  cache: boolean | string,
): { fromEmbeddings: Steps<ClipSample>; fromPixels: Steps<DecodedSample> } {
  const { model, loader, unreadable, notices } = trainer;
  const { plan, schedule, validation } = trainer.setup;
  const { engine, network } = model;
  const { width, layers } = network.config.encoder;
  const { backbone, balance, smoothing, views, augmentation, dropPath, checkpointing, seed } = plan.settings;
  const isFrozen = backbone === "frozen";
  const labelLoss = new LabelLoss(classes, balance ? schedule.clips : undefined);
  const targetsOf = (samples: ClipSample[]): number[][] =>
    samples.map(({ clip }) => labelLoss.targetsOf(clip, smoothing));
  const embed = (clips: VideoClip[], views: ViewCounts, task: TaskOptions, shared = false): Promise<Embeddings> =>
    embedClips(model, clips, { loader, unreadable, views, cache: isFrozen && cache, notices, shared, ...task });
  let trained: Embeddings;
  let validated: Embeddings | undefined;

  async function validate(task: TaskOptions): Promise<Record<string, number>> {
    const embeddings = validated ?? (await embed(validation, { segments: 1, crops: 1 }, task));
    if (isFrozen) validated = embeddings;
    const clips = [...embeddings.keys()];
    return scope(() => {
      const values = [...embeddings.values()].flatMap((embedding) => [...embedding]);
      const logits = network.logits(engine.tensor(values, [clips.length, width]));
      const targets = clips.map((clip) => labelLoss.targetsOf(clip, 0));
      const rows = chunked(logits.toArray(), classes.names.length);
      const scored = clips.map(({ labels }, i) => ({ labels: labels!, logits: rows[i]! }));
      return { loss: labelLoss.of(logits, targets).item(), ...accuraciesOf(scored, classes) };
    });
  }

  const fromEmbeddings: Steps<ClipSample> = {
    async prepare(task) {
      trained = await embed(schedule.clips, views, task, true);
    },
    batch: (at) => schedule.samplesAt(at).filter(({ clip }) => trained.has(clip)),
    loss(samples) {
      const values = new Float32Array(samples.length * width);
      for (const [i, { clip, keyFor }] of samples.entries()) {
        const own = trained.get(clip)!;
        const start = width * below(randomStream(keyFor("view")), own.length / width);
        values.set(own.subarray(start, start + width), i * width);
      }
      return labelLoss.of(network.logits(engine.tensor(values, [samples.length, width])), targetsOf(samples));
    },
    validate,
  };
  const fromPixels: Steps<DecodedSample> = {
    batch: (at, { signal }) => trainer.decode(schedule.samplesAt(at), augmentation, signal),
    loss(decoded, { step, sample }) {
      const key = { seed, purpose: "mixing", step, sample };
      const { pixels, targets } = mixBatch(trainer.pixelsIn(decoded), targetsOf(decoded), augmentation, key);
      const scalesAt = dropPaths(decoded, layers, dropPath);
      const stages = network.embedding((layer) => ({ recompute: checkpointing, scales: scalesAt(layer) }));
      return labelLoss.of(network.logits(chain(pixels, stages)), targets);
    },
    validate,
  };
  return { fromEmbeddings, fromPixels };
}
