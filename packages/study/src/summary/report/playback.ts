// The video that a page's citations play. A browser knows nothing of exclusions, so it gets the recording only if there are none.
import { rm } from "node:fs/promises";
import { basename, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { inputFault } from "@surgkit/base/internal";
import { PREVIEW_ENDING } from "@surgkit/datasets/internal";
import { openRecording, provenanceOf, readExclusions, writeVideo } from "@surgkit/video";
import type { FrameRef, Recording, RgbImage, Span } from "@surgkit/video";
import { countBelow, isReel, playsInBrowsers } from "@surgkit/video/internal";
import { checkReelPath, fittedIn } from "../../find/reel/write-reel.js";
import { shownSpansOf } from "../../find/shown.js";
import type { Summary } from "../types.js";

const PREVIEW = { width: 640, height: 360, fps: 5 };

export interface Playback {
  /** The file to play, which keeps the recording's clock. */
  video?: { path: string; isPreview: boolean; shown: Span[] };
  /** What the page's reader must know of it. */
  notice: string;
}

/** The frame at each tick, or none where the recording shows nothing. */
function framesAtTicks(recording: Recording, shown: readonly Span[], fps: number): (FrameRef | undefined)[] {
  const refs = recording.sample(recording.frameCount);
  const [times, starts] = [Float64Array.from(refs, ({ time }) => time), Float64Array.from(shown, ({ from }) => from)];
  return Array.from({ length: Math.ceil(fps * recording.duration) }, (_, tick) => {
    const time = Math.min((tick + 0.5) / fps, recording.duration - 1e-5);
    return time < (shown[countBelow(starts, time) - 1]?.to ?? 0) ? refs[countBelow(times, time) - 1] : undefined;
  });
}

/** A small copy with the masks and crop, which is black in excluded time. Like a reel, it carries its origins. */
async function writePreview(path: string, recording: Recording, shown: Span[], task: TaskOptions): Promise<void> {
  const { signal, onProgress } = task;
  const fps = Math.min(PREVIEW.fps, Math.ceil(recording.frameCount / recording.duration));
  const ticks = framesAtTicks(recording, shown, fps);
  const refs = ticks.filter((ref) => ref !== undefined);
  const size = fittedIn({ ...PREVIEW, width: Math.min(PREVIEW.width, recording.width) }, recording);
  const black = { ...size, data: new Uint8Array(3 * size.width * size.height) };
  async function* images(): AsyncGenerator<RgbImage> {
    let done = 0;
    for await (const frame of recording.frames(refs, { signal, resize: () => [{ ...size, filter: "bilinear" }] })) {
      while (!ticks[done++]) yield black;
      onProgress?.({ stage: `Writing ${path}`, done, total: ticks.length, unit: "frames" });
      yield frame;
    }
    while (done++ < ticks.length) yield black;
  }
  await writeVideo(path, images(), { fps, madeFrom: [await provenanceOf(recording, refs)], isReel: true, signal });
}

/** Writes the preview that the page at `page` needs, if any. An earlier one may show what is hidden by now, and is removed. */
export async function preparePlayback(page: string, summary: Summary, task: TaskOptions): Promise<Playback> {
  const preview = page.replace(/\.html?$/i, PREVIEW_ENDING);
  if (resolve(preview) !== summary.recording?.path && (await isReel(preview))) await rm(preview);
  if (!summary.recording) return { notice: "The recording is not at hand, so the citations are plain times." };
  const { path, ...options } = summary.recording;
  let recording: Recording;
  try {
    recording = await openRecording(path, { ...options, signal: task.signal });
  } catch (error) {
    task.signal?.throwIfAborted();
    inputFault(error);
    // The summary's warnings give the cause, which names files.
    return { notice: "The recording cannot be opened, so the citations are plain times." };
  }
  const shown = shownSpansOf(recording);
  const again = "A later exclusion cannot reach a browser, so write the summary again after one.";
  if (!(await readExclusions(recording)).hidesAnything && (await playsInBrowsers(recording)))
    return {
      video: { path: recording.sources[0]!, isPreview: false, shown },
      notice: `The page plays the recording's own file. ${again}`,
    };
  await checkReelPath(preview, [{ name: summary.operation, path }], task);
  await writePreview(preview, recording, shown, task);
  return {
    video: { path: preview, isPreview: true, shown },
    notice: `The page plays ${basename(preview)}, a small copy without what is excluded or masked now. ${again}`,
  };
}
