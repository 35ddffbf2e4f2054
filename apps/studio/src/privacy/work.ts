// The long jobs: looking for what to hide, and making copies.
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { distinct, makePrivateFolder } from "@surgkit/base/internal";
import { openScreener, type Screener } from "@surgkit/study";
import type { PrivacyReview } from "@surgkit/study/privacy";
import { openRecording, provenanceOf, type Provenance } from "@surgkit/video";
import { ApiError, invalid, toApiError } from "../api-error.js";
import type { Outcome } from "../board/board.js";
import { ledgerOf } from "../labels/ledger.js";
import { predictionsOf } from "../labels/predictions.js";
import { modelsIn, readCards } from "../learning/cards.js";
import { counted } from "../learning/words.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { makePrivate } from "../state.js";
import { computeOptions, openFolderStudy } from "../study/open.js";
import { placeOf } from "../study/places.js";
import { listOperations } from "../study/recordings.js";
import { privacyStates } from "./checked.js";
import type { Desk } from "./desk.js";

async function allNames({ config, folder }: Desk): Promise<string[]> {
  return (await listOperations(config)).map(({ path }) => folder.nameOf(path)!);
}

/** Of several recordings, one that fails gets a notice and does not stop the others. Gives the others' results. */
async function withEach<T>(
  { config }: Desk,
  names: readonly string[],
  task: JobTask,
  work: (name: string, screener: Screener, task: JobTask) => Promise<T>,
): Promise<{ results: T[]; notices: string[] }> {
  const { cache, detector, encoder: load } = computeOptions(config);
  using encoder = await load(task);
  const screener = await openScreener(encoder, { ...task, cache, detector });
  const results: T[] = [];
  const failures: [name: string, failure: ApiError][] = [];
  for (const [rank, name] of names.entries()) {
    const place = names.length > 1 ? `Recording ${rank + 1} of ${names.length}: ` : "";
    const onProgress: JobTask["onProgress"] = (progress) =>
      task.onProgress({ ...progress, stage: place + progress.stage });
    try {
      results.push(await work(name, screener, { signal: task.signal, onProgress }));
    } catch (error) {
      task.signal.throwIfAborted();
      const failure = toApiError(error);
      // A full disk, say, would spoil every other.
      if (failure.status >= 500) throw error;
      failures.push([name, failure]);
    }
  }
  if (results.length === 0 && failures[0]) throw failures[0][1];
  return {
    results,
    notices: failures.map(([name, { message }]) => `${name} was left out. ${message}`),
  };
}

export async function screen(desk: Desk, wanted: string | undefined, task: JobTask): Promise<Outcome> {
  const names = wanted === undefined ? await allNames(desk) : [wanted];
  const { results, notices } = await withEach(desk, names, task, async (name, screener, own) => {
    const { recording } = await desk.open(name, own.signal);
    const found = await (await desk.decisions.screenerFor(recording, screener)).screen(recording, own);
    await desk.decisions.suggest(recording, found, screener);
    const { privacy } = await desk.open(name, own.signal);
    return { waiting: privacy.state === "waiting" ? privacy.suggestions : 0, screener };
  });
  const total = results.reduce((sum, { waiting }) => sum + waiting, 0);
  const having = results.filter(({ waiting }) => waiting > 0).length;
  const where = wanted === undefined ? `, in ${having} of ${counted(results.length, "recording")}` : "";
  const outcome =
    total > 0
      ? `${counted(total, "suggestion")} ${total === 1 ? "waits" : "wait"} for a decision${where}.`
      : "Nothing new was found to hide.";
  // Otherwise finding nothing would pass for an all-clear.
  const { textOnly, caveat } = results[0]?.screener ?? {};
  return { outcome, notices: caveat && (textOnly || total === 0) ? [...notices, caveat] : notices };
}

/** Whoever has edited any labels, or decided about this recording. */
function peopleOf(config: Config, { suggestions, check, changes }: PrivacyReview): string[] {
  const work = [...suggestions.flatMap((own) => own.decisions), ...changes, ...(check ? [check] : [])];
  return distinct([...ledgerOf(config).people, ...work.map(({ author }) => author)]);
}

