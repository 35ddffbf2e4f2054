import type { TaskOptions } from "@surgkit/base";
import { messageOf } from "@surgkit/base/internal";
import { hasX264, lacksH264 } from "./cut/stream.js";
import { loadLibav, requireLibav } from "./libav/addon.js";

/**
 * Compiles the reader of video files into the user's cache, and returns at once if it is there. The first opening of a
 * video file does the same, so this only moves the wait, or the error that names what to install.
 */
export async function setup(task: TaskOptions = {}): Promise<void> {
  await loadLibav(task);
}

export interface VideoStatus {
  /** The release of FFmpeg whose libraries read video files, or else why none can be read yet. */
  libav?: string;
  readingProblem?: string;
  /** Why clips and previews cannot be encoded, if they cannot. */
  encodingProblem?: string;
}

/** Says what is set up. It builds nothing. */
export async function videoStatus({ signal }: TaskOptions = {}): Promise<VideoStatus> {
  const encodingProblem = await hasX264(signal).then((has) => (has ? undefined : lacksH264().message), messageOf);
  signal?.throwIfAborted();
  try {
    return { libav: requireLibav().release, encodingProblem };
  } catch (error) {
    return { readingProblem: messageOf(error), encodingProblem };
  }
}
