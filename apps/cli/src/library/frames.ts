import { invalidArgument } from "@surgkit/base/internal";
import { exportFrames, openRecording, type FrameRef, type OpenOptions, type Recording } from "@surgkit/video";
import { refuseWithdrawn } from "./withdrawn.js";

export interface ExtractFramesOptions extends OpenOptions {
  /** The folder to write them in, each named by its number. */
  out: string;
  /** This many frames, evenly spaced. */
  count?: number;
  /** These frames, by number, in place of a `count`. */
  indices?: readonly number[];
}

export interface ExtractedFrames extends Pick<Recording, "id" | "frameCount" | "duration" | "width" | "height"> {
  frames: (FrameRef & { path: string })[];
  notices: string[];
}

/** Writes the frames that a model would be given, as full-size PNG files. */
export async function extractFrames(video: string, options: ExtractFramesOptions): Promise<ExtractedFrames> {
  const { count, indices, out, signal, onProgress } = options;
  if (count === undefined && !indices) throw invalidArgument("Say which frames to write, with --count or --indices.");
  await refuseWithdrawn(video, { signal, onProgress });
  const recording = await openRecording(video, options);
  const wanted = indices ? recording.at(indices) : recording.sample(count!);
  const { frames, notices } = await exportFrames(recording, wanted, out, { signal, onProgress });
  const { id, frameCount, duration, width, height } = recording;
  return { id, frameCount, duration, width, height, frames, notices: [...notices, ...recording.notices] };
}
