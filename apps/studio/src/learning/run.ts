// One job that indexes, trains or predicts. Only child processes import this.
import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { SurgkitError, type Progress } from "@surgkit/base";
import { groupBy, hasCode, makePrivateFolder, namesIn, some, withLock } from "@surgkit/base/internal";
import type { Encoder } from "@surgkit/features";
import { findRecordings, indexRecordings, learnTimelines, planLearning, predictFolder } from "@surgkit/study";
import type { IndexResult, NamedRecording } from "@surgkit/study";
import { fileNameOf, loadTimelineModel, type TimelineModel } from "@surgkit/timeline";
import { whyWithdrawn } from "@surgkit/video";
import { invalid } from "../api-error.js";
import type { Outcome } from "../board/board.js";
import { labelOverview } from "../labels/overview.js";
import { predictionsOf } from "../labels/predictions.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { computeOptions } from "../study/open.js";
import { placeOf } from "../study/places.js";
import { listOperations } from "../study/recordings.js";
import { lockOf, taskFolder, writeCard, type Card } from "./cards.js";
import { measureLesson, readLessons, usableCards, type Lesson } from "./lessons.js";
import { paced, whileIndexing, whileLoading, whileTraining } from "./progress.js";
import type { Selection, Training } from "./schemas.js";
import { counted, listed } from "./words.js";

/** A folder of damaged recordings would otherwise make every poll of the board long. */
const MOST_NOTICES = 20;

/** As in `model-2026-03-15-142501`, by the local clock. Predictions carry it. */
const nameAt = (date: Date): string => `model-${date.toLocaleString("sv").replace(" ", "-").replaceAll(":", "")}`;

/** Those that are damaged, tell of what is now hidden, or have a name that now belongs to other footage or to none. */
async function removeStalePredictions(config: Config, operations: readonly NamedRecording[]): Promise<void> {
  const folder = placeOf(config, "predictions");
  const byFile = new Map(operations.map((own) => [fileNameOf(own.name, "json"), own]));
  for (const file of (await namesIn(folder)).filter((name) => name.endsWith(".json"))) {
    const operation = byFile.get(file);
    const isSound = operation && (await predictionsOf(config).of(operation)).timelines.length > 0;
    if (!isSound) await rm(join(folder, file));
  }
}

export class Run {
  readonly #compute: ReturnType<typeof computeOptions>;
  readonly #notices: string[] = [];

  constructor(
    private readonly config: Config,
    private readonly task: JobTask,
    private readonly loadEncoder: (task: JobTask) => Promise<Encoder>,
  ) {
    this.#compute = computeOptions(config);
  }

  async index(selection: Selection): Promise<Outcome> {
    const chosen = this.#choose(await listOperations(this.config), selection);
    const { recordings } = await this.#index(chosen.map(({ path }) => path));
    const done = recordings.filter(({ steps }) => steps > 0);
    return this.#outcome(`Indexed ${this.#outOf(done.length, chosen.length)}.`);
  }

