// Which bytes are a video's. libav is given these and can open nothing else.
import type { BigIntStats } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { throwFileError, unreadable, unsupported } from "../errors.js";
import { extentsWithin, withBytes, type Extent } from "./bytes.js";
import { findDicomVideo } from "./dicom.js";
import { startOfCutFragment } from "./truncation.js";

/** Video with no container around it. libav makes its timestamps up, and may start them afresh after a seek. */
export const BARE_STREAMS = ["h264", "hevc", "m4v", "mpegvideo", "mjpeg", "obu"];

/** MPEG's transport and program streams, which have no index and can be entered anywhere. */
export const MPEG_STREAMS = ["mpegts", "mpeg"];

/** Demuxers that read nothing but the file itself. Playlists, concat scripts and image patterns are left out. */
export const CONTAINERS = [
  ...["mov", "matroska", "avi", "asf", "flv", "mxf", "ogg", "dv", "ivf", "nut", "gif", "wtv", "yuv4mpegpipe"],
  ...MPEG_STREAMS,
  ...BARE_STREAMS,
];

export const REPAIR = 'Copy it again from the recorder, or save what is left of it with "ffmpeg -i FILE repaired.mp4".';

export interface Input {
  /** The first of its files. */
  path: string;
  files: { path: string; status: BigIntStats }[];
  extents: Extent[];
  size: number;
  /** Whether the video lies inside a DICOM file. */
  isWrapped: boolean;
  /** Whether an end that libav would refuse the whole for has been left off. */
  isTrimmed: boolean;
}

export async function statVideo(path: string): Promise<BigIntStats> {
  const status = await access(path, constants.R_OK)
    .then(() => stat(path, { bigint: true }))
    .catch(throwFileError("read", path));
  if (!status.isFile()) throw unsupported(path, "it is a pipe or a device. Save the video to a file first.");
  if (status.size === 0n) throw unreadable(path, "it is empty. Copy it again from the recorder.");
  return status;
}

/** Of one file, or of several that hold one stream end to end. */
export async function openInput(...paths: string[]): Promise<Input> {
  const path = paths[0]!;
  const files = await Promise.all(paths.map(async (path) => ({ path, status: await statVideo(path) })));
  const whole = files.map(({ path, status }) => ({ path, start: 0, length: Number(status.size) }));
  const fragments = await withBytes({ path, extents: whole }, (file) => findDicomVideo(path, file));
  const video = fragments ? extentsWithin(whole, fragments) : whole;
  const cut = await withBytes({ path, extents: video }, startOfCutFragment);
  const extents = cut === undefined ? video : extentsWithin(video, [{ start: 0, end: cut }]);
  const size = extents.reduce((sum, { length }) => sum + length, 0);
  return { path, files, extents, size, isWrapped: fragments !== undefined, isTrimmed: cut !== undefined };
}
