import { SurgkitError } from "@surgkit/base";
import { formatSeconds } from "@surgkit/base/internal";
import { unreadable, unsupported } from "../errors.js";
import { formatSize, isTooLarge, MAX_SIDE, sameSize, type RgbImage } from "../image/image.js";
import { orient } from "../image/orientation.js";
import { LOOKAHEAD, type FrameStatus, type StoredShape } from "./decoder-log.js";
import { keyframeOf, type FrameTable } from "./frame-table.js";
import type { Header } from "./header.js";
import { DecodePass, squareSize, type PassPlan } from "./pass.js";

export interface IndexedFile {
  header: Header;
  table: FrameTable;
  times: Float64Array;
  duration: number;
  shape: StoredShape;
}

/** Starting ffmpeg again costs about as much as decoding this many pixels, or this many very small frames. */
const SEEK_COST = { pixels: 60e6, frames: 250 };

/** Keeps the list of wanted frames within what one command-line argument may hold. */
const MAX_FRAMES_A_PASS = 1000;

export function checkShape(path: string, shape: StoredShape): void {
  const tooLarge = [shape, squareSize(shape)].find(isTooLarge);
  if (!tooLarge) return;
  throw unsupported(
    path,
    `its frames are ${formatSize(tooLarge)}, over the limit of ${MAX_SIDE} a side. Scale it down.`,
  );
}

/** Decides which frames each pass takes, and what to try when a pass fails. */
class PassPlanner {
  #shape: StoredShape;
  #seekable: boolean;
  /** How many keyframes early to seek, since files can be wrong about which frames are keyframes. */
  #keyframesEarly = 0;

  constructor(
    private readonly file: IndexedFile,
    private readonly positions: readonly number[],
  ) {
    this.#shape = file.shape;
    this.#seekable = file.table.seekable;
  }

  /** The pass that begins with `positions[first]`. It goes on for as long as that is cheaper than seeking again. */
  plan(first: number): PassPlan {
    const { table } = this.file;
    const seekCost = Math.min(SEEK_COST.frames, SEEK_COST.pixels / (this.#shape.width * this.#shape.height));
    const startFor = (position: number): number =>
      this.#seekable ? keyframeOf(table, position, -this.#keyframesEarly) : 0;
    const wanted = [this.positions[first]!];
    for (const position of this.positions.slice(first + 1, first + MAX_FRAMES_A_PASS)) {
      const previous = wanted.at(-1)!;
      if (position <= previous || startFor(position) - previous > seekCost) break;
      wanted.push(position);
    }
    return { start: startFor(wanted[0]!), wanted, shape: this.#shape };
  }

  /** Makes the next plan for `position` a better one than `failed`, or throws if there is none. */
  recover(failed: PassPlan, position: number, status: FrameStatus): void {
    const { header, table, shape } = this.file;
    if (status.kind === "unintelligible") {
      const message = `Cannot read ${header.path} with this release of ffmpeg. Install one from 4.4 to 9, or update Surgkit.`;
      throw new SurgkitError("SETUP_REQUIRED", message);
    }
    if (status.kind === "reshaped") {
      checkShape(header.path, status.shape);
      // The container's pixel aspect overrides the stream's, but it speaks only for the first size.
      this.#shape = sameSize(status.shape, shape) ? shape : status.shape;
    } else if (status.kind === "overshot" && failed.start > 0) {
      this.#keyframesEarly = 2 * this.#keyframesEarly + 1;
      // A file that cannot be entered anywhere is best read once, from its start.
      if (keyframeOf(table, position, -this.#keyframesEarly) === 0 && this.#keyframesEarly > 1) this.#seekable = false;
    } else if (!this.#seekable || failed.start >= keyframeOf(table, position, -this.#keyframesEarly)) {
      // Had the pass come through earlier keyframes, the damage might lie there, and a seek would avoid it.
      throw this.#damage(position);
    }
  }

  #damage(position: number): Error {
    const { header, table, times, duration } = this.file;
    const from = times[Math.max(0, keyframeOf(table, position) - LOOKAHEAD)]!;
    const to = times[keyframeOf(table, position + LOOKAHEAD, 1)] ?? duration;
    return unreadable(
      header.path,
      `it is damaged at or near frame ${position} (${formatSeconds(times[position]!)}). Copy it again from the ` +
        `recorder, or exclude ${formatSeconds(Math.floor(from))} to ${formatSeconds(Math.ceil(to))} of this file.`,
    );
  }
}

export async function* readFrames(
  file: IndexedFile,
  positions: readonly number[],
  signal: AbortSignal | undefined,
): AsyncGenerator<RgbImage, void> {
  const planner = new PassPlanner(file, positions);
  // The pass being read, then the next one, which starts early so that its seek overlaps other work.
  const passes: DecodePass[] = [];
  const stop = (count: number): Promise<unknown> =>
    Promise.all(passes.splice(0, count).map((pass) => pass[Symbol.asyncDispose]()));
  try {
    for (let done = 0, planned = 0; done < positions.length;) {
      while (passes.length < 2 && planned < positions.length) {
        const plan = planner.plan(planned);
        passes.push(new DecodePass(file.header, file.table, plan, signal));
        planned += plan.wanted.length;
      }
      const pass = passes[0]!;
      const position = positions[done]!;
      const status = await pass.status();
      if (status.kind !== "exact") {
        await stop(passes.length);
        planner.recover(pass.plan, position, status);
        planned = done;
        continue;
      }
      const image = orient(await pass.pixels(), file.header.orientation);
      done++;
      if (position === pass.plan.wanted.at(-1)) await stop(1);
      // A caller that drops the iterator without closing it must still be able to exit.
      for (const { ffmpeg } of passes) ffmpeg.keepNodeAlive(false);
      yield image;
      for (const { ffmpeg } of passes) ffmpeg.keepNodeAlive(true);
    }
  } finally {
    await stop(passes.length);
  }
}
