import { unreadable } from "../errors.js";
import { fileUrl, Program } from "../program.js";

/** Video with no container around it. ffmpeg makes its timestamps up, and may start them afresh after a seek. */
export const BARE_STREAMS = ["h264", "hevc", "m4v", "mpegvideo", "mjpeg", "obu"];

/** Demuxers that read nothing but the file itself. Playlists, concat scripts and image patterns are left out. */
const CONTAINERS = [
  ...["mov", "matroska", "avi", "mpegts", "mpeg", "asf", "flv", "mxf", "ogg", "dv", "ivf", "nut", "gif", "wtv"],
  "yuv4mpegpipe",
  ...BARE_STREAMS,
];

/** Codecs whose simple frame order lets ffmpeg work out the timestamps that AVI and MPEG-PS leave out. */
const SIMPLY_ORDERED = ["mpeg1video", "mpeg2video", "mpeg4"];

export const REPAIR = 'Copy it again from the recorder, or save what is left of it with "ffmpeg -i FILE repaired.mp4".';

/** Every program opens the file with these arguments, so that all of them see the same timestamps. */
export function inputArguments(path: string, codec = ""): string[] {
  return [
    ...["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS.join(",")],
    ...(SIMPLY_ORDERED.includes(codec) ? ["-fflags", "+genpts"] : []),
    ...["-i", fileUrl(path)],
  ];
}

/** One video stream of one file. */
export interface Stream {
  path: string;
  codec: string;
  streamIndex: number;
}

interface Listing {
  args: string[];
  signal: AbortSignal | undefined;
  /** Gets a line of `key=value` fields between bars. */
  onRow: (row: string) => void;
  onLog?: (line: string) => void;
}

/** Has ffprobe list a stream's packets or frames, without ever holding the whole list. */
export async function listStream(stream: Stream, { args, signal, onRow, onLog }: Listing): Promise<void> {
  const selection = ["-select_streams", String(stream.streamIndex), "-of", "compact"];
  const command = [...selection, ...args, ...inputArguments(stream.path, stream.codec)];
  await using ffprobe = new Program("ffprobe", command, { signal, logLevel: "warning", onLog });
  let unfinished = "";
  for await (const chunk of ffprobe.output()) {
    const rows = (unfinished + chunk.toString("latin1")).split("\n");
    unfinished = rows.pop()!;
    for (const row of rows) onRow(row);
  }
  if (!(await ffprobe.succeeded())) throw unreadable(stream.path, `ffprobe failed (${ffprobe.complaint}). ${REPAIR}`);
}

/** Makes a reader of one field of a row. It gives NaN where the field is absent or "N/A". */
export function numberField(name: string): (row: string) => number {
  const pattern = new RegExp(`\\|${name}=(-?\\d+)`);
  return (row) => Number(pattern.exec(row)?.[1]);
}
