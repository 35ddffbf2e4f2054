import { availableParallelism } from "node:os";
import type { TaskOptions } from "@surgkit/base";
import type { Size } from "../image/image.js";
import type { Demuxing } from "../libav/protocol.js";
import type { Readers } from "../libav/reader.js";
import { countBelow } from "../ranges.js";
import { listDecoded, type Appearance, type DecodedFrames } from "./decoded.js";
import type { Header } from "./header.js";
import { BARE_STREAMS, type Input } from "./input.js";
import { FURTHEST_SHUFFLE, type Packets } from "./packets.js";
import { scanPackets } from "./scan.js";

/** Every frame of a video file, in display order. */
export interface FrameTable extends Appearance, Demuxing {
  /** By position, ascending, in the stream's units. */
  stamps: Float64Array;
  /** What the times go by, where that is not `stamps`. */
  clock?: Float64Array;
  /** True if a decoded frame can be recognised by its stamp. Otherwise frames are counted from the file's start. */
  seekable: boolean;
  /** True if each packet is one frame, and has its stamp. */
  isPaired: boolean;
  keyPositions: number[];
  keyDelay: Packets["keyDelay"];
  /** The decoder complained while frames were being counted, so some may have been lost. */
  hadErrors: boolean;
  /** False if the file begins with packets that cannot be decoded. */
  opensOnKeyframe: boolean;
  /** How long the last frame lasts, in the stream's units. */
  lastTicks: number;
  isCut: boolean;
}

type Frames = Omit<FrameTable, "opensOnKeyframe" | "isCut" | "dropsLast">;

interface Scanned {
  input: Input;
  header: Header;
  packets: Packets;
  readers: Readers;
}

/** Each thread holds frames of its own, so there are fewer for larger ones. */
const THREADS = { most: 8, fewest: 2, pixels: 9e6 };

export function threadsFor({ width, height }: Size): number {
  const affordable = Math.max(THREADS.fewest, Math.floor(THREADS.pixels / (width * height)));
  return Math.min(availableParallelism(), THREADS.most, affordable);
}

/** Whether a packet can be left undecoded by its stamp. The two fields of an interlaced frame may have a packet each. */
export const canSkip = ({ isPaired, isInterlaced }: FrameTable): boolean => isPaired && !isInterlaced;

/** Enough to hold a run or two of reordered frames. */
const TRIAL_FRAMES = 8;

function isIncreasing(values: Float64Array): boolean {
  return values.every((value, i) => value > (values[i - 1] ?? -Infinity));
}

/**
 * Whether the first packets each gave one frame, at the expected time. They do not when fields are stored apart,
 * when a packet holds two frames or a hidden one, or when timestamps were made up in stored order.
 */
function matchesPackets(trial: DecodedFrames, stamps: Float64Array): boolean {
  const inOrder = isIncreasing(Float64Array.from(trial.stamps.filter((stamp) => !Number.isNaN(stamp))));
  const shown = trial.guesses.filter((guess) => !(guess < stamps[0]!));
  // The trial decodes more than it compares, because it may stop in the middle of a run of reordered frames.
  const settled = stamps.subarray(0, TRIAL_FRAMES);
  return inOrder && settled.every((stamp, i) => stamp === shown[i]);
}

async function fromPackets({ input, header, packets, readers }: Scanned, unpacks = false): Promise<Frames | undefined> {
  const stamps = packets.stamps.values.toSorted();
  if (BARE_STREAMS.includes(header.container)) return undefined;
  if (stamps.length === 0 || !packets.inOrder || !isIncreasing(stamps)) return undefined;
  const { preamble, dropsLast, keyDelay } = packets;
  const listing = { path: input.path, threads: 1, packetLimit: preamble + 3 * TRIAL_FRAMES };
  const trial = await listDecoded(readers.open({ unpacks, dropsLast }), listing);
  if (!matchesPackets(trial, stamps)) return undefined;
  return {
    ...trial.appearance,
    stamps,
    seekable: true,
    isPaired: true,
    unpacks,
    keyPositions: packets.keyStamps.map((stamp) => countBelow(stamps, stamp)),
    keyDelay,
    lastTicks: packets.lastTicks || header.frameTicks,
    hadErrors: false,
  };
}

