import type { TaskOptions } from "@surgkit/base";
import { checkInteger, distinct, formatSeconds, invalidArgument } from "@surgkit/base/internal";
import { digestOf } from "./identity/picture-digest.js";
import type { RgbImage } from "./image/image.js";
import type { Resizing } from "./image/resize.js";
import type { Part } from "./part.js";
import { spread } from "./ranges.js";
import type { Source } from "./source.js";
import { addSeconds, type Span } from "./time.js";

export interface FrameRef {
  /** The frame's number in the source: from zero in a video, and the file's own number in a folder. */
  index: number;
  /** Seconds from the recording's start. */
  time: number;
}

export interface Frame extends FrameRef, RgbImage {}

export interface ReadOptions extends TaskOptions {
  /** Gives the bytes that `resize` would, after masks and crop. A video's frames are resized off the main thread. */
  resize?: Resizing;
}

/** One operation's footage. It holds no process or open file, so there is nothing to close. */
export interface Recording {
  /** As given to `openRecording`. */
  readonly path: string;
  /** From its coded pictures, whatever the files' names, times or containers, and whatever the span and exclusions. */
  readonly id: string;
  /** The id of each of its files or folders, and of what a clip was cut from. Recordings that share one share footage. */
  readonly sourceIds: readonly string[];
  /** The video files and frame folders that it reads, in order. */
  readonly sources: readonly string[];
  /** Of the whole source, whatever the span and exclusions. */
  readonly frameCount: number;
  /** Seconds to the end of the whole source's last frame. */
  readonly duration: number;
  /** What was asked for, cut to the duration. */
  readonly span: Readonly<Span>;
  /** Of the first frame, after rotation, pixel aspect and crop. Where a source changes size, its frames do too. */
  readonly width: number;
  readonly height: number;
  /** What the user should be told, such as an assumed frame rate. */
  readonly notices: readonly string[];
  /** `count` frames spread evenly over those in the span and not excluded, or all of them if there are fewer. */
  sample(count: number): FrameRef[];
  /** The frames with these indices. Throws if one is absent, outside the span, or excluded. */
  at(indices: readonly number[]): FrameRef[];
  /** Decodes frames in the order given, as they are taken. Ascending order is the fastest. The caller owns each. */
  frames(refs: readonly Pick<FrameRef, "index">[], options?: ReadOptions): AsyncIterable<Frame>;
}

export interface RecordingIds {
  id: string;
  /** Of each of its files or folders, and of what a clip was cut from. */
  sourceIds: string[];
}

export function idsOf(sources: readonly Pick<Source, "id" | "origins">[]): RecordingIds {
  const ids = sources.map(({ id }) => id);
  const inherited = sources.flatMap(({ origins }) => origins.map(({ id }) => id));
  return { id: ids.length === 1 ? ids[0]! : digestOf(ids), sourceIds: distinct([...ids, ...inherited]) };
}

export interface FrameLocation {
  part: Part;
  position: number;
}

export function refAt({ part, position }: FrameLocation): FrameRef {
  return { index: part.indexAt(position), time: addSeconds(part.place.start, part.source.times[position]!) };
}

/** Consecutive requests to one part are read together, and a frame that is repeated is decoded once. */
export function groupByPart(
  locations: readonly FrameLocation[],
): { part: Part; positions: number[]; repeats: number[] }[] {
  const groups: ReturnType<typeof groupByPart> = [];
  for (const { part, position } of locations) {
    if (groups.at(-1)?.part !== part) groups.push({ part, positions: [], repeats: [] });
    const { positions, repeats } = groups.at(-1)!;
    if (positions.at(-1) === position) repeats[repeats.length - 1]!++;
    else {
      positions.push(position);
      repeats.push(0);
    }
  }
  return groups;
}

/** What `openRecording` returns: its files laid end to end, as parts. */
export class OpenedRecording implements Recording {
  readonly id: string;
  readonly sourceIds: readonly string[];
  readonly sources: readonly string[];
  readonly frameCount: number;
  readonly width: number;
  readonly height: number;

