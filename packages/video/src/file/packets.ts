import type { TaskOptions } from "@surgkit/base";
import { unreadable, unsupported } from "../errors.js";
import { MAX_FRAMES } from "../time.js";
import type { Header } from "./header.js";
import { listStream, numberField, REPAIR } from "./input.js";
import { isTruncated } from "./truncation.js";

/** ffmpeg logs these and carries on, to exit with success. */
const BROKEN_CONTAINER =
  /partial file|File ended prematurely|Packet corrupt|Packet mismatch|of an EBML number|exceeds containing master/;

const [ptsOf, dtsOf] = [numberField("pts"), numberField("dts")];
const [durationOf, offsetOf] = [numberField("duration"), numberField("pos")];

/** What reading through a file finds, without decoding it. */
export class Packets {
  /** In stored order: the timestamp of each packet that should give a frame, or NaN where it has none. */
  stamps: number[] = [];
  /** For each of `stamps`: where it lies in the file, how many packets are stored since the first keyframe, and since its own. */
  offsets: number[] = [];
  ranks: number[] = [];
  depths: number[] = [];
  /** How many packets there are from the first keyframe on, shown or not. */
  sinceFirstKey = 0;
  /** How many pictures an edit list hides before the first that is shown. */
  trimmed = 0;
  keyStamps: number[] = [];
  /** The most by which a keyframe is decoded before it is shown, in timestamp units. */
  keyDelay = 0;
  /** Packets that come before the first of `stamps`. */
  preamble = 0;
  /** How many frames are lost because the file begins between keyframes, and the earliest timestamp of any frame. */
  orphans = 0;
  earliest = Infinity;
  /** False if the clock ever goes back. */
  inOrder = true;
  /** How long the last frame lasts, in timestamp units, where the file says. */
  lastTicks = NaN;
  /** A transport stream lost data part way, which it is built to survive. */
  hasDropouts = false;
  count = 0;
  #latest = -Infinity;
  #firstKey: number | undefined;
  /** The latest keyframe, and the one before it. */
  #keys: { stamp: number; rank: number }[] = [];

  constructor(private readonly header: Header) {}

  add(row: string): void {
    this.count++;
    const pts = ptsOf(row);
    const stamp = Number.isNaN(pts) && !this.header.reorders ? dtsOf(row) : pts;
    const isKey = row.includes("|flags=K");
    if (isKey) this.#firstKey ??= stamp;
    const rank = this.#firstKey === undefined ? NaN : this.sinceFirstKey++;
    if (isKey) this.#keys = [{ stamp, rank }, ...this.#keys.slice(0, 1)];
    // An edit list hides these: they are decoded, but never shown.
    if (/\|flags=.D/.test(row)) {
      if (stamp >= this.#firstKey! && stamp < this.earliest) this.trimmed++;
      return;
    }
    if (stamp < this.earliest) this.earliest = stamp;
    if (this.#firstKey === undefined || (stamp < this.#firstKey && this.keyStamps.length <= 1 && !isKey)) {
      this.orphans++;
      return;
    }
    if (this.stamps.length === 0) this.preamble = this.count - 1;
    this.stamps.push(stamp);
    this.offsets.push(offsetOf(row));
    this.ranks.push(rank);
    // A picture that is shown before the keyframe that it follows also needs the group before.
    this.depths.push(rank - this.#keys.at(stamp < this.#keys[0]!.stamp ? -1 : 0)!.rank);
    if (isKey) {
      this.keyStamps.push(stamp);
      this.keyDelay = Math.max(this.keyDelay, stamp - dtsOf(row) || 0);
    }
    if (stamp > this.#latest) [this.#latest, this.lastTicks] = [stamp, durationOf(row)];
    else if (isKey) this.inOrder = false;
  }
}

export async function scanPackets(header: Header, fileBytes: number, task: TaskOptions): Promise<Packets> {
  const { path, container } = header;
  const incomplete = (): Error => unreadable(path, `it is truncated or damaged, so some frames are missing. ${REPAIR}`);
  if (await isTruncated(path, container)) throw incomplete();
  const packets = new Packets(header);
  let complaint: string | undefined;
  await listStream(header, {
    args: ["-show_entries", "packet=pts,dts,duration,pos,flags"],
    signal: task.signal,
    onLog: (line) => (complaint ??= BROKEN_CONTAINER.exec(line)?.[0]),
    onRow: (row) => {
      if (!row.startsWith("packet|")) return;
      packets.add(row);
      if (packets.count > MAX_FRAMES) throw unsupported(path, `it has over ${MAX_FRAMES} frames. Split it.`);
      if (packets.count % 5000 === 0 && offsetOf(row) > 0) {
        task.onProgress?.({ stage: `Indexing ${path}`, done: offsetOf(row), total: fileBytes, unit: "bytes" });
      }
    },
  });
  if (packets.count === 0) throw unreadable(path, "its video stream has no frames. Copy it again from the recorder.");
  packets.hasDropouts = complaint !== undefined && container === "mpegts";
  if (complaint !== undefined && !packets.hasDropouts) throw incomplete();
  return packets;
}
