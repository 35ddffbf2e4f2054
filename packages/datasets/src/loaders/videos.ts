import { existsSync } from "node:fs";
import { parse } from "node:path";
import { inputFault } from "@surgkit/base/internal";
import { readHeader } from "@surgkit/video/internal";
import { VIDEO_EXTENSION, type Layout } from "./layout.js";
import type { LoaderContext } from "./loader.js";

/** Reads a video or image that may be absent or damaged, neither of which should keep its labels from loading. */
export async function tryReading<T>(
  path: string,
  context: Pick<LoaderContext, "warn">,
  read: (path: string) => Promise<T>,
): Promise<T | undefined> {
  try {
    return existsSync(path) ? await read(path) : undefined;
  } catch (error) {
    context.warn(inputFault(error).message);
    return undefined;
  }
}

/** From the video's header. */
export function frameRate(video: string, context: LoaderContext): Promise<number | undefined> {
  return tryReading(video, context, async () => {
    const { timeBase, frameTicks } = await readHeader(video, context.signal);
    return Number((timeBase.denominator / timeBase.numerator / frameTicks).toPrecision(12));
  });
}

/** Every video by its name without the extension. Of two with one name, the shallower is taken. */
export async function videosByStem(layout: Layout): Promise<Map<string, string>> {
  const videos = await layout.everywhere(VIDEO_EXTENSION);
  return new Map(videos.reverse().map(({ name, path }) => [parse(name).name, path]));
}

/** Matches the name of a video whose stem matches `stem`. */
export const videoNamed = (stem: string): RegExp => new RegExp(`^${stem}${VIDEO_EXTENSION.source}`, "i");
