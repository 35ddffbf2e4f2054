// Copies of a dataset that hold a folder of images in place of each video.
import { badData } from "@surgkit/base/internal";
import { parseFrameName } from "@surgkit/video/internal";
import { commonest } from "../tables/cells.js";
import { list } from "./layout.js";
import type { LoadedRecord, LoaderContext } from "./loader.js";

type FrameRecord = LoadedRecord & { frame: number };

/** Whether the images' numbers are those of the video's frames, and not of its seconds. */
function countsFrames(numbers: readonly number[], seconds: number, fps: number): boolean {
  const last = numbers.at(-1) ?? 0;
  if (last > 2 * seconds + fps) return true;
  // The start of a folder that was not copied whole.
  const isSpaced = numbers.length > 2 && numbers.every((number, i) => number === numbers[0]! + i * fps);
  return isSpaced && numbers[0]! < 2 && Math.abs(last - seconds) > fps;
}

function bySourceFrame(records: readonly FrameRecord[], numbers: readonly number[], fps: number): FrameRecord[] {
  const step = commonest(numbers.slice(1).map((number, i) => number - numbers[i]!)).value || fps;
  const first = Number(step === 1 ? numbers[0] === 1 : numbers.every((number) => number % step === 1));
  const present = new Set(numbers);
  // A frame that is in step with the images is kept though it has none, so that it is reported as missing.
  return records
    .filter(({ frame }) => present.has(frame + first) || frame % Math.max(step, fps) === 0)
    .map((record) => ({
      ...record,
      footage: { ...record.footage, fps },
      frame: record.frame + first,
      sourceFrame: record.frame,
    }));
}

/**
 * Moves labels of a video's frames to the folder that is their footage. Its images are numbered by their frame in the
 * video, or by the second. Either count starts at 0 or 1.
 */
export async function onImages(
  records: readonly FrameRecord[],
  fps: number,
  context: LoaderContext,
): Promise<LoadedRecord[]> {
  const last = records.at(-1);
  if (!last) return [];
  const folder = last.footage.path;
  const numbers = (await list(folder)).flatMap(({ name }) => parseFrameName(name)?.number ?? []).sort((a, b) => a - b);
  if (numbers.some((number) => number > 2 * last.frame + 2 * fps)) {
    const problem = `Its images are numbered far past the ${last.frame + 1} frames that are labelled, so they count neither frames nor seconds.`;
    throw badData({ file: folder }, problem, "Give the videos, or one image a second numbered 1, 2, 3 and so on.");
  }
  if (countsFrames(numbers, last.frame / fps, fps)) {
    context.warn(`These images are taken to be numbered by their frame in the video, at ${fps} a second.`);
    return bySourceFrame(records, numbers, fps);
  }
  const first = numbers[0] === 0 ? 0 : 1;
  if (first === 1) {
    context.warn(
      `These frames are numbered from 1, a second apart. Image n takes the labels of the video's frame ${fps} (n - 1), ` +
        "and is at n seconds, one later than in the video.",
    );
  }
  return records
    .filter(({ frame }) => frame % fps === 0)
    .map((record) => ({ ...record, frame: record.frame / fps + first, sourceFrame: record.frame }));
}
