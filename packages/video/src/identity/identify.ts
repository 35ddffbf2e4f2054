import type { TaskOptions } from "@surgkit/base";
import { digestJson } from "@surgkit/base/internal";
import { checkClip } from "../derived/provenance.js";
import { openInput } from "../file/input.js";
import { filesOf, locateParts } from "../open.js";
import { idsOf, type RecordingIds } from "../recording.js";
import type { Source } from "../source.js";
import { isFolder, SourceOpener } from "../source-opener.js";
import { codedPicturesOf } from "./coded-pictures.js";

/**
 * The `id` and `sourceIds` that `openRecording` would give, without listing the frames. Of an MP4 or MOV file it reads
 * only the index and a few pictures. Any other video is read through once. A clip of footage that has been hidden since is refused.
 */
export async function identifyRecording(
  path: string,
  options: TaskOptions & { prefix?: string } = {},
): Promise<RecordingIds> {
  const [opener, found] = [new SourceOpener(options), [] as Pick<Source, "id" | "origins">[]];
  const { files } = await filesOf(path, options.prefix);
  for (const [rank, place] of files.entries()) {
    options.signal?.throwIfAborted();
    const { id, origins } = (await isFolder(place.path))
      ? await opener.openBare(place)
      : ((await opener.pieces.at(files, rank)) ?? (await codedPicturesOf(await openInput(place.path), options)));
    await checkClip({ path: place.path, origins }, opener);
    found.push({ id, origins });
  }
  return idsOf(found);
}

/** To half a second, and off the round times at which another container's rounding would tip it. */
const roughly = (seconds: number): number => Math.round(2 * seconds + 0.013);

/**
 * Tells apart recordings of one `id` that show its pictures at other times, through a trim, a gap or another rate. Keep
 * it beside the `id` with anything that you store in seconds. No exclusion changes it.
 */
export async function identifyClock(path: string, task: TaskOptions = {}): Promise<string> {
  const { parts } = await locateParts(path, task);
  const clocks = parts.map(({ source: { pictures, duration }, place }) => [
    ...[pictures[0], pictures.length],
    ...[place.start, duration].map(roughly),
  ]);
  return digestJson(clocks).slice(0, 12);
}
