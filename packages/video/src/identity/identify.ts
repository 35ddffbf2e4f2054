import type { TaskOptions } from "@surgkit/base";
import { checkClip } from "../derived/provenance.js";
import { openInput } from "../file/input.js";
import { filesOf } from "../open.js";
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
