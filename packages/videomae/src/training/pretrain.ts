// Masked pretraining (SurgBench, section 4).
import { isAbsolute, relative, resolve, sep } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { chunked, invalidArgument } from "@surgkit/base/internal";
import { scope } from "@surgkit/core";
import { prefetched, stoppedNotices } from "@surgkit/core/internal";
import { openSource } from "../checkpoint/open.js";
import { hasDecoder } from "../checkpoint/source.js";
import { NO_AUGMENTATION } from "../data/augment.js";
import type { VideoClip } from "../data/clip.js";
import { checkMix } from "../data/order.js";
import { pickEvenly } from "../data/sampling.js";
import { hiddenCells, tubeMask, type Mask } from "../model/mask.js";
import { checkHasClips, setUpRun, type RunOptions, type RunPlan, type RunSetup } from "./plan.js";
import { pretrainingSettings } from "./presets.js";
import { writePretrainingReport } from "./pretraining-report.js";
import { drawReconstruction, writeReconstructions, type Reconstruction } from "./reconstruction.js";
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
  const allClips = stageClips.flatMap(({ clips }) => clips);
  checkMix(settings.mix, allClips);
  const schedule = new Schedule(stageClips, settings);
  const source = await openSource({ ...settings, signal: options.signal, onProgress: options.onProgress });
  const workload = { hiddenCells: hiddenCells(source.config, settings.maskRatio) };
  const notices =
    hasDecoder(source) || source.kind === "random" ? [] : [`${source.name} has no decoder, so a new one is trained.`];
  return setUpRun(options, { source, purpose: { pretrain: true }, schedule, settings, workload, notices });
}

/** Checks a run and forecasts its cost, without loading the weights. */
export async function planPretraining(options: PretrainingOptions): Promise<RunPlan<PretrainingSettings>> {
  return (await prepare(options)).plan;
}

function masksOf({ model, setup }: Pretraining, decoded: readonly DecodedSample[]): Mask[] {
  return decoded.map(({ keyFor }) => tubeMask(model.network.config, setup.plan.settings.maskRatio, keyFor("mask")));
}

/** The same window and mask of each clip, every time. */
const fixedSamples = (clips: readonly VideoClip[]): ClipSample[] =>
  clips.map((clip, sample) => ({ clip, keyFor: (purpose) => ({ seed: 0, purpose: `held-out ${purpose}`, sample }) }));

async function heldOutLosses(
  trainer: Pretraining,
  { signal, onProgress }: TaskOptions,
): Promise<Record<string, number>> {
  const { validation, schedule } = trainer.setup;
  const batches = chunked(fixedSamples(validation), schedule.clipsAtOnce);
  const decode = (batch: ClipSample[], stop: AbortSignal): Promise<DecodedSample[]> =>
    trainer.decode(batch, NO_AUGMENTATION, stop);
  const { network } = trainer.model;
  const sums = { clips: 0, loss: 0, lossOfZeros: 0 };
  for await (const decoded of prefetched(batches, decode, 1, signal)) {
    onProgress?.({ stage: "Validating", done: sums.clips, total: validation.length, unit: "clips" });
    if (decoded.length === 0) continue;
    scope(() => {
      const { predicted, targets } = network.reconstruct(trainer.pixelsIn(decoded), masksOf(trainer, decoded));
      sums.clips += decoded.length;
      sums.loss += decoded.length * predicted.sub(targets).square().mean().item();
      sums.lossOfZeros += decoded.length * targets.square().mean().item();
    });
  }
  trainer.unreadable.checkSomeRead(validation);
  return { loss: sums.loss / sums.clips, lossOfZeros: sums.lossOfZeros / sums.clips };
}

async function reconstructions(trainer: Pretraining, signal?: AbortSignal): Promise<Reconstruction[]> {
  const [{ network }, { validation, schedule }] = [trainer.model, trainer.setup];
  const chosen = pickEvenly(validation.length > 0 ? validation : schedule.clips, EXAMPLES_DRAWN);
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
  const [{ network }, { plan, schedule, validation }] = [trainer.model, trainer.setup];
  const { normalisedTargets } = network.config;
  return await trainer.run<DecodedSample>({
    batch: (at, { signal }) => trainer.decode(schedule.samplesAt(at), { ...NO_AUGMENTATION, crop: "scales" }, signal),
    loss: (decoded) =>
      network.reconstructionLoss(trainer.pixelsIn(decoded), masksOf(trainer, decoded), plan.settings.checkpointing),
    validate: (task) => heldOutLosses(trainer, task),
    async report(result, { signal }) {
      await writePretrainingReport(result, normalisedTargets);
      if (page === undefined || stoppedNotices(result.curves).length > 0) return;
      const pictures = await reconstructions(trainer, signal);
      await writeReconstructions(page, pictures, { heldOut: validation.length > 0, normalisedTargets });
    },
  });
}
