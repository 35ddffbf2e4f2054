import { existsSync } from "node:fs";
import { inputFault } from "@surgkit/base/internal";
import { readHeader } from "@surgkit/video/internal";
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
