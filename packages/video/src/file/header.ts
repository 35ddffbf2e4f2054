import { unreadable, unsupported } from "../errors.js";
import type { Size } from "../image/image.js";
import { exifOrientation, matrixOrientation, type Orientation } from "../image/orientation.js";
import type { Half, Rendering } from "../libav/protocol.js";
import { Readers, type Reader } from "../libav/reader.js";
import { openInput, REPAIR, type Input } from "./input.js";
import { lacksMovieBox } from "./truncation.js";

/** What a file says about its video stream, before any of that is checked against the frames. */
export interface Header {
  codec: string;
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
  /** Whether it says that it is interlaced. */
  hasFields: boolean;
  /** As stored, or zero. */
  size: Size;
  pixelAspect: number;
  /** What decides the colours that the same packets decode to. */
  colour: string;
  isBt709: boolean;
  hdr: Rendering["hdr"];
  leftEye: Half;
  orientation: Orientation;
  /** Players apply it, and we do not. Only FFmpeg 7.1 and later report it. */
  hasContainerCrop: boolean;
  videoStreams: number;
  /** Seconds. Some containers only estimate it. */
  statedDuration?: number;
  /** The container's `creation_time`. */
  created?: string;
}

const HDR: Partial<Record<string, Header["hdr"]>> = { smpte2084: "PQ", "arib-std-b67": "HLG" };

/** Saved exclusions go by times that were worked out from this many decimals. */
const toMicrosecond = (seconds: number): number => Number(seconds.toFixed(6));

function readOrientation(path: string, matrix: Float64Array): Orientation {
  if (matrix.length === 0) return exifOrientation();
  const orientation = matrixOrientation(matrix[0]!, matrix[1]!, matrix[3]!, matrix[4]!);
  if (orientation) return orientation;
  throw unsupported(path, 'it is rotated by other than quarter turns. Convert it with "ffmpeg -i FILE upright.mp4".');
}

export async function describe(input: Input, reader: Reader): Promise<Header> {
  const { path } = input;
  if (await lacksMovieBox(input)) {
    throw unreadable(
      path,
      "it has no MP4 index, as happens when a recording or a copy is interrupted. Copy it again from the recorder.",
    );
  }
  const stream = await reader.run("describe");
  const [numerator = 0, denominator = 0] = stream.timeBase;
  if (numerator <= 0 || denominator <= 0) throw unreadable(path, `its header gives no unit of time. ${REPAIR}`);
  const rate = stream.averageRate || stream.baseRate || denominator / numerator;
  return {
    codec: stream.codec,
    container: stream.container.split(",")[0]!,
    timeBase: { numerator, denominator },
    frameTicks: denominator / numerator / rate,
    delay: toMicrosecond(stream.streamStart) - toMicrosecond(stream.fileStart) || 0,
    reorders: stream.reorders,
    hasFields: stream.hasFields,
    size: { width: stream.width, height: stream.height },
    pixelAspect: stream.pixelAspect || 1,
    colour: [stream.pixelFormat, stream.isFullRange, stream.colourMatrix].join(),
    isBt709: stream.colourMatrix === "bt709",
    hdr: HDR[stream.transfer],
    leftEye: stream.leftEye,
    orientation: readOrientation(path, stream.displayMatrix),
    hasContainerCrop: stream.hasContainerCrop,
    videoStreams: stream.videoStreams,
    statedDuration: Number.isNaN(stream.duration) ? undefined : toMicrosecond(stream.duration),
    // When a study was made is among the details of a DICOM file's patient.
    created: input.isWrapped ? undefined : stream.created || undefined,
  };
}

export async function readHeader(path: string, signal: AbortSignal | undefined): Promise<Header> {
  const input = await openInput(path);
  await using readers = await Readers.of(input, { signal });
  return await describe(input, readers.open());
}

export function toSeconds({ timeBase }: Header, ticks: number): number {
  return (ticks * timeBase.numerator) / timeBase.denominator;
}
