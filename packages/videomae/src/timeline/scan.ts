// Embeds a whole recording, one window for each step.
import { checkInteger, chunked } from "@surgkit/base/internal";
import { prefetched } from "@surgkit/core/internal";
import type { Slot } from "@surgkit/features";
import {
  fingerprintOf,
  openRecording,
  provenanceOf,
  type OpenOptions,
  type Provenance,
  type Span,
} from "@surgkit/video";
import { checkSeconds, planWindows, type StepSampling, type Window } from "@surgkit/video/internal";
import { Loader } from "../data/loader.js";
import type { Views } from "../data/read-views.js";
import { intervalOf } from "../data/sampling.js";
import { embedViews, extractionOf, slotOf } from "../encoder.js";
import type { LoadedModel } from "../loaded-model.js";

/** Each request opens the file once, and its frames are held until they are used. */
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
  /** Where embeddings are kept, so that a scan resumes: a folder, false for nowhere, or by default in Surgkit's store. */
  cache?: boolean | string;
}

interface Scan {
  spans: Span[];
  sampling: StepSampling;
  sourceIds: readonly string[];
  footage: Provenance;
  /** `run` adds to them. */
  notices: string[];
  /** Gives each step's embeddings, as [crops, width] and as their mean, and keeps none. */
  run: (onStep: (step: { views: Float32Array; mean: () => Float32Array }) => void) => Promise<void>;
}

interface Step {
  frames: number[];
  slot: Slot | undefined;
  cached: Float32Array | undefined;
}

function meanOf(views: Float32Array, width: number): Float32Array {
  const mean = new Float32Array(width);
  views.forEach((value, i) => (mean[i % width]! += (value * width) / views.length));
  return mean;
}

export async function planScan(model: LoadedModel, video: string, options: ScanOptions): Promise<Scan> {
  const { network, viewConfig } = model;
  const { from, to, exclude, fps, prefix, cache = true, signal, onProgress } = options;
  const { frameSeconds = model.frameSeconds, crops = 1 } = options;
  checkInteger("crops", crops, 1, 5);
  const { every = Number(Math.max(1, viewConfig.frames * frameSeconds).toPrecision(6)) } = options;
  checkSeconds("every", every);
  checkSeconds("frameSeconds", frameSeconds);
  const open = { from, to, exclude, fps, prefix };
  const recording = await openRecording(video, { ...open, signal, onProgress });
  const [refs, sampling] = [recording.sample(recording.frameCount), { frames: viewConfig.frames, frameSeconds, every }];
  const [windows, interval] = [planWindows(refs, recording.span.to, sampling), intervalOf(refs)];

  const run: Scan["run"] = async (onStep) => {
    await using loader = new Loader(options.workers);
    const chunks = chunked(windows, Math.ceil(FRAMES_A_REQUEST / (viewConfig.frames * crops)));
    const extraction = extractionOf(model, crops, cache);
    const request = { video, open, fingerprint: await fingerprintOf(recording), viewConfig, crops };
    const read = async (chunk: Window[], stop: AbortSignal): Promise<{ steps: Step[]; views: Views }> => {
      const steps: Step[] = [];
      for (const { frames } of chunk) {
        const slot = extraction && (await slotOf(extraction, recording, [frames]));
        steps.push({ frames, slot, cached: (await slot?.read())?.data });
      }
      const windows = steps.filter(({ cached }) => !cached).map(({ frames }) => frames);
      return { steps, views: windows.length > 0 ? await loader.read({ ...request, windows }, stop) : [] };
    };
    const { width } = network.config.encoder;
    let done = 0;
    const report = (more: number): void =>
      onProgress?.({ stage: "Watching", done: done + more, total: windows.length, unit: "steps" });
    for await (const { steps, views } of prefetched(chunks, read, loader.workers, signal)) {
      signal?.throwIfAborted();
      if (views.length === 0) report(0);
      const embeddings = await embedViews(model, views.flat(), signal, (count) =>
        report(Math.floor(count / views[0]!.length)),
      );
      const each = embeddings.length / views.length;
      let next = 0;
      for (const { slot, cached } of steps) {
        const own = cached ?? embeddings.slice(next, (next += each));
        if (!cached) await slot?.write({ data: own, shape: [each / width, width] });
        onStep({ views: own, mean: () => meanOf(own, width) });
      }
      done += steps.length;
    }
    notices.push(...(extraction?.notices ?? []));
  };
  const notices = [...recording.notices];
  if (!model.source.record.sampling && options.frameSeconds === undefined) {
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
  const [{ sourceIds }, footage] = [recording, await provenanceOf(recording)];
  return { spans: windows.map(({ span }) => span), sampling, sourceIds, footage, notices, run };
}
