import type { ErrorCode, TaskOptions } from "@surgkit/base";
import { inputFault } from "@surgkit/base/internal";
import type { Validation } from "@surgkit/timeline/format";
import type { Span } from "@surgkit/video";
import { NothingAllowed } from "@surgkit/video/internal";
import type { NamedRecording } from "../indexing/find-recordings.js";
import { SPOILS_ALL } from "../indexing/index-recordings.js";

/** A stretch of one recording, which crosses no gap and no exclusion. */
export interface Moment extends Span {
  /** The recording's path. */
  recording: string;
  name: string;
  /** When it is most like the examples. For a label, when it starts. */
  time: number;
  /**
   * By examples: 1 for a frame just like them, and 0 for an average one. By label: 1 for a person's, and a model's
   * confidence for a prediction.
   */
  score: number;
  /** The rest are there only by label. */
  task?: string;
  label?: string;
  /** Whether only a model has said so. */
  predicted?: boolean;
  /** How well that model did on operations that it was not trained on, where that is known. */
  validation?: Omit<Validation, "classes"> & { precision: number | null; recall: number | null };
}

export interface FindResult {
  /** Best first. */
  moments: Moment[];
  /** By label: how many there are, with those that `top` cut off. */
  total?: number;
  /** The reel that was written. There is none without a moment. */
  reel?: { path: string; seconds: number };
  /** The recordings that could not be read, and so were not searched. */
  failed: (NamedRecording & { code: ErrorCode; message: string })[];
  /** With `indexedOnly`: the recordings that have no track yet, and so were not searched. */
  unindexed?: NamedRecording[];
  notices: string[];
}

/** What a reel needs of a moment. Its caption has the `label`, or else any `score`. */
export type ReelMoment = Pick<Moment, "recording" | "name" | "from" | "to" | "label" | "predicted"> &
  Partial<Pick<Moment, "score">>;

/** A moment with the rate at which its folder's numbering was read. */
export interface Found<Own extends ReelMoment = Moment> {
  moment: Own;
  fps: number | undefined;
}

/** What a search could not do, which does not stop it. */
export class Setbacks {
  readonly failed: FindResult["failed"] = [];
  /** By path. */
  readonly unindexed = new Map<string, NamedRecording>();
  readonly notices = new Set<string>();

  /** Undefined if `work` fails through a fault of this recording alone. */
  async of<T>(recording: NamedRecording, { signal }: TaskOptions, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      const { code, message } = inputFault(error);
      if (SPOILS_ALL.includes(code) || code === "SETUP_REQUIRED") throw error;
      if (error instanceof NothingAllowed) this.notices.add(`${recording.path} is excluded throughout.`);
      else if (!this.failed.some(({ path }) => path === recording.path))
        this.failed.push({ ...recording, code, message });
      return undefined;
    }
  }
}
