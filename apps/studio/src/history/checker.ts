// Old answers, checked against their recording as it is now.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { getOrInsert, hasCode, Queue } from "@surgkit/base/internal";
import { withdrawAnswer } from "@surgkit/study/withdrawal";
import { digestFrames, provenanceOf, whyWithdrawn } from "@surgkit/video";
import type { FrameDigest, Provenance, Withdrawal } from "@surgkit/video";
import type { SavedAnswer } from "../answer-schemas.js";
import { ApiError } from "../api-error.js";
import type { Folder } from "../folder/folder.js";
import type { OpenRecording } from "../jobs/recording-cache.js";
import type { History, HistoryEntry, Source } from "./files.js";
import { lastChanged } from "./last-changed.js";

const CHANGED = "The recording has changed since this was asked, so its evidence is not shown.";
const MAYBE_CHANGED =
  "The recording may have changed since this was asked: its files have been written, moved or copied, and this answer " +
  "is too old to say which pictures it was about. So they are not shown.";
const UNOPENED = "The recording cannot be opened, so this answer's evidence is not shown.";
const MASKED = "The frames are shown with today's masks, crop and rotation, which may not be those that the model saw.";
const SAW_UNMASKED =
  "The model saw the unmasked picture, with any name in it. The mask was added later, and its frames are shown with it.";

/** `withheld` are the indices of the frames that must not be shown. */
export interface CheckedAnswer {
  answer: SavedAnswer;
  withheld: number[];
}

function unvouched(answer: SavedAnswer, why: string): CheckedAnswer {
  return {
    answer: { ...answer, unvouched: why, notices: [why, ...answer.notices] },
    withheld: answer.frames.map(({ index }) => index),
  };
}

/** Words can tell what was in hidden footage, so they go. */
function unlessWithdrawn(checked: CheckedAnswer, why: Withdrawal | undefined): CheckedAnswer {
  const isMasked = why === "masked";
  const withdrawn = withdrawAnswer(checked.answer, why);
  if (!withdrawn) return checked;
  const { id, asked, span, frames, model, settings, unvouched, notices } = checked.answer;
  // Frames are checked one by one, and so can stay.
  const masked = notices.map((notice) => (notice === MASKED ? SAW_UNMASKED : notice));
  const seen = frames.length > 0 && { model, settings, unvouched, notices: isMasked ? masked : notices };
  return { ...checked, answer: { id, asked, span, ...withdrawn, frames, ...seen, withdrawn: true } };
}

/** Undefined where the recording no longer has those frames at those times. */
async function digestsNow(
  { recording, timeOf }: OpenRecording,
  { frames }: SavedAnswer,
): Promise<FrameDigest[] | undefined> {
  if (frames.some(({ index, time }) => (timeOf(index) ?? time) !== time)) return undefined;
  return digestFrames(recording, frames).catch((error: unknown) => {
    if (hasCode(error, "INVALID_ARGUMENT")) return undefined;
    throw error;
  });
}

/** For an answer of version 1, whose recording has not changed since. */
function inferSource({ recording, info, manifest }: OpenRecording, asked: number, digests: FrameDigest[]): Source {
  const hasSameMasks = info.elsewhere.length === 0 && !(existsSync(manifest) && statSync(manifest).ctimeMs > asked);
  const { id, frameCount } = recording;
  return { id, frameCount, digests: hasSameMasks ? digests : digests.map(({ picture }) => ({ picture })) };
}

/**
 * A model speaks of the spans that it saw. A computed answer speaks of all that may be shown, and not only of its evidence:
 * "never", "first" and "longest" depend on every second, and "before clipping" can reach beyond the span that was asked about.
 */
async function sourceOf(opened: OpenRecording, { frames, evidence }: SavedAnswer): Promise<Source> {
  const { recording, provenance, pieces } = opened;
  const { id, frameCount } = recording;
  if (frames.length === 0) return { id, frameCount, digests: [], spokenOf: provenance };
  const viewed = pieces.flat().filter(({ time }) => evidence.some(({ from, to }) => time >= from && time < to));
  const spokenOf = await provenanceOf(recording, viewed);
  return { id, frameCount, digests: await digestFrames(recording, frames), spokenOf };
}

