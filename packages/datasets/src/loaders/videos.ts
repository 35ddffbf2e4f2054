import { existsSync } from "node:fs";
import { parse } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { readHeader } from "@surgkit/video/internal";
import { VIDEO_EXTENSION, type Layout } from "./layout.js";
import type { LoaderContext } from "./loader.js";

/** Looks at pixels that may be absent or damaged, neither of which should keep their labels from loading. */
export async function tryPixels<T>(
  path: string,
  context: Pick<LoaderContext, "warn">,
  look: (path: string) => Promise<T>,
): Promise<T | undefined> {
  try {
    return existsSync(path) ? await look(path) : undefined;
  } catch (error) {
    if (!(error instanceof SurgkitError) || error.code === "SETUP_REQUIRED") throw error;
    context.warn(error.message);
    return undefined;
  }
}

/** From the video's header. */
export function frameRate(video: string, context: LoaderContext): Promise<number | undefined> {
  return tryPixels(video, context, async () => {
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
