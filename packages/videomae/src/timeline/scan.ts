// Takes a model along a whole recording.
import { checkInteger, invalidArgument } from "@surgkit/base/internal";
import { prefetched } from "@surgkit/core/internal";
import { openRecording, type OpenOptions, type Span } from "@surgkit/video";
import { Loader } from "../data/loader.js";
import { intervalOf } from "../data/sampling.js";
import { embedViews } from "../embed.js";
import { lookOf, USUAL_SAMPLING, type Loaded } from "../loaded.js";
import { planWindows, type Pace, type Window } from "./windows.js";

/** Each request starts ffmpeg once, and its frames are held until they are used. */
const FRAMES_A_REQUEST = 64;

export interface ScanOptions extends OpenOptions {
  /** Seconds between steps. The default is the length of a window, or 1 if that is shorter. */
  every?: number;
  /** The real time between a window's frames. The default is that of the model's training. */
  frameSeconds?: number;
  /** How many crops along the long edge are averaged. The default is 1, in the middle. */
  crops?: number;
  /** How many processes decode. The default is half the cores, up to 16. */
  workers?: number;
}

export interface Scan {
  spans: Span[];
  pace: Pace;
  notices: string[];
  /** Gives each step's embeddings, as [crops, width] and as their mean, and keeps none. */
  run: (onStep: (step: { views: Float32Array; mean: () => Float32Array }) => void) => Promise<void>;
}

function meanOf(views: Float32Array, width: number): Float32Array {
  const mean = new Float32Array(width);
  views.forEach((value, i) => (mean[i % width]! += (value * width) / views.length));
  return mean;
}

export async function planScan(model: Loaded, video: string, options: ScanOptions): Promise<Scan> {
  const [{ engine, network }, { sampling }, look] = [model, model.source.record, lookOf(model)];
  const { from, to, exclude, fps, prefix, signal, onProgress } = options;
  const { frameSeconds = (sampling ?? USUAL_SAMPLING).realSeconds.median, crops = 1 } = options;
  checkInteger("crops", crops, 1, 5);
  const { every = Number(Math.max(1, look.frames * frameSeconds).toPrecision(6)) } = options;
  for (const [name, seconds] of Object.entries({ every, frameSeconds })) {
    if (!(seconds > 0 && Number.isFinite(seconds)))
      throw invalidArgument(`${name} must be a number of seconds above 0, not ${seconds}.`);
  }
  const open = { from, to, exclude, fps, prefix };
  const recording = await openRecording(video, { ...open, signal, onProgress });
  const [refs, pace] = [recording.sample(recording.frameCount), { frames: look.frames, frameSeconds, every }];
  const [windows, interval] = [planWindows(refs, recording.span.to, pace), intervalOf(refs)];

  const run: Scan["run"] = async (onStep) => {
    await using loader = new Loader(options.workers);
    const size = Math.ceil(FRAMES_A_REQUEST / (look.frames * crops));
    const chunks = Array.from({ length: Math.ceil(windows.length / size) }, (_, i) =>
      windows.slice(i * size, (i + 1) * size),
    );
    const read = (chunk: Window[], stop: AbortSignal): ReturnType<Loader["read"]> =>
      loader.read({ video, open, look, crops, windows: chunk.map(({ frames }) => frames) }, stop);
    let done = 0;
    for await (const views of prefetched(chunks, read, loader.workers, signal)) {
      const embeddings = await embedViews(engine, network, views.flat(), signal, (count) =>
        onProgress?.({
          stage: "Watching",
          done: done + Math.floor(count / views[0]!.length),
          total: windows.length,
          unit: "steps",
        }),
      );
      const each = embeddings.length / views.length;
      for (let i = 0; i < views.length; i++) {
        const own = embeddings.subarray(i * each, (i + 1) * each);
        onStep({ views: own, mean: () => meanOf(own, network.config.encoder.width) });
      }
      done += views.length;
    }
  };
  const notices = [...recording.notices];
  if (!sampling && options.frameSeconds === undefined) {
    notices.push(
      `The model does not record the time between its frames, so ${frameSeconds.toPrecision(2)} s is assumed.`,
    );
  }
  if (interval > 1.5 * frameSeconds) {
    const own = Number(interval.toPrecision(3));
    notices.push(
      `The model expects frames ${frameSeconds} s apart. This recording's are ${own} s apart, so some are repeated.`,
    );
  }
  return { spans: windows.map(({ span }) => span), pace, notices, run };
}