/** Of the models that have predicted this recording. */
async function learntFromOf(config: Config, path: string): Promise<Provenance[]> {
  const listed = (await listOperations(config)).find((own) => own.path === path);
  const timelines = listed ? (await predictionsOf(config).of(listed)).timelines : [];
  const models = (await readCards(config)).flatMap(modelsIn);
  return models.filter(({ name }) => timelines.some(({ model }) => model === name)).map(({ footage }) => footage);
}

/** Gives what should be said about it. */
async function exportOne(desk: Desk, name: string, screener: Screener, task: JobTask): Promise<string[]> {
  const { config, copies, decisions } = desk;
  const { recording, review, privacy } = await desk.open(name, task.signal);
  const { footage } = review;
  if (screener.textOnly && privacy.state !== "checked")
    throw invalid(
      `This studio cannot recognise footage from outside the body. Look through ${name} yourself, hide what must go, and mark it as checked first.`,
    );
  const dismissed = await decisions.dismissed(footage);
  const learntFrom = await learntFromOf(config, recording.path);
  await copies.note(footage, { recording: name });
  await makePrivateFolder(placeOf(config, "screenings"));
  await using study = await openFolderStudy(config, { recordings: [recording.path] });
  const { operations, failed, notices } = await study.deidentify({
    ...task,
    ...copies.placesOf(footage),
    screener,
    decisions: placeOf(config, "screenings"),
    people: peopleOf(config, review),
  });
  if (failed[0]) throw new ApiError(422, failed[0].code, failed[0].message);
  const [copy] = operations;
  const after = await desk.open(name, task.signal);
  if (after.review.footage !== footage) throw invalid(`${name} was replaced meanwhile. Export it again.`);
  if (!copy) {
    await copies.remove(footage);
    const screening = await (await decisions.screenerFor(after.recording, screener)).screen(after.recording, task);
    await decisions.suggest(after.recording, screening, screener);
    await desk.open(name, task.signal);
    throw invalid(`All of ${name} is hidden or suggested for hiding, so it has no copy. Go through its suggestions.`);
  }
  await makePrivate(copies.placesOf(footage).out);
  // So that what the copy hides unasked can be overruled.
  const outside = copy.removed.flatMap(({ from, to, reason }) => (reason === "suggested" ? { from, to } : []));
  await decisions.suggest(after.recording, { outside, masks: copy.masks }, screener);
  await desk.open(name, task.signal);
  await copies.note(footage, {
    recording: name,
    made: {
      name: basename(copy.video, ".mp4"),
      at: new Date().toISOString(),
      duration: copy.duration,
      bytes: (await stat(copy.video)).size,
      hasLabels: copy.labels !== undefined,
      undecided: outside.length + copy.masks.length,
      provenance: await provenanceOf(await openRecording(copy.video, { signal: task.signal })),
      learntFrom,
      dismissed,
    },
  });
  // The page says whether a copy has labels, and has no use for what became of earlier files.
  const isKnown = (notice: string): boolean =>
    notice.includes(copies.root) || notice.startsWith("The labels say nothing");
  return notices.filter((notice) => !isKnown(notice));
}

export async function exportCopies(desk: Desk, wanted: string | undefined, task: JobTask): Promise<Outcome> {
  const all = wanted === undefined ? await allNames(desk) : [];
  const states = await privacyStates(desk.config, all);
  const names = wanted === undefined ? all.filter((_, i) => states[i]!.state === "checked") : [wanted];
  if (names.length === 0) throw invalid("No recording has been checked yet. Mark one as checked first.");
  const { results, notices } = await withEach(desk, names, task, async (name, screener, own) => {
    if (wanted === undefined && (await desk.open(name, own.signal)).privacy.state !== "checked")
      throw invalid(`The check of ${name} has lapsed. Check it again.`);
    return exportOne(desk, name, screener, own);
  });
  return {
    outcome: `${results.length} ${results.length === 1 ? "copy is" : "copies are"} ready under Privacy. Check each before it leaves.`,
    notices: [...new Set([...notices, ...results.flat()])],
  };
}
