// Masked pretraining (SurgBench, section 4).
import { isAbsolute, relative, resolve, sep } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { scope } from "@surgkit/core";
import { prefetched, stoppedNotices } from "@surgkit/core/internal";
import { openSource } from "../checkpoint/open.js";
import { hasDecoder } from "../checkpoint/source.js";
import { NO_AUGMENTATION } from "../data/augment.js";
import type { VideoClip } from "../data/clip.js";
import { checkMix } from "../data/order.js";
import { evenly } from "../data/sampling.js";
import { hiddenCells, tubeMask, type Mask } from "../model/mask.js";
import { checkHasClips, setUpRun, type RunOptions, type RunPlan, type RunSetup } from "./plan.js";
import { pretrainingSettings } from "./presets.js";
import { writePretrainingReport, writeReconstructions } from "./pretraining-report.js";
import { drawReconstruction, type Reconstruction } from "./reconstruction.js";
import { Schedule, type ClipSample, type StageClips } from "./schedule.js";
import type { Overrides, PretrainingSettings } from "./settings.js";
import { Trainer, type DecodedSample, type FolderOptions, type RunResult } from "./trainer.js";

const EXAMPLES_DRAWN = 4;

export interface PretrainingOptions extends RunOptions {
  settings?: Overrides<PretrainingSettings>;
  /** The clips of each stage, in turn. They share one optimizer and one schedule of rates. */
  stages: readonly { name: string; clips: readonly VideoClip[] }[];
  /** An `.html` file to draw what the trained model restores in. It shows footage, so it must lie outside the run's folder. */
  reconstructions?: string;
}

type Pretraining = Trainer<PretrainingSettings>;

function stageClipsOf({ stages }: PretrainingOptions, { epochs }: PretrainingSettings): StageClips[] {
  if (stages.length === 0) throw invalidArgument("Pretraining needs at least one stage of clips.");
  if (typeof epochs !== "number" && epochs.length !== stages.length) {
    throw invalidArgument(
      `epochs: it lists ${epochs.length} numbers, and the stages are ${stages.length}. Give one for each.`,
    );
  }
  return stages.map(({ name, clips }, i) => {
    checkHasClips(`The stage ${name}`, clips);
    return { name, clips, epochs: typeof epochs === "number" ? epochs / stages.length : epochs[i]! };
  });
}

async function prepare(options: PretrainingOptions): Promise<RunSetup<PretrainingSettings>> {
  const settings = pretrainingSettings(options.settings ?? {});
  const stageClips = stageClipsOf(options, settings);
  checkMix(
    settings.mix,
    stageClips.flatMap(({ clips }) => clips),
  );
  const schedule = new Schedule(stageClips, settings);
  const source = await openSource({ ...settings, signal: options.signal, onProgress: options.onProgress });
  const workload = {
    views: schedule.samples,
    atOnce: schedule.clipsAtOnce,
    frozen: false,
    checkpointing: settings.checkpointing,
    hiddenCells: hiddenCells(source.config, settings.maskRatio),
  };
  const notices =
    hasDecoder(source) || source.kind === "random" ? [] : [`${source.name} has no decoder, so a new one is trained.`];
  return setUpRun(options, { source, purpose: { pretrain: true }, schedule, settings, workload, notices });
}

/** Checks a run and forecasts its cost, without loading the weights. */
export async function planPretraining(options: PretrainingOptions): Promise<RunPlan<PretrainingSettings>> {
  return (await prepare(options)).plan;
}

function masksOf({ network, setup }: Pretraining, decoded: readonly DecodedSample[]): Mask[] {
  return decoded.map(({ keyFor }) => tubeMask(network.config, setup.plan.settings.maskRatio, keyFor("mask")));
}

/** The same window and mask of each clip, every time. */
const fixedSamples = (clips: readonly VideoClip[]): ClipSample[] =>
  clips.map((clip, sample) => ({ clip, keyFor: (purpose) => ({ seed: 0, purpose: `held-out ${purpose}`, sample }) }));

