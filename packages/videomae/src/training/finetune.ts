// Training a classifier, on a frozen backbone (SurgBench, section 5.1) or with it.
import { basename } from "node:path";
import { distinct, invalidArgument, some } from "@surgkit/base/internal";
import { openSource } from "../checkpoint/open.js";
import type { Classes } from "../checkpoint/source.js";
import type { VideoClip } from "../data/clip.js";
import { classification } from "./classification.js";
import { writeFinetuningReport } from "./finetuning-report.js";
import { checkFlippable, checkLabels, classesFor } from "./labels.js";
import { checkHasClips, setUpRun, type RunOptions, type RunPlan, type RunSetup } from "./plan.js";
import { finetuningSettings } from "./presets.js";
import { Schedule } from "./schedule.js";
import type { FinetuningSettings, Overrides } from "./settings.js";
import { Trainer, type FolderOptions, type RunResult } from "./trainer.js";

export interface FinetuningOptions extends RunOptions {
  settings?: Overrides<FinetuningSettings>;
  clips: readonly VideoClip[];
  /** In the order that results list them. The default is those of `clips`, sorted. */
  classes?: readonly string[];
  /** Where a frozen backbone's embeddings are kept: a folder, false for nowhere, or by default in Surgkit's store. */
  cache?: boolean | string;
}

type FinetuningSetup = RunSetup<FinetuningSettings> & { classes: Classes };

/** Whether a clip's embeddings stay the same from one epoch to the next. */
function embedsOnce({ backbone, dropPath, augmentation }: FinetuningSettings): boolean {
  const { crop, operations, flip, erase, mixup, cutmix } = augmentation;
  return backbone === "frozen" && crop === "none" && !flip && dropPath + operations + erase + mixup + cutmix === 0;
}

async function prepare(options: FinetuningOptions): Promise<FinetuningSetup> {
  const { clips, validationClips = [], signal, onProgress } = options;
  const settings = finetuningSettings(options.settings ?? {});
  const { epochs, batchSize, views, augmentation } = settings;
  checkHasClips("The training set", clips);
  const classes = classesFor(clips, options.classes, settings.multiLabel);
  checkLabels(validationClips, classes);
  if (augmentation.flip) checkFlippable(classes);
  const once = embedsOnce(settings);
  const schedule = new Schedule([{ name: "classifier", clips, epochs }], {
    ...settings,
    ...(once && { clipsAtOnce: batchSize }),
  });
  if (augmentation.mixup + augmentation.cutmix > 0 && schedule.clipsAtOnce < 2) {
    throw invalidArgument("clipsAtOnce: mixup and cutmix need two clips together. Raise it, or set both to 0.");
  }

  const source = await openSource({ ...settings, signal, onProgress });
  const present = new Set(clips.flatMap(({ labels }) => labels));
  const absent = classes.names.filter((name) => !present.has(name));
  const notices =
    absent.length > 0 ? [`No training clip shows ${some(absent)}, so the model will not learn that.`] : [];
  const viewsOfEach = views.segments * (settings.framing === "whole" ? 1 : views.crops);
  const fixedViews = distinct(clips.map(({ video }) => video)).length * viewsOfEach;
  const workload = { frozen: settings.backbone === "frozen", ...(once && { views: fixedViews, atOnce: 1 }) };
  const purpose = { classes: classes.names.length };
  return { ...(await setUpRun(options, { source, purpose, schedule, settings, workload, notices })), classes };
}

/** Checks a run and forecasts its cost, without loading the weights. */
export async function planFinetuning(options: FinetuningOptions): Promise<RunPlan<FinetuningSettings>> {
  return (await prepare(options)).plan;
}

/** Trains a classifier of clips. A run that was stopped, or killed, goes on to the same weights as an unbroken one. */
export async function finetuneVideoMae(
  options: FinetuningOptions & FolderOptions<FinetuningSettings>,
): Promise<RunResult<FinetuningSettings>> {
  const { classes, ...setup } = await prepare(options);
  await using trainer = await Trainer.open(options, setup);
  const { fromEmbeddings, fromPixels } = classification(trainer, classes, options.cache ?? true);
  const tasks = distinct(options.clips.flatMap(({ task }) => task ?? []));
  const shared = {
    classes,
    task: tasks.length === 1 ? tasks[0] : undefined,
    report: (result: RunResult<FinetuningSettings>) =>
      writeFinetuningReport(result.report, [{ ...result, name: basename(options.folder) }]),
  };
  if (embedsOnce(setup.plan.settings)) return await trainer.run({ ...shared, ...fromEmbeddings });
  return await trainer.run({ ...shared, ...fromPixels });
}
