import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { SurgkitError } from "@surgkit/base";
import { SharedWork, systemCode } from "@surgkit/base/internal";
import { writeAnswerReport } from "@surgkit/surgtemp";
import { changeExclusions, cutClips, encodeImage, liftExclusions, readExclusions, type FrameRef } from "@surgkit/video";
import pLimit from "p-limit";
import type { Answers, SavedAnswer } from "../answer-schemas.js";
import { invalid, justChanged, ApiError } from "../api-error.js";
import { Folder } from "../folder/folder.js";
import { HistoryChecker } from "../history/checker.js";
import { History } from "../history/files.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import type { ExclusionChange, Exclusions, StillsQuery } from "../schemas.js";
import { inScratch } from "../state.js";
import { ArtifactCache } from "./artifact-cache.js";
import { RecordingCache, type RecordingInfo, type OpenRecording } from "./recording-cache.js";
import { drawStills, frameAt, toWidth } from "./stills.js";

const THUMBNAIL_WIDTH = 192;
const PREVIEW_SIDE = 540;

interface RecordingRef {
  recording: string;
  /** The job is refused unless the recording still has it. */
  version?: string;
}
type Piece = RecordingRef & { piece: number; to?: number };
type Thumbnail = RecordingRef & { index?: number; time?: number; width?: number };

/** `frame`, `stills` and `piece` return a file's bytes in base64, and `exclude` its notices. */
export type MediaJobs = {
  locate: (input: RecordingRef, task: JobTask) => Promise<RecordingInfo>;
  frame: (input: Thumbnail, task: JobTask) => Promise<string>;
  stills: (input: StillsQuery, task: JobTask) => Promise<string>;
  piece: (input: Piece, task: JobTask) => Promise<string>;
  times: (input: Piece, task: JobTask) => Promise<number[]>;
  answers: (input: RecordingRef & { latest?: number }, task: JobTask) => Promise<Answers>;
  saveAnswer: (input: RecordingRef & { answer: SavedAnswer }, task: JobTask) => Promise<void>;
  removeAnswer: (input: RecordingRef & { id: string }) => Promise<void>;
  report: (input: RecordingRef & { id: string }, task: JobTask) => Promise<string>;
  exclude: (input: ExclusionChange, task: JobTask) => Promise<string[]>;
};

function changed<T>(current: readonly T[], added: readonly T[] = [], removed: readonly T[] = []): T[] {
  return [...current.filter((own) => ![...added, ...removed].some((other) => isDeepStrictEqual(own, other))), ...added];
}

/** The manifest is one file that is replaced whole, so a change is saved entirely or not at all. */
function explainUnsaved(error: unknown, isUnchanged: boolean): unknown {
  if (!(error instanceof SurgkitError) || !["DISK_FULL", "WRITE_FAILED"].includes(error.code)) return error;
  const outcome = isUnchanged
    ? "Nothing was saved, so what is hidden has not changed."
    : "This recording's own spans and masks were saved, but the rest of the change was not.";
  const isReadOnly = ["EROFS", "EACCES", "EPERM"].includes(systemCode(error.cause) ?? "");
  const cause =
    error.code === "DISK_FULL"
      ? "The disk is full. Free some space, and try again."
      : isReadOnly
        ? `The studio may not write in a folder that it needs. Ask whoever looks after it to allow that. (${error.message})`
        : error.message;
  return new ApiError(500, error.code, `${outcome} ${cause}`);
}

function framesOf({ info, pieces }: OpenRecording, { piece, to = Infinity }: Piece): FrameRef[] {
  if (!pieces[piece]) throw invalid(`${info.recording} has pieces 0 to ${pieces.length - 1}, and not ${piece}.`);
  return pieces[piece].filter(({ time }, i) => i === 0 || time < to);
}

