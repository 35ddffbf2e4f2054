import { text } from "node:stream/consumers";
import { z } from "zod";
import { unreadable, unsupported } from "../errors.js";
import { exifOrientation, matrixOrientation, type Orientation } from "../image/orientation.js";
import { Program } from "../program.js";
import { inputArguments, REPAIR, type Stream } from "./input.js";

/** What a file says about its video stream, before any of that is checked against the frames. */
export interface Header extends Stream {
  /** The demuxer's first name, such as `mov` or `mpegts`. */
  container: string;
  /** A timestamp counts `numerator / denominator` seconds. */
  timeBase: { numerator: number; denominator: number };
  /** The usual length of a frame, in timestamp units. */
  frameTicks: number;
  /** Seconds by which another stream, such as the sound, starts earlier. */
  delay: number;
  /** Whether frames may be stored in another order than they are shown. */
  reorders: boolean;
  pixelAspect: number;
  /** What decides the colours that the same packets decode to. */
  colour: string;
  orientation: Orientation;
  /** Only reported by ffmpeg 7.1 and later, which are also the only ones to apply it. */
  hasContainerCrop: boolean;
  videoStreams: number;
  /** Seconds. Some containers only estimate it. */
  statedDuration?: number;
  /** The container's `creation_time`, as ffprobe prints it. */
  created?: string;
  libavformatMajor: number;
}

const numeric = z.coerce.number().optional().catch(undefined);

const streamSchema = z.object({
  index: z.number(),
  codec_type: z.string().optional(),
  codec_name: z.string().optional(),
  has_b_frames: numeric,
  time_base: z.string(),
  avg_frame_rate: z.string(),
  r_frame_rate: z.string(),
  sample_aspect_ratio: z.string().optional(),
  pix_fmt: z.string().optional(),
  color_range: z.string().optional(),
  color_space: z.string().optional(),
  start_time: numeric,
  disposition: z.object({ attached_pic: z.number() }),
  side_data_list: z
    .array(z.object({ side_data_type: z.string().optional(), displaymatrix: z.string().optional() }))
    .default([]),
});

const reportSchema = z.object({
  library_versions: z.array(z.object({ name: z.string(), major: z.number() })),
  streams: z.array(streamSchema).default([]),
  format: z.object({
    format_name: z.string(),
    start_time: numeric,
    duration: numeric,
    tags: z.object({ creation_time: z.string().optional() }).optional(),
  }),
});

/** Reads "30000/1001" or "4:3". ffmpeg writes an unknown ratio with a zero. */
export function parseRatio(ratio = ""): number | undefined {
  const [numerator, denominator] = ratio.split(/[/:]/).map(Number);
  return numerator && denominator ? numerator / denominator : undefined;
}

async function probe(path: string, signal: AbortSignal | undefined): Promise<z.infer<typeof reportSchema>> {
  const log: string[] = [];
  const args = ["-show_library_versions", "-show_streams", "-show_format", "-of", "json", ...inputArguments(path)];
  await using ffprobe = new Program("ffprobe", args, { signal, logLevel: "error", onLog: (line) => log.push(line) });
  const report = await text(ffprobe.output());
  if (await ffprobe.succeeded()) return reportSchema.parse(JSON.parse(report));
  if (log.some((line) => line.includes("not on whitelist"))) {
    throw unsupported(
      path,
      "it is not a video file of a supported kind. Still images, sound files and playlists are not read. " +
        "Give a video file, a folder of numbered frames, or a manifest that lists such files.",
    );
  }
  if (log.some((line) => line.includes("moov atom not found"))) {
    throw unreadable(
      path,
      "it has no MP4 index, as happens when a recording or a copy is interrupted. Copy it again from the recorder.",
    );
  }
  throw unreadable(path, `it is damaged or is not a video (${ffprobe.complaint}). Check that it plays in a player.`);
}

function readOrientation(path: string, matrix: string | undefined): Orientation {
  if (matrix === undefined) return exifOrientation();
  // Three rows of three numbers, each row after its own address.
  const [a = 1, b = 0, , c = 0, d = 1] = matrix.replace(/\w+:/g, "").trim().split(/\s+/).map(Number);
  const orientation = matrixOrientation(a, b, c, d);
  if (orientation) return orientation;
  throw unsupported(path, 'it is rotated by other than quarter turns. Convert it with "ffmpeg -i FILE upright.mp4".');
}

export async function readHeader(path: string, signal: AbortSignal | undefined): Promise<Header> {
  const { streams, format, library_versions: libraries } = await probe(path, signal);
  // Cover art is stored as a video stream too.
  const videos = streams.filter((stream) => stream.codec_type === "video" && !stream.disposition.attached_pic);
  const video = videos[0];
  if (!video) throw unreadable(path, "it has no video stream. Check that it is the right file, and copied in full.");
  if (video.codec_name === undefined) {
    throw unsupported(path, "ffmpeg does not know its codec. Export it as H.264 from the recorder's own software.");
  }
  const [numerator, denominator] = video.time_base.split("/").map(Number);
  if (!numerator || !denominator) throw unreadable(path, `its header gives no unit of time. ${REPAIR}`);
  const rate = parseRatio(video.avg_frame_rate) ?? parseRatio(video.r_frame_rate) ?? denominator / numerator;
  return {
    path,
    codec: video.codec_name,
    streamIndex: video.index,
    container: format.format_name.split(",")[0]!,
    timeBase: { numerator, denominator },
    frameTicks: denominator / numerator / rate,
    delay: video.start_time === undefined ? 0 : video.start_time - (format.start_time ?? video.start_time),
    reorders: Boolean(video.has_b_frames),
    pixelAspect: parseRatio(video.sample_aspect_ratio) ?? 1,
    colour: [video.pix_fmt, video.color_range === "pc", video.color_space].join(),
    orientation: readOrientation(path, video.side_data_list.find((data) => data.displaymatrix)?.displaymatrix),
    hasContainerCrop: video.side_data_list.some((data) => data.side_data_type === "Frame Cropping"),
    videoStreams: videos.length,
    statedDuration: format.duration,
    created: format.tags?.creation_time,
    libavformatMajor: libraries.find(({ name }) => name === "libavformat")!.major,
  };
}

export function toSeconds({ timeBase }: Header, ticks: number): number {
  return (ticks * timeBase.numerator) / timeBase.denominator;
}
