// What pretraining and fine-tuning check and forecast before any weight is loaded.
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { idleNotices } from "@surgkit/core/internal";
import { forecastTraining, type SeenOptions, type TrainingForecast } from "@surgkit/core/training";
import { openRecording } from "@surgkit/video";
import { declareNetwork, type NetworkPurpose } from "../checkpoint/load.js";
import { leakCaveats, sourcesOf } from "../checkpoint/record.js";
import type { ModelSource } from "../checkpoint/source.js";
import type { VideoClip } from "../data/clip.js";
import { identifyClips } from "../data/identify-clips.js";
import { intervalOf, median, pickEvenly, strideFor } from "../data/sampling.js";
import { UnreadableClips } from "../data/unreadable.js";
import type { Schedule } from "./schedule.js";
import type { Settings } from "./settings.js";
import { trainingSize, type Workload } from "./size.js";

/** How many clips are opened for their frame rate, where none states it. */
const MOST_PROBED = 8;

export interface RunOptions extends TaskOptions, SeenOptions {
  engine: Engine;
  validationClips?: readonly VideoClip[];
  /** Leaves out and counts the clips that cannot be read, instead of stopping at the first. */
  skipUnreadable?: boolean;
  /** How many processes decode and augment. The default is half the cores, up to 16. */
  workers?: number;
}

/** What a run will do, and is expected to cost. */
export interface RunPlan<Chosen> {
  model: string;
  settings: Chosen;
  stages: { name: string; clips: number; steps: number }[];
  /** With those that the first weights had seen. */
  operations: { trained: string[]; validated: string[] };
  /** The real time between the frames of a view, over the training clips. */
  realSeconds: { median: number; least: number; most: number };
  trainedWeights: number;
  forecast: TrainingForecast;
  notices: string[];
}

export interface RunSetup<Chosen extends Settings> {
  plan: RunPlan<Chosen>;
  /** Its record says what the weights will have seen by the end, and how this run samples. */
  source: ModelSource;
  purpose: NetworkPurpose;
  schedule: Schedule;
  validation: VideoClip[];
}

async function realSecondsOf(
  clips: readonly VideoClip[],
  settings: Settings,
  { signal }: TaskOptions,
): Promise<RunPlan<unknown>["realSeconds"]> {
  const intervals = clips.flatMap(({ frameSeconds }) => frameSeconds ?? []);
  const unstated = clips.filter(({ frameSeconds }) => frameSeconds === undefined);
  for (const { video } of pickEvenly(unstated, MOST_PROBED)) {
    // A clip that cannot be read is dealt with in its turn.
    const recording = await openRecording(video, { signal }).catch(() => undefined);
    if (recording) intervals.push(intervalOf(recording.sample(recording.frameCount)));
  }
  const seconds = (intervals.length > 0 ? intervals : [1]).map((interval) => interval * strideFor(settings, interval));
  const rounded = (value: number): number => Number(value.toPrecision(6));
  const [least, most] = [seconds.reduce((a, b) => Math.min(a, b)), seconds.reduce((a, b) => Math.max(a, b))];
  return { median: rounded(median(seconds)), least: rounded(least), most: rounded(most) };
}

export function checkHasClips(name: string, clips: readonly VideoClip[]): void {
  if (clips.length === 0) throw invalidArgument(`${name} has no clips.`);
}

export async function setUpRun<Chosen extends Settings>(
  options: RunOptions,
  parts: Pick<RunSetup<Chosen>, "source" | "purpose" | "schedule"> & {
    settings: Chosen;
    /** Where it differs from every sample passing through the whole model. */
    workload: Partial<Workload>;
    notices: string[];
  },
): Promise<RunSetup<Chosen>> {
  const { engine, validationClips = [], skipUnreadable = false, signal, onProgress } = options;
  const { source, purpose, schedule, settings, workload } = parts;
  const { stride, frameSeconds, framing, checkpointing } = settings;
  const { clips, samples: views, clipsAtOnce: atOnce } = schedule;
  const validation = pickEvenly(validationClips, settings.validation.clips);
  const footageOf = await identifyClips([...clips, ...validationClips], { signal, onProgress });
  const trained = source.record.seen.with({ trained: footageOf(clips, "record") });
  const seen = trained.with({ validated: footageOf(validation, "record") });
  const record = { ...source.record, seen, data: [...source.record.data, ...sourcesOf(clips)] };
  const checked = await trained.check(footageOf(validationClips, "check"), options, "Validate on");
  const caveats = [...checked.notices, ...leakCaveats(record, validationClips)];
  new UnreadableClips(skipUnreadable).checkPresent([...clips, ...validation]);

  const whole = { views, atOnce, frozen: false, checkpointing, ...workload };
  const size = trainingSize(declareNetwork(source, purpose), engine.dtype, whole);
  const realSeconds = await realSecondsOf(clips, settings, options);
  const notices = [
    ...parts.notices,
    ...caveats,
    ...idleNotices(engine, settings.batchSize / atOnce, "Make batchSize / clipsAtOnce a multiple of that."),
  ];
  if (source.kind === "image")
    notices.push(`${source.name} is an image model. It is inflated, and has yet to learn motion.`);
  if (realSeconds.most > 1.5 * realSeconds.least) {
    notices.push(
      `The frames of a view are from ${realSeconds.least} to ${realSeconds.most} s apart, as the clips differ in rate. ` +
        `classify will take ${realSeconds.median} s. Set frameSeconds to bring them closer.`,
    );
  }
  const plan = {
    model: source.name,
    settings,
    stages: schedule.stages.map(({ name, clips, steps }) => ({ name, clips, steps })),
    operations: seen.operations,
    realSeconds,
    trainedWeights: size.trainedWeights,
    forecast: forecastTraining(engine, size),
    notices,
  };
  const sampling = { stride, frameSeconds, framing, realSeconds };
  return { plan, source: { ...source, record: { ...record, sampling } }, purpose, schedule, validation };
}