export function createJobs(config: Config): MediaJobs {
  const folder = new Folder(config.folder);
  const [recordings, artifacts] = [new RecordingCache(folder), new ArtifactCache(config)];
  const history = new HistoryChecker(new History(join(config.state, "history")), folder);
  const limits = { frame: pLimit(2), stills: pLimit(4), piece: pLimit(1), report: pLimit(1) };
  /** The latest stills. Someone is waiting for those, so thumbnails give way. */
  let drawing: Promise<unknown> = Promise.resolve();
  const making = new SharedWork<Uint8Array>();

  /** From memory, or else made once for all who ask at the same time. */
  const once = (
    key: string,
    connected: AbortSignal,
    make: (signal: AbortSignal) => Promise<Uint8Array>,
  ): Promise<Uint8Array> => artifacts.hold(key, () => making.join(key, connected, make));

  async function open({ recording, version }: RecordingRef, task: JobTask): Promise<OpenRecording> {
    const opened = await recordings.get(recording, task);
    if (version !== undefined && version !== opened.info.version) throw justChanged(recording);
    return opened;
  }

  /** Pictures take a while to make, and are not handed over if something has been excluded meanwhile. */
  async function picture(
    input: RecordingRef,
    task: JobTask,
    make: (opened: OpenRecording) => Promise<Uint8Array>,
  ): Promise<Buffer> {
    const opened = await open(input, task);
    const bytes = await make(opened).finally(() => open({ ...input, version: opened.info.version }, task));
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  function thumbnail(opened: OpenRecording, input: Thumbnail, connected: AbortSignal): Promise<Uint8Array> {
    const { recording, info } = opened;
    const { index = frameAt(opened, input.time!).index, width = THUMBNAIL_WIDTH } = input;
    const wanted = { recording, frames: recording.at([index]), about: ["thumbnail", width], ending: ".jpg" };
    const resize = toWidth(width, { enlarges: width === THUMBNAIL_WIDTH });
    const draw = (signal: AbortSignal): Promise<Uint8Array> =>
      artifacts.make(wanted, (path) =>
        limits.frame(async () => {
          await drawing;
          for await (const frame of recording.frames(wanted.frames, { signal, resize }))
            await writeFile(path, encodeImage(frame, "jpeg"));
        }),
      );
    return once(`${info.version} frame ${index} ${width}`, connected, draw);
  }

  function preview(opened: OpenRecording, input: Piece, connected: AbortSignal): Promise<Uint8Array> {
    const [{ recording, info }, frames] = [opened, framesOf(opened, input)];
    const { fps } = info.preview;
    const shortSide = 2 * Math.max(8, Math.min(PREVIEW_SIDE, recording.width, recording.height) >> 1);
    const cut = (signal: AbortSignal): Promise<Uint8Array> =>
      artifacts.make({ recording, frames, about: ["preview", shortSide, fps], ending: ".mp4" }, (path) =>
        limits.piece(() => cutClips(recording, [{ path, frames, fps }], { shortSide, signal })),
      );
    return once(`${info.version} piece ${input.piece} ${frames.length}`, connected, cut);
  }

  return {
    locate: async (input, task) => (await open(input, task)).info,

    frame: async (input, task) =>
      (await picture(input, task, (opened) => thumbnail(opened, input, task.signal))).toString("base64"),

    async stills(input, task) {
      const draw = (opened: OpenRecording): Promise<Uint8Array> => {
        const stills = limits.stills(drawStills, opened, input, task.signal);
        drawing = Promise.allSettled([stills]).then(() => undefined);
        return stills;
      };
      return (await picture(input, task, draw)).toString("base64");
    },

    piece: async (input, task) =>
      (await picture(input, task, (opened) => preview(opened, input, task.signal))).toString("base64"),

    times: async (input, task) => framesOf(await open(input, task), input).map(({ time }) => time),

    async answers(input, task) {
      // What was asked can still be read when the recording is gone, or refused.
      const opened = await open(input, task).catch(() => undefined);
      const { checked, notices } = await history.list(input.recording, opened, { latest: input.latest });
      return { version: opened?.info.version ?? null, answers: checked.map(({ answer }) => answer), notices };
    },

    saveAnswer: async ({ answer, ...input }, task) => history.save(await open(input, task), answer),

    removeAnswer: ({ recording, id }) => history.remove(recording, id),

    async report(input, task) {
      const page = await picture(input, task, async (opened) => {
        const { answer, withheld } = await history.get(input.recording, input.id, opened);
        const frames = answer.frames.length > 0 ? answer.frames : undefined;
        const contents = { answers: [{ ...answer, frames }], span: answer.span, withheld, signal: task.signal };
        return limits.report(() =>
          inScratch(config.state, ".html", (path) =>
            writeAnswerReport(path, { recording: opened.recording, ...contents }),
          ),
        );
      });
      return page.toString();
    },

    async exclude({ add, remove, lift = [], ...input }, task) {
      const { recording, info } = await open(input, task);
      const stray = lift.find((handle) => !info.elsewhere.some((entry) => entry.handle === handle));
      if (stray !== undefined)
        throw new ApiError(409, "CHANGED", `Nothing with the handle ${stray} hides footage of ${input.recording} now.`);
      const change = ({ exclude, masks }: Exclusions): Exclusions => ({
        exclude: changed(exclude, add?.exclude, remove?.exclude).sort((a, b) => a.from - b.from),
        masks: changed(masks, add?.masks, remove?.masks),
      });
      try {
        const notices = (add ?? remove) ? (await changeExclusions(recording, change)).notices : [];
        // Last, so that what is added in place of a lifted one never shows.
        if (lift.length > 0) await liftExclusions(lift);
        return notices;
      } catch (error) {
        const now = await readExclusions(recording).catch(() => info);
        throw explainUnsaved(error, isDeepStrictEqual([now.exclude, now.masks], [info.exclude, info.masks]));
      } finally {
        recordings.forget();
      }
    },
  };
}
