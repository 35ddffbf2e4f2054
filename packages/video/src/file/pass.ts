import { availableParallelism } from "node:os";
import { unreadable } from "../errors.js";
import { blankImage, type RgbImage, type Size } from "../image/image.js";
import { Program } from "../program.js";
import { DecoderLog, type FrameStatus, type StoredShape } from "./decoder-log.js";
import type { FrameTable } from "./frame-table.js";
import { toSeconds, type Header } from "./header.js";
import { inputArguments, REPAIR } from "./input.js";

export interface PassPlan {
  /** The keyframe to start at. */
  start: number;
  /** Ascending positions. */
  wanted: readonly number[];
  shape: StoredShape;
}

/** Each thread holds frames of its own, and adds to how far the log runs ahead. */
const MAX_THREADS = 8;

/** With square pixels. Like a player, this keeps the rows and stretches them. */
export function squareSize({ width, height, pixelAspect }: StoredShape): Size {
  return { width: Math.max(1, Math.round(width * pixelAspect)), height };
}

/** An expression that holds within these ascending bounds. A search tree, since ffmpeg limits an expression's depth. */
export function isWithin(variable: string, bounds: readonly (readonly [first: number, last: number])[]): string {
  const [first, last] = bounds[bounds.length >> 1]!;
  if (bounds.length === 1) return first === last ? `eq(${variable},${first})` : `between(${variable},${first},${last})`;
  const [low, high] = [bounds.slice(0, bounds.length >> 1), bounds.slice(bounds.length >> 1)];
  return `if(lt(${variable},${first}),${isWithin(variable, low)},${isWithin(variable, high)})`;
}

function hasIndex({ container }: Header): boolean {
  return container !== "mpegts" && container !== "mpeg";
}

/** Seconds that ffmpeg takes off a seek's target in most containers, if the stream reorders its frames. */
const SEEK_MARGIN = 3 / 23;

/** A time to ask for, so as to land on the plan's keyframe or just before it. */
function seekTarget(header: Header, { stamps, keyDelay }: FrameTable, { start, wanted }: PassPlan): number {
  const key = toSeconds(header, stamps[start]!);
  // An index leads to the last keyframe before the target.
  if (hasIndex(header)) return Math.min(key + SEEK_MARGIN, toSeconds(header, stamps[wanted[0]!]!));
  // MPEG streams are searched by decoding time, and any packet will do.
  const decoded = key - toSeconds(header, keyDelay);
  // A program stream stamps only some packets, and its first after a seek may be mislabelled.
  if (header.container === "mpeg") return decoded - 0.5;
  return header.reorders ? decoded + SEEK_MARGIN : decoded;
}

function seekArguments(header: Header, table: FrameTable, plan: PassPlan): string[] {
  if (plan.start === 0) return [];
  // Two microseconds keep the rounding from falling short.
  return ["-seek_timestamp", "1", "-noaccurate_seek", "-ss", (seekTarget(header, table, plan) + 2e-6).toFixed(6)];
}

/** Opens the file at the plan's keyframe, with its own timestamps and its frames as they are stored. */
export function decoderArguments(header: Header, table: FrameTable, plan: PassPlan): string[] {
  return [
    ...["-nostdin", "-nostats", "-copyts", "-noautorotate"],
    // Rebuilding the filters when the picture changes size would restart their count of frames.
    ...["-reinit_filter", "0", "-threads", String(Math.min(availableParallelism(), MAX_THREADS))],
    ...(header.hasContainerCrop ? ["-apply_cropping", "codec"] : []),
    ...seekArguments(header, table, plan),
    ...inputArguments(header.path, header.codec),
  ];
}

/** Judges the plan's frames from the log of a graph that begins with `showinfo`. */
export function logFor(header: Header, table: FrameTable, { start, wanted, shape }: PassPlan): DecoderLog {
  return new DecoderLog(table, wanted, shape, start, start === 0 ? table.opensOnKeyframe : hasIndex(header));
}

function passArguments(header: Header, table: FrameTable, plan: PassPlan): string[] {
  const { width, height } = squareSize(plan.shape);
  const values = plan.wanted.map((position) => (table.seekable ? table.stamps[position]! : position));
  const bounds = values.map((value) => [value, value] as const);
  const filters = [
    "showinfo=checksum=0",
    `select='${isWithin(table.seekable ? "pts" : "n", bounds)}'`,
    // The source's own timestamps may be negative or go back, which a muxer refuses.
    "setpts=N/TB",
    `scale=${width}:${height}:flags=bicubic`,
    "format=rgb24",
  ];
  return [
    ...decoderArguments(header, table, plan),
    ...["-map", `0:${header.streamIndex}`, "-vf", filters.join(","), "-frames:v", String(plan.wanted.length)],
    ...[header.libavformatMajor >= 60 ? "-fps_mode" : "-vsync", "passthrough"],
    ...["-threads", "1", "-flush_packets", "1", "-f", "rawvideo", "pipe:1"],
  ];
}

/** One ffmpeg process, which seeks once and decodes forward. It waits whenever its frames are not being taken. */
export class DecodePass implements AsyncDisposable {
  readonly ffmpeg: Program;
  readonly #log: DecoderLog;
  readonly #output: AsyncIterator<Buffer, void>;
  #unread: Uint8Array = new Uint8Array();
  #taken = 0;
  #ended = false;
  #wake: (() => void) | undefined;

  constructor(
    private readonly header: Header,
    table: FrameTable,
    readonly plan: PassPlan,
    signal: AbortSignal | undefined,
  ) {
    this.#log = logFor(header, table, plan);
    this.ffmpeg = new Program("ffmpeg", passArguments(header, table, plan), {
      signal,
      logLevel: "info",
      onLog: (line) => {
        this.#log.read(line);
        if (this.#log.statuses.length > this.#taken) this.#wake?.();
      },
    });
    this.#output = this.ffmpeg.output();
    void this.ffmpeg.closed.then(() => {
      this.#ended = true;
      this.#wake?.();
    });
  }

  /** The status of the next wanted frame. After "exact", call `pixels`; after any other, the pass is of no use. */
  async status(): Promise<FrameStatus> {
    while (this.#log.statuses.length <= this.#taken && !this.#ended) {
      await new Promise<void>((wake) => (this.#wake = wake));
    }
    const status = this.#log.statuses[this.#taken++];
    if (status) return status;
    if (await this.ffmpeg.succeeded()) return this.#log.absence;
    throw this.#failure();
  }

  async pixels(): Promise<RgbImage> {
    const image = blankImage(squareSize(this.plan.shape));
    for (let filled = 0; filled < image.data.length;) {
      if (this.#unread.length === 0) {
        const chunk = await this.#output.next();
        if (chunk.done) {
          await this.ffmpeg.succeeded();
          throw this.#failure();
        }
        this.#unread = chunk.value;
      }
      const piece = this.#unread.subarray(0, image.data.length - filled);
      image.data.set(piece, filled);
      filled += piece.length;
      this.#unread = this.#unread.subarray(piece.length);
    }
    return image;
  }

  #failure(): Error {
    return unreadable(this.header.path, `ffmpeg stopped while decoding it (${this.ffmpeg.complaint}). ${REPAIR}`);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.ffmpeg[Symbol.asyncDispose]();
  }
}
