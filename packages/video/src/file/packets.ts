import type { Reader } from "../libav/reader.js";
import type { Header } from "./header.js";

/** A number that the file does not give is NaN. */
export interface Packet {
  /** When it is shown, and when it is decoded. */
  stamp: number;
  dts: number;
  duration: number;
  offset: number;
  isKey: boolean;
  /** An edit list hides it: it is decoded, but never shown. */
  isHidden: boolean;
}

/** From libav's AV_PKT_FLAG_KEY and AV_PKT_FLAG_DISCARD. */
export const isKeyIn = (flags: number): boolean => (flags & 1) !== 0;
export const isHiddenIn = (flags: number): boolean => (flags & 4) !== 0;

const BATCH_PACKETS = 4096;

interface Batch {
  packets: (Packet & { data: Buffer })[];
  /** The offset at which the demuxer first passed over bytes or ran out of them, or NaN. */
  firstBreak: number;
}

/** The reader's packets from where it stands. The last batch has none. */
export async function* listPackets(
  reader: Reader,
  { withData = false, most = BATCH_PACKETS } = {},
): AsyncGenerator<Batch, void> {
  for (let next = reader.queue("packets", most, withData); ;) {
    const { rows, data, firstBreak } = await next();
    if (rows.length > 0) next = reader.queue("packets", most, withData);
    const [packets, bytes] = [[] as Batch["packets"], Buffer.from(data.buffer)];
    for (let row = 0, start = 0; row < rows.length; row += 6) {
      const [stamp, dts, duration, offset] = [rows[row]!, rows[row + 1]!, rows[row + 2]!, rows[row + 3]!];
      const [flags, own] = [rows[row + 5]!, bytes.subarray(start, (start += rows[row + 4]!))];
      packets.push({ stamp, dts, duration, offset, isKey: isKeyIn(flags), isHidden: isHiddenIn(flags), data: own });
    }
    yield { packets, firstBreak };
    if (rows.length === 0) return;
  }
}

/** No codec reorders frames further than this. */
export const FURTHEST_SHUFFLE = 16;

/** A list of numbers outside the JavaScript heap, which a long recording's would make grow by several times their size. */
class Column {
  #values: Float64Array;
  #length = 0;

  constructor(capacity: number) {
    this.#values = new Float64Array(capacity);
  }

  get values(): Float64Array {
    return this.#values.subarray(0, this.#length);
  }

  push(value: number): void {
    if (this.#length === this.#values.length) {
      const full = this.#values;
      this.#values = new Float64Array(2 * full.length + 1);
      this.#values.set(full);
    }
    this.#values[this.#length++] = value;
  }

  keep(isKept: (row: number) => boolean): void {
    this.#values = this.values.filter((_, row) => isKept(row));
    this.#length = this.#values.length;
  }
}

/** What a file's packets say of its frames, without decoding them. */
export class Packets {
  /** In stored order: the timestamp of each packet that should give a frame, or NaN where it has none. */
  readonly stamps: Column;
  /** For each of `stamps`: where it lies in the file, how many packets are stored since the first keyframe, and since its own. */
  readonly offsets: Column;
  readonly ranks: Column;
  readonly depths: Column;
  /** How many packets there are from the first keyframe on, shown or not. */
  sinceFirstKey = 0;
  /** How many pictures an edit list hides before the first that is shown. */
  trimmed = 0;
  keyStamps: number[] = [];
  /** The most by which a keyframe is decoded before it is shown, in timestamp units. */
  keyDelay = 0;
  /** Packets that come before the first of `stamps`. */
  preamble = -1;
  /** How many frames are lost because the file begins between keyframes, and the extreme timestamps of any frame. */
  orphans = 0;
  earliest = Infinity;
  latest = -Infinity;
  /** False if the clock ever goes back. */
  inOrder = true;
  /** How long the last frame lasts, in timestamp units, where the file says. */
  lastTicks = NaN;
  /** A transport stream lost data part way, which it is built to survive. */
  hasDropouts = false;
  /** The recording stops part way through, and whether that is within its last packet, which is then not among these. */
  isCut = false;
  dropsLast = false;
  count = 0;
  #firstKey: number | undefined;
  /** The latest keyframe, and the one before it. */
  #keys: { stamp: number; rank: number }[] = [];

  constructor(expected = 1024) {
    const column = (): Column => new Column(expected);
    [this.stamps, this.offsets, this.ranks, this.depths] = [column(), column(), column(), column()];
  }

  add({ stamp, dts, duration, offset, isKey, isHidden }: Packet): void {
    this.count++;
    if (isKey) this.#firstKey ??= stamp;
    const rank = this.#firstKey === undefined ? NaN : this.sinceFirstKey++;
    if (isKey) this.#keys = [{ stamp, rank }, ...this.#keys.slice(0, 1)];
    if (isHidden) {
      if (stamp >= this.#firstKey! && stamp < this.earliest) this.trimmed++;
      return;
    }
    if (stamp < this.earliest) this.earliest = stamp;
    if (this.#firstKey === undefined || (stamp < this.#firstKey && this.keyStamps.length <= 1 && !isKey)) {
      this.orphans++;
      return;
    }
    if (this.preamble < 0) this.preamble = this.count - 1;
    this.stamps.push(stamp);
    this.offsets.push(offset);
    this.ranks.push(rank);
    // A picture that is shown before the keyframe that it follows also needs the group before.
    this.depths.push(rank - this.#keys.at(stamp < this.#keys[0]!.stamp ? -1 : 0)!.rank);
    if (isKey) {
      this.keyStamps.push(stamp);
      this.keyDelay = Math.max(this.keyDelay, stamp - dts || 0);
    }
    if (stamp > this.latest) [this.latest, this.lastTicks] = [stamp, duration];
    else if (isKey) this.inOrder = false;
  }

  /** A cut can take frames that are shown before the last ones stored. Those would then get the lost frames' indices. */
  dropFramesAfterGap({ reorders, frameTicks }: Header): void {
    const tail = this.stamps.values.slice(-2 * FURTHEST_SHUFFLE).sort();
    const isAfterGap = (stamp: number, i: number): boolean =>
      i >= tail.length - FURTHEST_SHUFFLE / 2 && stamp - tail[i - 1]! > 1.5 * frameTicks;
    const limit = reorders ? tail.find(isAfterGap) : undefined;
    if (limit === undefined) return;
    const stamps = this.stamps.values;
    for (const column of [this.stamps, this.offsets, this.ranks, this.depths])
      column.keep((row) => stamps[row]! < limit);
    this.keyStamps = this.keyStamps.filter((stamp) => stamp < limit);
  }
}