/** For MPEG-4 in AVI, whose B-frames may be packed. */
async function fromUnpacked(file: Scanned, task: TaskOptions): Promise<Frames | undefined> {
  const { input, header, readers } = file;
  if (header.container !== "avi" || header.codec !== "mpeg4" || file.packets.isCut) return undefined;
  const packets = await scanPackets(input, header, readers.open({ unpacks: true }), task);
  return packets.orphans === 0 ? fromPackets({ ...file, packets }, true) : undefined;
}

/**
 * Makes an ascending clock from stamps that may be missing, shuffled among neighbours, or restarted part way.
 * A missing stamp, and the first after a restart, comes one `step` after the frame before.
 */
function repairClock(stamps: readonly number[], step: number): Float64Array {
  const furthestShuffle = FURTHEST_SHUFFLE * step;
  const clock = new Float64Array(stamps.length);
  let [shift, latest, start] = [0, -step, NaN];
  stamps.forEach((stamp, i) => {
    const restarts = !(stamp > start) || stamp + shift < latest - furthestShuffle;
    if (restarts && !Number.isNaN(stamp)) [shift, start] = [latest + step - stamp, stamp];
    clock[i] = Number.isNaN(stamp) ? latest + step : stamp + shift;
    latest = Math.max(latest, clock[i]);
  });
  return clock.sort();
}

async function fromDecoded({ input, header, packets, readers }: Scanned, task: TaskOptions): Promise<Frames> {
  const listing = { ...task, path: input.path, threads: threadsFor(header.size) };
  const decoded = await listDecoded(readers.open({ dropsLast: packets.dropsLast }), listing);
  const { stamps, guesses, keyPositions, appearance, hadErrors } = decoded;
  const lastTicks = decoded.lastTicks || header.frameTicks;
  const own = Float64Array.from(stamps);
  const seekable =
    !BARE_STREAMS.includes(header.container) && isIncreasing(own) && own.every((stamp, i) => stamp === guesses[i]);
  const clock = seekable ? own : repairClock(stamps.some(Number.isNaN) ? guesses : stamps, lastTicks);
  const { keyDelay } = packets;
  return { ...appearance, stamps: clock, seekable, isPaired: false, keyPositions, keyDelay, lastTicks, hadErrors };
}

/**
 * Whether unpacking gives the times that decoding the packets as they are would, by which exclusions were saved. It may
 * not where the recorder dropped frames.
 */
function keepsClock({ stamps, lastTicks }: Frames, packed: Packets): boolean {
  const own = packed.stamps.values.toSorted();
  const isNear = (stamp: number, i: number): boolean => !(stamp - own[i - 1]! > (FURTHEST_SHUFFLE / 2) * lastTicks);
  return own.length === stamps.length && stamps.every((stamp, i) => stamp === own[i] && isNear(stamp, i));
}

/** Trusts the packets where a short trial shows that it can, and otherwise decodes the whole file. */
async function findFrames(file: Scanned, task: TaskOptions): Promise<Frames> {
  const plain = await fromPackets(file);
  if (plain) return plain;
  const unpacked = await fromUnpacked(file, task);
  if (unpacked && keepsClock(unpacked, file.packets)) return unpacked;
  const decoded = await fromDecoded(file, task);
  const isSame = !decoded.seekable && unpacked?.stamps.length === decoded.stamps.length;
  return isSame ? { ...unpacked, clock: decoded.stamps, lastTicks: decoded.lastTicks } : decoded;
}

export async function buildFrameTable(file: Scanned, task: TaskOptions): Promise<FrameTable> {
  const [{ header, packets }, frames] = [file, await findFrames(file, task)];
  return {
    ...frames,
    // HEVC stores each field as a picture of its own, which has no combing.
    isInterlaced: (frames.isInterlaced || header.hasFields) && header.codec !== "hevc",
    leftEye: header.leftEye || frames.leftEye,
    opensOnKeyframe: packets.orphans === 0,
    isCut: packets.isCut,
    dropsLast: packets.dropsLast,
  };
}

/** The position of the keyframe that `position` is decoded from, or of the one `shift` keyframes later. */
export function keyframeOf({ keyPositions, stamps }: FrameTable, position: number, shift = 0): number {
  const rank = countBelow(keyPositions, position + 1) - 1 + shift;
  return rank < 0 ? 0 : (keyPositions[rank] ?? stamps.length);
}
