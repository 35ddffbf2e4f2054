import { sameSize, type Size } from "../image/image.js";
import type { PassReport } from "../libav/protocol.js";
import { countBelow } from "../ranges.js";
import type { FrameTable } from "./frame-table.js";
import type { StoredShape } from "./shape.js";

/** What became of one wanted frame. */
export type FrameStatus =
  | { kind: "exact" }
  /** Decoding could not begin where the file says that the frame's keyframe is. */
  | { kind: "overshot" }
  /** It, or a frame that it is predicted from, is damaged or absent. */
  | { kind: "damaged" }
  /** The picture has changed size. */
  | { kind: "reshaped"; shape: StoredShape };

/** How many frames the decoder's complaints can run ahead of the frames that it hands over. */
export const LOOKAHEAD = 32;

/** Follows the frames of one pass, to check each wanted one before its pixels are used. */
export class PassCheck {
  /** The timestamps of the packets that were decoded, whose frames have yet to come. */
  readonly #owed = new Set<number>();
  #position = -1;
  /** Whether every frame that was due since a keyframe has come, and whether that was ever so. */
  #unbroken: boolean;
  #started: boolean;
  /** How many frames have come, and how many had at the latest keyframe and the latest damage. */
  #shown = 0;
  #lastKey = 0;
  #lastDamage = -Infinity;

  constructor(
    private readonly table: FrameTable,
    private readonly size: Size,
    start: number,
    private readonly skips: boolean,
  ) {
    this.#unbroken = this.#started = start === 0;
  }

  judge(wanted: number, { sent, shown, shape }: PassReport): FrameStatus {
    for (const stamp of sent) this.#owed.add(stamp);
    for (let row = 0; row < shown.length; row += 3) this.#note(shown[row]!, shown[row + 1] === 1, shown[row + 2] === 1);
    if (shape.length === 0 || wanted !== this.#position || !this.#unbroken)
      return { kind: this.#started ? "damaged" : "overshot" };
    if (this.#lastDamage >= this.#lastKey - LOOKAHEAD) return { kind: "damaged" };
    const found = { width: shape[0]!, height: shape[1]!, pixelAspect: shape[2]! || 1 };
    return sameSize(found, this.size) ? { kind: "exact" } : { kind: "reshaped", shape: found };
  }

  /** Where frames are counted, `stamp` is the count. */
  #note(stamp: number, isKey: boolean, followsDamage: boolean): void {
    const { seekable, stamps } = this.table;
    this.#shown++;
    if (followsDamage) this.#lastDamage = this.#shown;
    const position = seekable ? countBelow(stamps, stamp) : stamp;
    if (seekable && stamps[position] !== stamp) return;
    if (isKey) this.#lastKey = this.#shown;
    this.#unbroken = isKey || (this.#unbroken && this.#isNext(position));
    this.#started ||= this.#unbroken;
    this.#position = position;
    this.#owed.delete(stamp);
  }

  #isNext(position: number): boolean {
    if (position === this.#position + 1) return true;
    const passedOver = this.table.stamps.subarray(this.#position + 1, position);
    return this.skips && passedOver.length > 0 && !passedOver.some((stamp) => this.#owed.has(stamp));
  }
}
