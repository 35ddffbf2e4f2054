import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { forgetFeatures, writeAnswerReport, type Answer } from "@surgkit/surgtemp";
import { changeExclusions, cutClips, encodeImage, resize, type FrameRef } from "@surgkit/video";
import pLimit from "p-limit";
import writeFileAtomic from "write-file-atomic";
import { Folder } from "../folder/folder.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { invalid, justChanged, Refusal } from "../refusal.js";
import type { Exclusions, SavedAnswer } from "../schemas.js";
import { OpenedRecordings, type Located, type Opened } from "./opened.js";

export type { Located };

const THUMBNAIL_WIDTH = 192;
const PREVIEW_SIDE = 540;

interface Piece {
  recording: string;
  version: string;
  piece: number;
}

/** `frame` and `piece` return a file's path, and `exclude` its notices. */
export type MediaJobs = {
  locate: (input: { recording: string; fresh?: boolean }, task: JobTask) => Promise<Located>;
  frame: (input: { recording: string; index: number }, task: JobTask) => Promise<string>;
  piece: (input: Piece, task: JobTask) => Promise<string>;
  times: (input: Piece, task: JobTask) => Promise<number[]>;
  report: (input: { recording: string; answer: SavedAnswer }, task: JobTask) => Promise<string>;
  exclude: (input: { recording: string; add?: Exclusions; remove?: Exclusions }, task: JobTask) => Promise<string[]>;
  purge: (input: { sources: string[] }) => Promise<void>;
};

function changed<T>(current: readonly T[], added: readonly T[] = [], removed: readonly T[] = []): T[] {
  return [...current.filter((own) => ![...added, ...removed].some((other) => isDeepStrictEqual(own, other))), ...added];
}

function framesOf({ located, pieces }: Opened, { version, piece }: Piece): FrameRef[] {
  if (version !== located.version)
    throw new Refusal(409, "CHANGED", `${located.recording} has changed. Reload the page.`);
  if (!pieces[piece]) throw invalid(`${located.recording} has pieces 0 to ${pieces.length - 1}, and not ${piece}.`);
  return pieces[piece];
}

/** The model saw the frames that have been excluded since, so a report counts them, without their pictures. */
function withholding({ pieces }: Opened, answer: Answer): { answers: Answer[]; withheld: number[] } {
  const allowed = new Set(pieces.flat().map(({ index }) => index));
  const withheld = answer.frames.map(({ index }) => index).filter((index) => !allowed.has(index));
  const notice = `The model also saw footage that has since been excluded, so ${withheld.length} of its frames are not shown.`;
  return { answers: [withheld.length > 0 ? { ...answer, notices: [...answer.notices, notice] } : answer], withheld };
}

export function createJobs({ folder, state, cache }: Config): MediaJobs {
  const recordings = new OpenedRecordings(new Folder(folder), join(state, "cache"));
  const limits = { frame: pLimit(2), piece: pLimit(1), report: pLimit(1) };
  const making = new Set<{ sources: string[]; ended: Promise<unknown> }>();

  /** Makes a file in a recording's cache, unless it is there. A purge stops this, and waits for it. */
  async function make(
    { located: { cache, sources }, retired }: Opened,
    [kind, name]: [keyof typeof limits, string],
    task: JobTask,
    write: (file: string, signal: AbortSignal) => Promise<unknown>,
  ): Promise<string> {
    const [file, signal] = [join(cache, `${kind}-${name}`), AbortSignal.any([task.signal, retired])];
    signal.throwIfAborted();
    if (existsSync(file)) return file;
    const job = { sources, ended: Promise.resolve() as Promise<unknown> };
    making.add(job);
    await limits[kind](() => {
      signal.throwIfAborted();
      if (!existsSync(cache)) throw justChanged();
      return existsSync(file) || (job.ended = write(file, signal));
    }).finally(() => making.delete(job));
    return file;
  }

  return {
    locate: async ({ recording, fresh }, { signal }) => (await recordings.get(recording, signal, { fresh })).located,

    async frame({ recording, index }, task) {
      const opened = await recordings.get(recording, task.signal);
      const wanted = opened.recording.at([index]);
      return make(opened, ["frame", `${index}.jpg`], task, async (file, signal) => {
        for await (const frame of opened.recording.frames(wanted, { signal })) {
          const height = Math.ceil((THUMBNAIL_WIDTH * frame.height) / frame.width);
          const small = resize(frame, { width: THUMBNAIL_WIDTH, height, filter: "bilinear" });
          await writeFileAtomic(file, Buffer.from(encodeImage(small, "jpeg")), { fsync: false });
        }
      });
    },

    async piece(input, task) {
      const opened = await recordings.get(input.recording, task.signal);
      const [{ recording, located }, frames] = [opened, framesOf(opened, input)];
      const shortSide = 2 * Math.max(8, Math.min(PREVIEW_SIDE, recording.width, recording.height) >> 1);
      return make(opened, ["piece", `${input.piece}.mp4`], task, (path, signal) =>
        cutClips(recording, [{ path, frames, fps: located.preview.fps }], { shortSide, signal }),
      );
    },

    times: async (input, { signal }) =>
      framesOf(await recordings.get(input.recording, signal), input).map(({ time }) => time),

    async report({ recording, answer }, task) {
      const opened = await recordings.get(recording, task.signal, { fresh: true });
      const shown = withholding(opened, answer as unknown as Answer);
      const file = await make(opened, ["report", `${randomUUID()}.html`], task, (path, signal) =>
        writeAnswerReport(path, { recording: opened.recording, span: answer.span, ...shown, signal }),
      );
      return readFile(file, "utf8").finally(() => rm(file, { force: true }));
    },

    async exclude({ recording, add, remove }, task) {
      const opened = await recordings.get(recording, task.signal, { fresh: true });
      const { notices } = await changeExclusions(opened.recording, ({ exclude, masks }) => ({
        exclude: changed(exclude, add?.exclude, remove?.exclude).sort((a, b) => a.from - b.from),
        masks: changed(masks, add?.masks, remove?.masks),
      }));
      return notices;
    },

    async purge({ sources }) {
      const affected = [...making].filter((job) => job.sources.some((source) => sources.includes(source)));
      await recordings.purge(
        sources,
        affected.map(({ ended }) => ended),
      );
      // With the cache turned off here, another command may still have filled it.
      await forgetFeatures({ sources }, typeof cache === "object" ? cache : {});
    },
  };
}
