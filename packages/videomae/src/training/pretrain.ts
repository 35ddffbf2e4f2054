// Masked pretraining (SurgBench, section 4).
import { isAbsolute, relative, resolve, sep } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { scope } from "@surgkit/core";
import { prefetched } from "@surgkit/core/internal";
import { hasDecoder, openSource } from "../checkpoint/source.js";
import { NO_AUGMENTATION } from "../data/augment.js";
import type { VideoClip } from "../data/clip.js";
import { checkMix } from "../data/order.js";
import { evenly } from "../data/sampling.js";
import { hiddenCells, tubeMask, type Mask } from "../model/mask.js";
import { checkHasClips, planCourse, type Course, type RunOptions, type RunPlan } from "./plan.js";
import { writePretrainingReport, writeReconstructions } from "./pretraining-report.js";
import { drawReconstruction, type Reconstruction } from "./reconstruction.js";
import { Schedule, type Draw, type Lesson } from "./schedule.js";
import { Session, type FolderOptions, type RunResult, type Shown } from "./session.js";
import { pretrainingSettings, type Overrides, type PretrainingSettings } from "./settings.js";

const EXAMPLES_DRAWN = 4;

export interface PretrainingOptions extends RunOptions {
  settings?: Overrides<PretrainingSettings>;
  /** The clips of each stage, in turn. They share one optimizer and one schedule of rates. */
  stages: readonly { name: string; clips: readonly VideoClip[] }[];
  /** An `.html` file to draw what the trained model restores in. It shows footage, so it must lie outside the run's folder. */
  reconstructions?: string;
}

type Pretraining = Session<PretrainingSettings>;

function lessonsOf({ stages }: PretrainingOptions, { epochs }: PretrainingSettings): Lesson[] {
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

async function prepare(options: PretrainingOptions): Promise<Course<PretrainingSettings>> {
  const settings = pretrainingSettings(options.settings ?? {});
  const lessons = lessonsOf(options, settings);
  checkMix(
    settings.mix,
    lessons.flatMap(({ clips }) => clips),
  );
  const schedule = new Schedule(lessons, settings);
  const source = await openSource({ ...settings, signal: options.signal, onProgress: options.onProgress });
  const work = {
    views: schedule.draws,
    atOnce: schedule.clipsAtOnce,
    frozen: false,
    checkpointing: settings.checkpointing,
    hiddenCells: hiddenCells(source.config, settings.maskRatio),
  };
  const notices =
    hasDecoder(source) || source.kind === "random" ? [] : [`${source.name} has no decoder, so a new one is trained.`];
  return planCourse(options, { source, purpose: { pretrain: true }, schedule, settings, work, notices });
}

/** Checks a run and forecasts its cost, without loading the weights. */
export async function planPretraining(options: PretrainingOptions): Promise<RunPlan<PretrainingSettings>> {
  return (await prepare(options)).plan;
}

function masksOf({ network, course }: Pretraining, shown: readonly Shown[]): Mask[] {
  return shown.map(({ keyFor }) => tubeMask(network.config, course.plan.settings.maskRatio, keyFor("mask")));
}

/** The same window and mask of each clip, every time. */
const fixedDraws = (clips: readonly VideoClip[]): Draw[] =>
  clips.map((clip, sample) => ({ clip, keyFor: (purpose) => ({ seed: 0, purpose: `held-out ${purpose}`, sample }) }));

async function heldOutLosses(
  session: Pretraining,
  { signal, onProgress }: TaskOptions,
): Promise<Record<string, number>> {
  const { validation, schedule } = session.course;
  const [draws, size] = [fixedDraws(validation), schedule.clipsAtOnce];
  const batches = Array.from({ length: Math.ceil(draws.length / size) }, (_, i) =>
    draws.slice(i * size, (i + 1) * size),
  );
  const sums = { clips: 0, loss: 0, lossOfZeros: 0 };
  for await (const shown of prefetched(
    batches,
    (batch, stop) => session.show(batch, NO_AUGMENTATION, stop),
    1,
    signal,
  )) {
    onProgress?.({ stage: "Validating", done: sums.clips, total: draws.length, unit: "clips" });
    if (shown.length === 0) continue;
    scope(() => {
      const { predicted, targets } = session.network.reconstruct(session.pixelsIn(shown), masksOf(session, shown));
      sums.clips += shown.length;
      sums.loss += shown.length * predicted.sub(targets).square().mean().item();
      sums.lossOfZeros += shown.length * targets.square().mean().item();
    });
  }
  session.unreadable.checkSomeRead(validation);
  return { loss: sums.loss / sums.clips, lossOfZeros: sums.lossOfZeros / sums.clips };
}

async function reconstructions(session: Pretraining, signal?: AbortSignal): Promise<Reconstruction[]> {
  const { network, course } = session;
  const clips = course.validation.length > 0 ? course.validation : course.schedule.clips;
  const chosen = evenly(EXAMPLES_DRAWN, clips.length - 1).map((place) => clips[place]!);
  return (await session.show(fixedDraws(chosen), NO_AUGMENTATION, signal)).map((shown) => {
    const masks = masksOf(session, [shown]);
    const predicted = scope(() => network.reconstruct(session.pixelsIn([shown]), masks).predicted.toFloat32Array());
    return drawReconstruction(shown.view, masks[0]!, predicted, network.config);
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
  await using session = await Session.open(options, await prepare(options));
  const { engine, network, course } = session;
  return await session.run<Shown[]>({
    batch: (at, { signal }) =>
      session.show(course.schedule.drawsAt(at), { ...NO_AUGMENTATION, crop: "scales" }, signal),
    loss(shown) {
      if (shown.length === 0) return { loss: engine.zeros([]) };
      const { checkpointing } = course.plan.settings;
      const loss = scope(() =>
        network.reconstructionLoss(session.pixelsIn(shown), masksOf(session, shown), checkpointing),
      );
      return { loss, metrics: { loss: loss.item() } };
    },
    validate: (task) => heldOutLosses(session, task),
    async report(result, { signal }) {
      const { steps, stages } = result.curves;
      const finished = steps.length === stages.reduce((sum, stage) => sum + stage.steps, 0);
      const about = { heldOut: course.validation.length > 0, borrowed: network.config.normalisedTargets };
      await writePretrainingReport(result, about);
      if (finished && page !== undefined)
        await writeReconstructions(page, await reconstructions(session, signal), about);
    },
  });
}
