import { existsSync } from "node:fs";
import { SurgkitError, type ErrorCode } from "@surgkit/base";
import { hasCode, some } from "@surgkit/base/internal";
import type { VideoClip } from "./clip.js";
import { withdrawnClips } from "./identify-clips.js";

/** A clip that could not be read, and was left out. No other clip ever takes its place. */
export interface SkippedClip {
  id: string;
  reason: string;
}

/** What a fault in one clip is reported as. The last is for one whose every frame is excluded. */
const CLIP_FAULTS: ErrorCode[] = [
  "UNREADABLE_VIDEO",
  "UNSUPPORTED_FORMAT",
  "FILE_NOT_FOUND",
  "READ_FAILED",
  "INVALID_ARGUMENT",
];
const REMEDY = "To leave such clips out and count them, give --skip-unreadable, or skipUnreadable.";

/** Stops at a clip that cannot be read or, where the user has asked for that, counts it. */
export class UnreadableClips {
  readonly #reasons = new Map<string, string>();

  constructor(
    private readonly skip: boolean,
    earlier: readonly SkippedClip[] = [],
    private readonly onSkip?: (skipped: SkippedClip[]) => Promise<void>,
  ) {
    this.add(earlier);
  }

  add(skipped: readonly SkippedClip[]): void {
    for (const { id, reason } of skipped) this.#reasons.set(id, reason);
  }

  get skipped(): SkippedClip[] {
    return [...this.#reasons].map(([id, reason]) => ({ id, reason }));
  }

  /** Reports repeat them, so they name no clip. */
  get notices(): string[] {
    const { size } = this.#reasons;
    return size === 0 ? [] : [`Clips left out as unreadable: ${size}.`];
  }

  /** Absent files are found before any work is done. */
  checkPresent(clips: readonly VideoClip[]): void {
    const absent = this.skip ? [] : clips.filter(({ video }) => !existsSync(video));
    if (absent.length === 0) return;
    const files = some(
      absent.map(({ video }) => video),
      3,
    );
    throw new SurgkitError("FILE_NOT_FOUND", `There is no file for the clip ${absent[0]!.id}: ${files}. ${REMEDY}`);
  }

  checkSomeRead(clips: readonly VideoClip[]): void {
    if (!clips.every(({ id }) => this.#reasons.has(id))) return;
    const reason = this.#reasons.get(clips[0]!.id)!;
    throw new SurgkitError("UNREADABLE_VIDEO", `None of the ${clips.length} clips can be read. ${reason}`);
  }

  /** Undefined for a clip that is skipped. */
  async guard<T>(clip: VideoClip, reading: Promise<T>): Promise<T | undefined> {
    const { id } = clip;
    try {
      return await reading;
    } catch (cause) {
      if (hasCode(cause, "EXCLUDED_FOOTAGE")) throw withdrawnClips([clip], cause);
      if (!hasCode(cause, ...CLIP_FAULTS)) throw cause;
      if (!this.skip) throw new SurgkitError(cause.code, `Clip ${id}: ${cause.message} ${REMEDY}`, { cause });
      const isNew = !this.#reasons.has(id);
      this.#reasons.set(id, cause.message);
      if (isNew) await this.onSkip?.(this.skipped);
      return undefined;
    }
  }
}
