// A pass seeks once and decodes forward. This decides which frames each takes, and what to try when one fails.
import { formatSeconds } from "@surgkit/base/internal";
import { unreadable } from "../errors.js";
import { sameSize } from "../image/image.js";
import type { NativePass } from "../libav/protocol.js";
import { keyframeOf, type FrameTable } from "./frame-table.js";
import { toSeconds, type Header } from "./header.js";
import { MPEG_STREAMS, type Input } from "./input.js";
import { LOOKAHEAD, type FrameStatus } from "./pass-check.js";
import { checkShape, type StoredShape } from "./shape.js";

export interface IndexedFile {
  input: Input;
  header: Header;
  table: FrameTable;
  times: Float64Array;
  duration: number;
  shape: StoredShape;
}

export interface PassPlan {
  /** The keyframe to start at. */
  start: number;
  /** Ascending positions. */
  wanted: number[];
}

/** Searching a stream that has no index costs about as much as decoding this many frames. */
const SEARCH_COST = 8;
const SHORTEST_LAST_GROUP = 8;

/** Timestamps to seek to, each of which is likelier than the one before to land no later than the keyframe. */
function seekTargets({ header, table }: IndexedFile, key: number): number[] {
  const [decoded, second] = [key - table.keyDelay, 1 / toSeconds(header, 1)];
  const fallbacks = [decoded - 2 * second, decoded - 30 * second];
  // A program stream stamps only some packets, and its first after a seek may be mislabelled.
  if (header.container === "mpeg") return [decoded - second / 2, ...fallbacks];
  // A transport stream is searched by decoding time.
  return [...(header.container === "mpegts" ? [] : [key]), decoded, ...fallbacks];
}

export function nativePass(
  file: IndexedFile,
  { start, wanted }: PassPlan,
  { threads, skips }: Pick<NativePass, "threads" | "skips">,
): NativePass {
  const { stamps, seekable } = file.table;
  return {
    key: stamps[start]!,
    seeks: Float64Array.from(start === 0 ? [] : seekTargets(file, stamps[start]!)),
    wanted: Float64Array.from(wanted, (position) => (seekable ? stamps[position]! : position)),
    counts: !seekable,
    skips,
    threads,
  };
}

export class PassPlanner {
  /** What the next frame is expected to be. */
  shape: StoredShape;
  #seekable: boolean;
  /** How many keyframes early to seek, since files can be wrong about which frames are keyframes. */
  #keyframesEarly = 0;
  #hasMetDamage = false;

  constructor(
    private readonly file: IndexedFile,
    private readonly positions: readonly number[],
  ) {
    this.shape = file.shape;
    this.#seekable = file.table.seekable;
  }

  /** The pass that begins with `positions[first]`. It goes on for as long as that is cheaper than seeking again. */
  plan(first: number): PassPlan {
    const seekCost = MPEG_STREAMS.includes(this.file.header.container) ? SEARCH_COST : 1;
    const wanted = [this.positions[first]!];
    for (let next = first + 1; next < this.positions.length; next++) {
      const [previous, position] = [wanted.at(-1)!, this.positions[next]!];
      if (position <= previous || this.#startFor(position) - previous > seekCost) break;
      wanted.push(position);
    }
    return { start: this.#startFor(wanted[0]!), wanted };
  }

  /** Makes the next plan for `position` a better one than `failed`, or throws if there is none. */
  recover(failed: PassPlan, position: number, status: FrameStatus): void {
    const { input, shape } = this.file;
    if (status.kind === "reshaped") {
      checkShape(input.path, status.shape);
      // The container's pixel aspect overrides the stream's, but it speaks only for the first size.
      this.shape = sameSize(status.shape, shape) ? shape : status.shape;
    } else if (status.kind === "overshot" && failed.start > 0) {
      this.#keyframesEarly = 2 * this.#keyframesEarly + 1;
      // A file that cannot be entered anywhere is best read once, from its start.
      if (this.#startFor(position) === 0 && this.#keyframesEarly > 1) this.#seekable = false;
    } else {
      this.#hasMetDamage = true;
      // Had the pass come through earlier keyframes, the damage might lie there, and a seek would avoid it.
      if (failed.start >= this.#startFor(position)) throw this.#damage(position);
    }
  }

  #startFor(position: number): number {
    if (!this.#seekable) return 0;
    const { table, header } = this.file;
    // H.264's decoder withholds the frames of an open group that the file ends just after entering.
    const isAtEnd = header.reorders && table.stamps.length - keyframeOf(table, position) <= SHORTEST_LAST_GROUP;
    const isEarly = isAtEnd && header.codec === "h264" && !this.#hasMetDamage;
    return keyframeOf(table, position, -Math.max(this.#keyframesEarly, Number(isEarly)));
  }

  #damage(position: number): Error {
    const { input, table, times, duration } = this.file;
    const from = times[Math.max(0, keyframeOf(table, position) - LOOKAHEAD)]!;
    const to = times[keyframeOf(table, position + LOOKAHEAD, 1)] ?? duration;
    const whole = input.files.length > 1 ? "the stream that begins in this file" : "this file";
    return unreadable(
      input.path,
      `it is damaged at or near frame ${position} (${formatSeconds(times[position]!)}). Copy it again from the ` +
        `recorder, or exclude ${formatSeconds(Math.floor(from))} to ${formatSeconds(Math.ceil(to))} of ${whole}.`,
    );
  }
}