  async train({ tasks }: Training): Promise<Outcome> {
    const lessons = await this.#lessons();
    const absent = tasks?.filter((name) => !lessons.some(({ task }) => task === name)) ?? [];
    if (absent.length > 0) throw invalid(`There is no task called ${some(absent)}.`);
    const wanted = lessons.filter(({ task }) => tasks?.includes(task) ?? true);
    const ready = wanted.filter(({ lack }) => !lack);
    const lacks = wanted.flatMap(({ lack }) => lack ?? []);
    if (ready.length === 0) throw invalid(lacks.join(" ") || "Label at least two operations first.");
    this.#notices.push(...lacks);

    const { failed } = await this.#index(ready.flatMap((own) => own.operations.map(({ footage }) => footage!.path)));
    const unreadable = new Set(failed.map(({ path }) => resolve(path)));
    const trained: string[] = [];
    await this.#alone(async () => {
      for (const [place, lesson] of ready.entries()) {
        const operations = lesson.operations.filter(({ footage }) => !unreadable.has(resolve(footage!.path)));
        try {
          await this.#learn(
            { ...lesson, operations },
            whileTraining(this.task.onProgress, lesson.task, place, ready.length),
          );
          trained.push(lesson.task);
        } catch (error) {
          if (!hasCode(error, "BAD_DATA", "INVALID_ARGUMENT", "EXCLUDED_FOOTAGE", "TRAINING_DIVERGED")) throw error;
          this.#notices.push(`No model of ${lesson.task} was trained. ${error.message}`);
        }
      }
    });
    if (trained.length === 0) throw invalid(this.#notices.slice(-MOST_NOTICES).join(" "));
    return this.#outcome(`Trained ${trained.length === 1 ? "a model" : "models"} of ${listed(trained)}.`);
  }

  async predict(selection: Selection): Promise<Outcome> {
    const { config, task } = this;
    const all = await listOperations(config);
    const chosen = this.#choose(all, selection);
    await this.#cards();
    await this.#alone(() => removeStalePredictions(config, all));
    const { failed } = await this.#index(chosen.map(({ path }) => path));
    const files = groupBy(all, ({ name }) => fileNameOf(name, "json").normalize().toLowerCase());
    const clashing = [...files.values()].filter((same) => same.length > 1 && same.some((own) => chosen.includes(own)));
    for (const same of clashing)
      this.#notices.push(
        `${listed(same.map(({ name }) => name))} were left out, as their names are too alike. Rename one.`,
      );
    const leftOut = new Set([...failed, ...clashing.flat()].map(({ path }) => path));
    const named = chosen.filter(({ path }) => !leftOut.has(path));

    const out = placeOf(config, "predictions");
    const timed = paced(task.onProgress);
    const onProgress = ({ stage, done, total }: Progress): void => {
      if (stage === "Predicting") timed({ stage, done, total, detail: `Operation ${done + 1} of ${total!}` });
    };
    const written = await this.#alone(async () => {
      const [engine, encoder] = [await this.#compute.engine(), await this.#encoder()];
      const models: TimelineModel[] = [];
      // Indexing may have taken hours, in which footage may have been excluded.
      for (const card of await this.#cards(this.#notices))
        models.push(await loadTimelineModel(join(taskFolder(config, card.task), card.name), { engine }));
      if (models.some((model) => model.encoder?.id !== encoder.id))
        throw invalid("The studio now looks at pictures in another way than when the model was trained. Train again.");
      await makePrivateFolder(out);
      return predictFolder(models, { ...task, onProgress, engine, encoder, named, out, cache: this.#compute.cache });
    });
    for (const { operation, message } of written.failed) this.#notices.push(`${operation} was left out. ${message}`);
    const strange = written.timelines.filter(({ unknown }) => unknown.length > 0).map(({ operation }) => operation);
    if (strange.length > 0)
      this.#notices.push(`Footage unlike any that the model has learnt from got no class, in ${some(strange)}.`);
    return this.#outcome(`Predicted ${this.#outOf(written.timelines.length, chosen.length)}.`);
  }

  #choose(all: NamedRecording[], { recordings }: Selection): NamedRecording[] {
    if (all.length === 0) throw invalid("This folder has no recordings yet. Copy some into it.");
    if (!recordings) return all;
    const byPath = new Map(all.map((own) => [resolve(own.path), own]));
    const chosen = recordings.map((name) => {
      const found = byPath.get(resolve(this.config.folder, name));
      if (found) return found;
      throw invalid(`${name} is not one of this folder's operations. It may have been moved, or be part of another.`);
    });
    return [...new Set(chosen)];
  }

  async #encoder(): Promise<Encoder> {
    try {
      return await this.loadEncoder({ ...this.task, onProgress: whileLoading(this.task.onProgress) });
    } catch (cause) {
      // It was named by whoever started the studio, and nobody at the page can name another.
      if (!hasCode(cause, "INVALID_ARGUMENT", "FILE_NOT_FOUND")) throw cause;
      throw new SurgkitError("BAD_CHECKPOINT", cause.message, { cause });
    }
  }

  async #lessons(): Promise<Lesson[]> {
    this.task.onProgress({ stage: "Reading the labels", done: 0 });
    return readLessons(this.config, await labelOverview(this.config), [], { signal: this.task.signal });
  }

  /** Of the models that may predict. */
  async #cards(notices: string[] = []): Promise<Card[]> {
    const lessons = await this.#lessons();
    const refusals = lessons
      .filter(({ outdated }) => outdated === "footage")
      .map(({ task }) => `The model of ${task} learnt from footage that has since been hidden. Train it again first.`);
    const cards = usableCards(lessons);
    if (cards.length === 0) throw invalid(refusals.join(" ") || "There is no model yet. Train one first.");
    notices.push(...refusals);
    return cards;
  }

  /** A recording that cannot be read is named, and stops the job only if every one is so. */
  async #index(paths: string[]): Promise<IndexResult> {
    const { signal, onProgress } = this.task;
    const { cache, detector } = this.#compute;
    const names = (await findRecordings(paths)).map(({ name }) => name);
    const encoder = await this.#encoder();
    const options = { signal, cache, detector, onProgress: whileIndexing(onProgress, names) };
    const result = await indexRecordings(encoder, paths, options);
    const failures = result.failed.map(({ name, message }) => `${name} was left out. ${message}`);
    if (result.recordings.length === 0) throw new SurgkitError(result.failed[0]!.code, some(failures, 3));
    this.#notices.push(...failures, ...result.notices);
    return result;
  }

  /** The last model stays in use until the card names this one. */
  async #learn(lesson: Lesson, onProgress: JobTask["onProgress"]): Promise<void> {
    const { task, classes, multiLabel, operations, card: last } = lesson;
    const { engine, cache, describeEncoder } = this.#compute;
    if (operations.length < 2) throw new SurgkitError("BAD_DATA", "Fewer than two of its operations can be read.");
    const plan = await planLearning({ tasks: { [task]: { classes, multiLabel } }, operations, warnings: [] });
    const now = new Date();
    const out = join(taskFolder(this.config, task), nameAt(now));
    const compute = {
      engine: await engine(),
      encoder: await this.#encoder(),
      encoderRecord: await describeEncoder(out),
    };
    const { model, footage, warnings } = await learnTimelines(plan, { ...this.task, ...compute, cache, onProgress });
    if (await whyWithdrawn(footage))
      throw new SurgkitError(
        "EXCLUDED_FOOTAGE",
        "Footage that it was learning from has just been hidden. Train again.",
      );
    this.task.signal.throwIfAborted();
    await makePrivateFolder(out);
    await model.save(out);
    const learnt = model.tasks[0]!;
    await writeCard(this.config, {
      ...measureLesson(lesson, learnt.classes),
      task,
      name: nameAt(now),
      trained: now.toISOString(),
      multiLabel,
      validation: learnt.validation,
      previous: last && { operations: last.validation.operations, accuracy: last.validation.accuracy },
      replaced: last && { name: last.name, footage: last.footage },
      labels: lesson.digest,
      footage,
    });
    this.#notices.push(...warnings);
  }

  #alone<T>(work: () => Promise<T>): Promise<T> {
    const onProgress = (): void => this.task.onProgress({ stage: "Waiting for another studio's job", done: 0 });
    return withLock(lockOf(this.config), { ...this.task, onProgress }, work);
  }

  #outOf(done: number, all: number): string {
    return done === all ? counted(all) : `${done} of ${counted(all)}`;
  }

  #outcome(outcome: string): Outcome {
    const notices = [...new Set(this.#notices)];
    const more = notices.splice(MOST_NOTICES).length;
    return { outcome, notices: more > 0 ? [...notices, `And ${more} more.`] : notices };
  }
}
