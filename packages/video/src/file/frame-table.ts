import type { TaskOptions } from "@surgkit/base";
import type { Size } from "../image/image.js";
import { countBelow } from "../ranges.js";
import { listDecoded, type DecodedFrames } from "./decoded.js";
import type { Header } from "./header.js";
import { BARE_STREAMS } from "./input.js";
import type { Packets } from "./packets.js";

/** Every frame of a video file, in display order. */
export interface FrameTable {
  /** By position, ascending, in the stream's units. */
  stamps: Float64Array;
  /** True if a decoded frame can be recognised by its stamp. Otherwise frames are counted from the file's start. */
  seekable: boolean;
  keyPositions: number[];
  keyDelay: Packets["keyDelay"];
  /** The decoder complained while frames were being counted, so some may have been lost. */
  hadErrors: boolean;
  /** False if the file begins with packets that cannot be decoded. */
  opensOnKeyframe: boolean;
  /** How long the last frame lasts, in the stream's units. */
  lastTicks: number;
  /** Of the first frame, as stored. */
  size: Size;
}

type Frames = Omit<FrameTable, "opensOnKeyframe" | "keyDelay">;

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

async function fromPackets(header: Header, packets: Packets, task: TaskOptions): Promise<Frames | undefined> {
  const stamps = Float64Array.from(packets.stamps).sort();
  if (BARE_STREAMS.includes(header.container)) return undefined;
  if (stamps.length === 0 || !packets.inOrder || !isIncreasing(stamps)) return undefined;
  const trial = await listDecoded(header, { signal: task.signal }, packets.preamble + 3 * TRIAL_FRAMES);
  if (!matchesPackets(trial, stamps)) return undefined;
  const keyPositions = packets.keyStamps.map((stamp) => countBelow(stamps, stamp));
  const lastTicks = packets.lastTicks || header.frameTicks;
  return { stamps, seekable: true, keyPositions, lastTicks, size: trial.size, hadErrors: false };
}

/**
 * Makes an ascending clock from stamps that may be missing, shuffled among neighbours, or restarted part way.
 * A missing stamp, and the first after a restart, comes one `step` after the frame before.
 */
function repairClock(stamps: readonly number[], step: number): Float64Array {
  // No codec reorders frames further than this.
  const furthestShuffle = 16 * step;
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

function fromDecoded(header: Header, decoded: DecodedFrames): Frames {
  const { stamps, guesses, keyPositions, size, lastTicks, hadErrors } = decoded;
  const step = lastTicks || header.frameTicks;
  const own = Float64Array.from(stamps);
  const seekable =
    !BARE_STREAMS.includes(header.container) && isIncreasing(own) && own.every((stamp, i) => stamp === guesses[i]);
  const clock = seekable ? own : repairClock(stamps.some(Number.isNaN) ? guesses : stamps, step);
  return { stamps: clock, seekable, keyPositions, lastTicks: step, size, hadErrors };
}

/** Trusts the packets where a short trial shows that it can, and otherwise decodes the whole file. */
export async function buildFrameTable(header: Header, packets: Packets, task: TaskOptions): Promise<FrameTable> {
  const frames = (await fromPackets(header, packets, task)) ?? fromDecoded(header, await listDecoded(header, task));
  return { ...frames, keyDelay: packets.keyDelay, opensOnKeyframe: packets.orphans === 0 };
}

/** The position of the keyframe that `position` is decoded from, or of the one `shift` keyframes later. */
export function keyframeOf({ keyPositions, stamps }: FrameTable, position: number, shift = 0): number {
  const rank = countBelow(keyPositions, position + 1) - 1 + shift;
  return rank < 0 ? 0 : (keyPositions[rank] ?? stamps.length);
}