async function heldOutLosses(
  trainer: Pretraining,
  { signal, onProgress }: TaskOptions,
): Promise<Record<string, number>> {
  const { validation, schedule } = trainer.setup;
  const [samples, size] = [fixedSamples(validation), schedule.clipsAtOnce];
  const batches = Array.from({ length: Math.ceil(samples.length / size) }, (_, i) =>
    samples.slice(i * size, (i + 1) * size),
  );
  const sums = { clips: 0, loss: 0, lossOfZeros: 0 };
  for await (const decoded of prefetched(
    batches,
    (batch, stop) => trainer.decode(batch, NO_AUGMENTATION, stop),
    1,
    signal,
  )) {
    onProgress?.({ stage: "Validating", done: sums.clips, total: samples.length, unit: "clips" });
    if (decoded.length === 0) continue;
    scope(() => {
      const { predicted, targets } = trainer.network.reconstruct(trainer.pixelsIn(decoded), masksOf(trainer, decoded));
      sums.clips += decoded.length;
      sums.loss += decoded.length * predicted.sub(targets).square().mean().item();
      sums.lossOfZeros += decoded.length * targets.square().mean().item();
    });
  }
  trainer.unreadable.checkSomeRead(validation);
  return { loss: sums.loss / sums.clips, lossOfZeros: sums.lossOfZeros / sums.clips };
}

async function reconstructions(trainer: Pretraining, signal?: AbortSignal): Promise<Reconstruction[]> {
  const { network, setup } = trainer;
  const clips = setup.validation.length > 0 ? setup.validation : setup.schedule.clips;
  const chosen = evenly(EXAMPLES_DRAWN, clips.length - 1).map((place) => clips[place]!);
  return (await trainer.decode(fixedSamples(chosen), NO_AUGMENTATION, signal)).map((decoded) => {
    const masks = masksOf(trainer, [decoded]);
    const predicted = scope(() => network.reconstruct(trainer.pixelsIn([decoded]), masks).predicted.toFloat32Array());
    return drawReconstruction(decoded.view, masks[0]!, predicted, network.config);
  });
}

function checkPage(page: string, folder: string): void {
  if (!/\.html$/i.test(page)) throw invalidArgument(`Reconstructions need the name of an .html file, not ${page}.`);
  const within = relative(resolve(folder), resolve(page));
  if (within.split(sep)[0] === ".." || isAbsolute(within)) return;
  throw invalidArgument(`${page} would show footage to whoever is given ${folder}. Put it outside that folder.`);
}

/**
 * Trains a VideoMAE to restore the masked tubes of unlabelled clips. A run that was stopped, or killed, goes on to the
 * same weights as an unbroken one.
 */
export async function pretrainVideoMae(
  options: PretrainingOptions & FolderOptions<PretrainingSettings>,
): Promise<RunResult<PretrainingSettings>> {
  const { reconstructions: page, folder } = options;
  if (page !== undefined) checkPage(page, folder);
  await using trainer = await Trainer.open(options, await prepare(options));
  const { engine, network, setup } = trainer;
  return await trainer.run<DecodedSample[]>({
    batch: (at, { signal }) =>
      trainer.decode(setup.schedule.samplesAt(at), { ...NO_AUGMENTATION, crop: "scales" }, signal),
    loss(decoded) {
      if (decoded.length === 0) return { loss: engine.zeros([]) };
      const { checkpointing } = setup.plan.settings;
      const loss = scope(() =>
        network.reconstructionLoss(trainer.pixelsIn(decoded), masksOf(trainer, decoded), checkpointing),
      );
      return { loss, metrics: { loss: loss.item() } };
    },
    validate: (task) => heldOutLosses(trainer, task),
    async report(result, { signal }) {
      const finished = stoppedNotices(result.curves).length === 0;
      const context = { heldOut: setup.validation.length > 0, normalisedTargets: network.config.normalisedTargets };
      await writePretrainingReport(result, context);
      if (finished && page !== undefined)
        await writeReconstructions(page, await reconstructions(trainer, signal), context);
    },
  });
}