  constructor(
    readonly path: string,
    readonly parts: readonly Part[],
    readonly duration: number,
    readonly span: Span,
    readonly notices: readonly string[],
  ) {
    ({ id: this.id, sourceIds: this.sourceIds } = idsOf(parts.map(({ source }) => source)));
    this.sources = parts.map((part) => part.source.path);
    this.frameCount = parts.reduce((sum, part) => sum + part.source.times.length, 0);
    ({ width: this.width, height: this.height } = parts[0]!.size);
  }

  sample(count: number): FrameRef[] {
    checkInteger("The number of frames", count, 1);
    const ranges = this.parts.flatMap((part) => part.allowed.map((range) => ({ part, ...range })));
    const lengths = ranges.map(({ start, end }) => end - start);
    const total = lengths.reduce((sum, length) => sum + length, 0);
    let [current, passed] = [0, 0];
    return spread(total, count).map((rank) => {
      while (rank >= passed + lengths[current]!) passed += lengths[current++]!;
      const { part, start } = ranges[current]!;
      return refAt({ part, position: start + rank - passed });
    });
  }

  at(indices: readonly number[]): FrameRef[] {
    return indices.map((index) => refAt(this.locate(index)));
  }

  async *frames(refs: readonly Pick<FrameRef, "index">[], options: ReadOptions = {}): AsyncGenerator<Frame, void> {
    const { signal, onProgress, resize } = options;
    signal?.throwIfAborted();
    // Checked again here, because a reference is plain data that anyone can make.
    const locations = refs.map(({ index }) => this.locate(index));
    let done = 0;
    for (const { part, positions, repeats } of groupByPart(locations)) {
      let taken = 0;
      for await (const image of part.read(positions, signal, resize)) {
        for (let copies = repeats[taken++]!; copies >= 0; copies--) {
          signal?.throwIfAborted();
          const frame = { ...refAt(locations[done++]!), ...image, data: copies > 0 ? image.data.slice() : image.data };
          onProgress?.({ stage: "Reading frames", done, total: locations.length, unit: "frames" });
          yield frame;
        }
      }
    }
  }

  /** Whether or not it is allowed. */
  find(index: number): FrameLocation {
    checkInteger("A frame index", index, 0);
    const part = this.parts.findLast(({ place }) => place.firstIndex <= index)!;
    const position = part.positionOf(index);
    if (position === undefined) {
      const last = this.parts.at(-1)!;
      const [from, to] = [this.parts[0]!.indexAt(0), last.indexAt(last.source.times.length - 1)];
      const gaps = to - from + 1 > this.frameCount ? ", with gaps" : "";
      throw invalidArgument(`${this.path} has no frame ${index}. Its frames run from ${from} to ${to}${gaps}.`);
    }
    return { part, position };
  }

  locate(index: number): FrameLocation {
    const { part, position } = this.find(index);
    if (part.allows(position)) return { part, position };
    const { time } = refAt({ part, position });
    const { from, to } = this.span;
    const reason =
      time >= from && time < to ? "is excluded" : `is outside ${formatSeconds(from)} to ${formatSeconds(to)}`;
    throw invalidArgument(
      `Frame ${index} of ${this.path}, at ${formatSeconds(time)}, ${reason}. Choose another frame.`,
    );
  }
}

export function internalsOf(recording: Recording): OpenedRecording {
  if (recording instanceof OpenedRecording) return recording;
  throw invalidArgument("The recording must be one that openRecording returned, not a copy of one.");
}

/** Another span of a recording, which is not probed again. Where that holds no frame, it samples none. */
export function overSpan(recording: Recording, span: Span): Recording {
  const { path, parts, duration, notices } = internalsOf(recording);
  const spanned = parts.map((part) => part.over(span));
  return new OpenedRecording(path, spanned, duration, { from: span.from, to: Math.min(span.to, duration) }, notices);
}
