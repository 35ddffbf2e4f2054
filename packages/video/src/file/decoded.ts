import type { TaskOptions } from "@surgkit/base";
import { unreadable, unsupported } from "../errors.js";
import type { Size } from "../image/image.js";
import type { Half } from "../libav/protocol.js";
import type { Reader } from "../libav/reader.js";
import { MAX_FRAMES } from "../time.js";
import { REPAIR } from "./input.js";

/** What a file's first frames look like. */
export interface Appearance {
  /** As stored. */
  size: Size;
  isInterlaced: boolean;
  leftEye: Half;
}

/** The frames that a decoder really gives, in display order. */
export interface DecodedFrames {
  /** Each frame's own timestamp, or NaN. */
  stamps: number[];
  /** The timestamp that libav would go by, or NaN. */
  guesses: number[];
  keyPositions: number[];
  appearance: Appearance;
  /** How long the last frame lasts, in timestamp units, or NaN. */
  lastTicks: number;
  hadErrors: boolean;
}

interface Listing extends TaskOptions {
  path: string;
  threads: number;
  packetLimit?: number;
}

/** Decodes the file's first `packetLimit` packets, or all of them, and closes the reader. */
export async function listDecoded(reader: Reader, listing: Listing): Promise<DecodedFrames> {
  const { path, threads, packetLimit = Infinity, onProgress } = listing;
  const appearance: Appearance = { size: { width: 0, height: 0 }, isInterlaced: false, leftEye: "" };
  const [stamps, guesses, keyPositions]: [number[], number[], number[]] = [[], [], []];
  for (let lastTicks = NaN; ;) {
    const { rows, leftEye, hadErrors } = await reader.run("frames", packetLimit, threads);
    if (rows.length === 0) {
      await reader.close();
      if (stamps.length > 0 || packetLimit < Infinity)
        return { stamps, guesses, keyPositions, appearance, lastTicks, hadErrors };
      throw unreadable(path, `none of its frames can be decoded. ${REPAIR}`);
    }
    if (stamps.length === 0) appearance.size = { width: rows[5]!, height: rows[6]! };
    appearance.leftEye ||= leftEye;
    for (let row = 0; row < rows.length; row += 7) {
      if (rows[row + 3]) keyPositions.push(stamps.length);
      stamps.push(rows[row]!);
      guesses.push(rows[row + 1]!);
      lastTicks = rows[row + 2]!;
      appearance.isInterlaced ||= rows[row + 4] === 1;
    }
    if (stamps.length > MAX_FRAMES) throw unsupported(path, `it has over ${MAX_FRAMES} frames. Split it.`);
    if (stamps.length >= 250)
      onProgress?.({ stage: `Counting the frames of ${path}`, done: stamps.length, unit: "frames" });
  }
}