export class HistoryChecker {
  /** One request at a time, since reading can move a file. */
  readonly #queue = new Queue();

  constructor(
    private readonly history: History,
    private readonly folder: Folder,
  ) {}

  async save(opened: OpenRecording, answer: SavedAnswer): Promise<void> {
    await this.history.save({ recording: opened.info.recording, answer, source: await sourceOf(opened, answer) });
  }

  list(
    name: string,
    opened: OpenRecording | undefined,
    { id, latest }: { id?: string; latest?: number } = {},
  ): Promise<{ checked: CheckedAnswer[]; notices: string[] }> {
    return this.#queue.run(undefined, async () => {
      const { saved, notices } = await this.history.read(name, opened?.recording, id);
      const changedAt = opened && saved.some(({ source }) => !source) ? await lastChanged(this.folder, opened.info) : 0;
      // Most answers speak of the same pictures.
      const withdrawals = new Map<string, Promise<Withdrawal | undefined>>();
      const withdrawalOf = (spokenOf: Provenance): Promise<Withdrawal | undefined> =>
        getOrInsert(withdrawals, JSON.stringify(spokenOf), () => whyWithdrawn(spokenOf));
      const checked: CheckedAnswer[] = [];
      for (const one of saved.slice(0, latest)) {
        const own = opened ? await this.#check(one, opened, changedAt) : unvouched(one.answer, UNOPENED);
        checked.push(unlessWithdrawn(own, one.source?.spokenOf && (await withdrawalOf(one.source.spokenOf))));
      }
      return { checked, notices };
    });
  }

  async get(name: string, id: string, opened: OpenRecording): Promise<CheckedAnswer> {
    const { checked, notices } = await this.list(name, opened, { id });
    if (checked[0]) return checked[0];
    if (notices[0]) throw new ApiError(422, "BAD_DATA", notices[0]);
    throw new ApiError(404, "FILE_NOT_FOUND", `${name} has no answer ${id}. It may have been deleted.`);
  }

  remove(name: string, id: string): Promise<void> {
    return this.#queue.run(undefined, () => this.history.remove(name, id));
  }

  async #check(saved: HistoryEntry, opened: OpenRecording, changedAt: number): Promise<CheckedAnswer> {
    const [{ answer }, asked] = [saved, Date.parse(saved.answer.asked)];
    const now = await digestsNow(opened, answer);
    if (!now) return unvouched(answer, CHANGED);
    const withheld = answer.frames.map(({ index }) => index).filter((index) => opened.timeOf(index) === undefined);
    // Before version 3, only the frames themselves show what has been hidden since.
    const hasMasks = opened.provenance.origins.some(({ hidden }) => hidden.length > 0);
    const whyHidden = (hasOtherPixels: boolean): Withdrawal | undefined =>
      withheld.length > 0 ? "excluded" : hasOtherPixels && hasMasks ? "masked" : undefined;
    if (!saved.source && changedAt > asked) return unlessWithdrawn(unvouched(answer, MAYBE_CHANGED), whyHidden(true));
    const source = saved.source ?? inferSource(opened, asked, now);
    const differ = (key: keyof FrameDigest): boolean => now.some((own, i) => own[key] !== source.digests[i]?.[key]);
    if (source.id !== opened.recording.id || differ("picture")) return unvouched(answer, CHANGED);

    // So it is found under this name even if the recording is replaced, and under any other if that is renamed.
    if (!saved.source || !existsSync(join(this.folder.root, saved.recording)))
      await this.history.save({ recording: opened.info.recording, answer, source }, saved.file);

    const excluded = `The model also saw footage that has since been excluded, so ${withheld.length} of its frames are not shown.`;
    const notices = [
      ...answer.notices,
      ...(withheld.length > 0 ? [excluded] : []),
      ...(differ("pixels") ? [MASKED] : []),
    ];
    const why = source.spokenOf ? undefined : whyHidden(differ("pixels"));
    return unlessWithdrawn({ answer: { ...answer, notices }, withheld }, why);
  }
}
