// Old answers, checked against their recording as it is now.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { digestFrames, type FrameDigest } from "@surgkit/video";
import pLimit from "p-limit";
import type { Folder } from "../folder/folder.js";
import type { Opened } from "../jobs/opened.js";
import { Refusal } from "../refusal.js";
import type { SavedAnswer } from "../schemas.js";
import type { History, Saved, Source } from "./files.js";
import { lastTouched } from "./untouched.js";

const CHANGED = "The recording has changed since this was asked, so the frames that the model saw are not shown.";
const TOUCHED =
  "The recording may have changed since this was asked: its files have been written, moved or copied, and this answer " +
  "is too old to say which pictures it was about. So they are not shown.";
const UNOPENED = "The recording cannot be opened, so the frames that the model saw are not shown.";
const MASKED = "The frames are shown with today's masks, crop and rotation, which may not be those that the model saw.";

/** `withheld` are the indices of the frames that may not be pictured. */
export interface Recalled {
  answer: SavedAnswer;
  withheld: number[];
}

function unvouched(answer: SavedAnswer, why: string): Recalled {
  return {
    answer: { ...answer, unvouched: why, notices: [why, ...answer.notices] },
    withheld: answer.frames.map(({ index }) => index),
  };
}

/** Undefined where the recording no longer has those frames at those times. */
async function digestsNow(
  { recording }: Opened,
  { frames }: SavedAnswer,
  times: Map<number, number>,
): Promise<FrameDigest[] | undefined> {
  if (frames.some(({ index, time }) => (times.get(index) ?? time) !== time)) return undefined;
  return digestFrames(recording, frames).catch((error: unknown) => {
    if (error instanceof SurgkitError && error.code === "INVALID_ARGUMENT") return undefined;
    throw error;
  });
}

/** For an answer of version 1, whose recording has not been touched since. */
function sourceOf({ recording, located, manifest }: Opened, asked: number, digests: FrameDigest[]): Source {
  const hasSameMasks = located.elsewhere.length === 0 && !(existsSync(manifest) && statSync(manifest).ctimeMs > asked);
  const { id, frameCount } = recording;
  return { id, frameCount, digests: hasSameMasks ? digests : digests.map(({ picture }) => ({ picture })) };
}

export class Recall {
  /** Reading can move a file. */
  readonly #inTurn = pLimit(1);

  constructor(
    private readonly history: History,
    private readonly folder: Folder,
  ) {}

  list(name: string, opened: Opened | undefined, id?: string): Promise<{ recalled: Recalled[]; notices: string[] }> {
    return this.#inTurn(async () => {
      const { saved, notices } = await this.history.read(name, opened?.recording, id);
      if (!opened || saved.length === 0)
        return { recalled: saved.map(({ answer }) => unvouched(answer, UNOPENED)), notices };
      const times = new Map(opened.pieces.flat().map(({ index, time }) => [index, time]));
      const touched = saved.some(({ source }) => !source) ? await lastTouched(this.folder, opened.located) : 0;
      const recalled: Recalled[] = [];
      for (const one of saved) recalled.push(await this.#check(one, opened, times, touched));
      return { recalled, notices };
    });
  }

  async get(name: string, id: string, opened: Opened): Promise<Recalled> {
    const { recalled, notices } = await this.list(name, opened, id);
    if (recalled[0]) return recalled[0];
    if (notices[0]) throw new Refusal(422, "BAD_DATA", notices[0]);
    throw new Refusal(404, "FILE_NOT_FOUND", `${name} has no answer ${id}. It may have been deleted.`);
  }

  remove(name: string, id: string): Promise<void> {
    return this.#inTurn(() => this.history.remove(name, id));
  }

  /** `times` are those of the frames that are allowed, by index. */
  async #check(saved: Saved, opened: Opened, times: Map<number, number>, touched: number): Promise<Recalled> {
    const [{ answer }, asked] = [saved, Date.parse(saved.answer.asked)];
    const now = await digestsNow(opened, answer, times);
    if (!now) return unvouched(answer, CHANGED);
    if (!saved.source && touched > asked) return unvouched(answer, TOUCHED);
    const source = saved.source ?? sourceOf(opened, asked, now);
    const differ = (key: keyof FrameDigest): boolean => now.some((own, i) => own[key] !== source.digests[i]?.[key]);
    if (source.id !== opened.recording.id || differ("picture")) return unvouched(answer, CHANGED);

    // So it is found under this name even if the recording is replaced, and under any other if that is renamed.
    if (!saved.source || !existsSync(join(this.folder.root, saved.recording)))
      await this.history.save({ recording: opened.located.recording, answer, source }, saved.file);

    const withheld = answer.frames.map(({ index }) => index).filter((index) => !times.has(index));
    const excluded = `The model also saw footage that has since been excluded, so ${withheld.length} of its frames are not shown.`;
    const notices = [
      ...answer.notices,
      ...(withheld.length > 0 ? [excluded] : []),
      ...(differ("pixels") ? [MASKED] : []),
    ];
    return { answer: { ...answer, notices }, withheld };
  }
}
