import { sameSize, type Size } from "../image/image.js";
import { countBelow } from "../ranges.js";
import { keyframeOf, type FrameTable } from "./frame-table.js";
import { parseRatio } from "./header.js";

export interface StoredShape extends Size {
  pixelAspect: number;
}

/** What became of one wanted frame. */
export type FrameStatus =
  | { kind: "exact" }
  /** The seek landed after the frame's keyframe. */
  | { kind: "overshot" }
  /** It, or a frame that it is predicted from, is damaged or absent. */
  | { kind: "damaged" }
  /** This release of ffmpeg words its log in a way that is not known here. */
  | { kind: "unintelligible" }
  /** The picture has changed size. */
  | { kind: "reshaped"; shape: StoredShape };

/** How many frames the decoder's complaints can run ahead of the frames that it hands over. */
export const LOOKAHEAD = 32;

const SHOWN_FRAME = /\bn: *\d+ pts: *(\S+) pts_time:.* sar:(\S+) s:(\d+)x(\d+) i:. iskey:(\d)/;

/** Messages that mean invented pixels. Healthy files cause many other errors, above all just after a seek. */
const DAMAGE = new RegExp(
  [
    "corrupt decoded frame",
    "concealing \\d+ DC",
    "error while decoding MB",
    "error y=\\d+ x=\\d+",
    "cu_qp_delta .* outside",
    "CABAC_MAX_BIN",
  ].join("|"),
);

/** A whole frame was dropped. That is to be expected until the first keyframe, where decoding starts short of one. */
const LOST_FRAME = /Error while decoding stream|Decoding error|Error submitting packet to decoder/;

/** Follows ffmpeg's `showinfo` log through one pass, to check each wanted frame before its pixels are used. */
export class DecoderLog {
  /** One for each wanted frame that the decoder has reached. */
  readonly statuses: FrameStatus[] = [];
  #position = -1;
  /** Whether every frame since a keyframe has been decoded, and whether that was ever so. */
  #unbroken: boolean;
  #started: boolean;
  #lastDamage = -Infinity;

  constructor(
    private readonly table: FrameTable,
    private readonly wanted: readonly number[],
    private readonly size: Size,
    private readonly start: number,
    private readonly startsOnKeyframe: boolean,
  ) {
    this.#unbroken = this.#started = start === 0;
  }

  read(line: string): void {
    const isUnderWay = this.startsOnKeyframe || (this.#started && this.#position >= 0);
    if (DAMAGE.test(line) || (isUnderWay && LOST_FRAME.test(line))) {
      this.#lastDamage = this.#position < 0 ? this.start : this.#position;
    }
    const match = SHOWN_FRAME.exec(line);
    if (!match) {
      if (/showinfo.* pts_time:/.test(line)) this.statuses.push({ kind: "unintelligible" });
      return;
    }
    const position = this.#locate(Number(match[1]));
    if (position === undefined) return;
    // A wanted timestamp that comes twice puts an extra frame in the output, ahead of all that are still to come.
    const isRepeat = this.wanted[countBelow(this.wanted, position)] === position && position <= this.#judged;
    if (isRepeat) this.statuses.push({ kind: "damaged" });
    this.#unbroken = match[5] === "1" || (this.#unbroken && position === this.#position + 1);
    this.#position = position;
    const shape = { width: Number(match[3]), height: Number(match[4]), pixelAspect: parseRatio(match[2]) ?? 1 };
    while (position >= (this.wanted[this.statuses.length] ?? Infinity)) {
      this.statuses.push(this.#judge(this.wanted[this.statuses.length]!, shape));
    }
    this.#started ||= this.#unbroken;
  }

  /** The status of a frame that never came. */
  get absence(): FrameStatus {
    return { kind: this.#started ? "damaged" : "overshot" };
  }

  get #judged(): number {
    return this.wanted[this.statuses.length - 1] ?? -1;
  }

  #locate(stamp: number): number | undefined {
    const { seekable, stamps } = this.table;
    if (!seekable) return this.#position + 1;
    const position = countBelow(stamps, stamp);
    return stamps[position] === stamp ? position : undefined;
  }

  #judge(wanted: number, shape: StoredShape): FrameStatus {
    if (wanted !== this.#position || !this.#unbroken) return this.absence;
    if (this.#lastDamage >= keyframeOf(this.table, wanted) - LOOKAHEAD) return { kind: "damaged" };
    return sameSize(shape, this.size) ? { kind: "exact" } : { kind: "reshaped", shape };
  }
}
