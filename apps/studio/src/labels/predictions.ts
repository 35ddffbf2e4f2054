// What models have predicted of a recording, as far as it may still be used.
import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { digestJson, homePath, inputFault, namesIn } from "@surgkit/base/internal";
import type { Prediction } from "@surgkit/datasets";
import type { NamedRecording } from "@surgkit/study";
import { fileNameOf, findTimelines, type Segment, type Timeline } from "@surgkit/timeline/format";
import { outside, spansOf, unite, within, without } from "@surgkit/timeline/spans";
import { whyWithdrawn, type Span } from "@surgkit/video";
import { LRUCache } from "lru-cache";
import { cardFiles, cardOf, modelsIn, readCardAt } from "../learning/cards.js";
import type { Config } from "../options.js";
import { signatureOf } from "../signature.js";
import { identitiesOf } from "../study/identities.js";
import { placeOf } from "../study/places.js";
import { settledIn, type Agreed } from "./agree.js";
import { perStudio } from "./per-studio.js";
import type { Task } from "./schemas.js";
import type { Vocabulary } from "./vocabulary.js";

export interface Predicted {
  /** One for each task. */
  timelines: Timeline[];
  notices: string[];
}

export interface PredictedOptions {
  /** What the files of `--predictions` say of it. The studio's own model comes first. */
  inFiles?: readonly Prediction[];
  /** With each step's probabilities, which take several times as long to read. */
  scores?: boolean;
  /** For a pass over all operations: asks about exclusions only if any has been saved or lifted since. */
  quick?: boolean;
}

interface Read {
  signature: string;
  timelines: Timeline[];
  /** Its footage had been hidden when it was read, so it has no timelines. */
  isWithdrawn: boolean;
  /** The state of the record of exclusions, when that was last asked. */
  checked?: string;
}

const withdrawn = (name: string): string =>
  `Part of ${name} has been excluded or masked since it was predicted, so that prediction is left out. Predict it again.`;

class Predictions {
  readonly #folder: string;
  readonly #whole = new LRUCache<string, Read>({ max: 8 });
  readonly #bare = new Map<string, Read>();
  readonly #models = new Map<string, { stamp: string; sound: Promise<string[] | undefined> }>();

  constructor(private readonly config: Config) {
    this.#folder = placeOf(config, "predictions");
  }

  /** Those of the latest prediction, which has all the tasks of the latest models. */
  async tasks(): Promise<Task[]> {
    const names = (await namesIn(this.#folder)).filter((name) => /^[^.].*\.json$/s.test(name));
    const timeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const files = names.map((name) => join(this.#folder, name)).map((file) => ({ file, time: timeOf(file) }));
    const latest = files.sort((a, b) => b.time - a.time)[0];
    const read = latest && (await this.#read(latest.file, false).catch(() => undefined));
    return tasksOf(read?.timelines ?? []);
  }

  async of({ name, path }: NamedRecording, options: PredictedOptions = {}): Promise<Predicted> {
    const notices: string[] = [];
    const own = await this.#own(name, options, notices).catch((error: unknown) => {
      notices.push(`The prediction of ${name} cannot be read. Predict it again. ${inputFault(error).message}`);
      return [];
    });
    const given = (options.inFiles ?? []).map((one) => ({ model: basename(one.path), ...one.timeline }));
    const timelines: Timeline[] = [];
    for (const timeline of [...own, ...given]) {
      // The reader of files leaves a withdrawn prediction with nothing that it covers.
      if (timeline.covered?.length === 0) notices.push(withdrawn(name));
      else if (await this.#isOf(path, timeline)) timelines.push(timeline);
      else notices.push(`The prediction under the name ${name} is of other footage, so it is left out.`);
    }
    return { timelines, notices: [...new Set(notices)] };
  }

  /** Changes when any model's predictions are withdrawn, or allowed again. */
  async soundness(): Promise<string> {
    const exclusions = signatureOf([homePath("footage")]);
    const all = (await cardFiles(this.config)).map((file) => this.#soundModels(file, exclusions).catch(() => []));
    const names = (await Promise.all(all)).flatMap((own) => own ?? []);
    return names.length > 0 ? digestJson(names.sort().join()).slice(0, 12) : "";
  }

  async #own(name: string, { scores = false, quick }: PredictedOptions, notices: string[]): Promise<Timeline[]> {
    const read = await this.#read(join(this.#folder, fileNameOf(name, "json")), scores);
    if (!read) return [];
    const exclusions = signatureOf([homePath("footage")]);
    const isSound = async ({ timelines, checked }: Read): Promise<boolean> => {
      if (quick && checked !== undefined && checked === exclusions) return true;
      for (const { footage } of timelines) if (footage && (await whyWithdrawn(footage))) return false;
      return true;
    };
    if (read.isWithdrawn || !(await isSound(read))) {
      notices.push(withdrawn(name));
      return [];
    }
    read.checked = exclusions;
    const timelines: Timeline[] = [];
    for (const timeline of read.timelines) {
      const { task, model } = timeline;
      const sound = await this.#soundModels(cardOf(this.config, task), exclusions);
      if (model === undefined || !sound || sound.includes(model)) timelines.push(timeline);
      else
        notices.push(
          `Predictions of ${task} are left out where their model is out of date, or learnt from footage that has since been hidden. Make new ones under Train.`,
        );
    }
    return timelines;
  }

  /** Of a task's present model and the one before it, those whose footage is all still allowed. */
  #soundModels(file: string, exclusions: string): Promise<string[] | undefined> {
    const stamp = `${signatureOf([file])} ${exclusions}`;
    const find = async (): Promise<string[] | undefined> => {
      const card = await readCardAt(file);
      if (!card) return undefined;
      const names: string[] = [];
      for (const own of modelsIn(card)) if (!(await whyWithdrawn(own.footage))) names.push(own.name);
      return names;
    };
    if (this.#models.get(file)?.stamp !== stamp) {
      const sound = find();
      sound.catch(() => this.#models.delete(file));
      this.#models.set(file, { stamp, sound });
    }
    return this.#models.get(file)!.sound;
  }

  async #isOf(path: string, { footage }: Timeline): Promise<boolean> {
    if (!footage?.origins.length) return true;
    const identified = identitiesOf(this.config).of(path);
    const { sourceIds } = await identified.catch(() => ({ sourceIds: [] as string[] }));
    return footage.origins.some(({ id }) => sourceIds.includes(id));
  }

  async #read(file: string, scores: boolean): Promise<Read | undefined> {
    if (!existsSync(file)) return undefined;
    const [signature, cache] = [signatureOf([file]), scores ? this.#whole : this.#bare];
    const [kept, checked] = [cache.get(file), signatureOf([homePath("footage")])];
    if (kept?.signature === signature && (!kept.isWithdrawn || kept.checked === checked)) return kept;
    const withdrawals: string[] = [];
    const found = await findTimelines(file, {
      predictions: true,
      scores,
      onWithdrawn: (text) => withdrawals.push(text),
    });
    const isWithdrawn = withdrawals.length > 0;
    cache.set(file, { signature, timelines: isWithdrawn ? [] : (found ?? []), isWithdrawn, checked });
    return cache.get(file);
  }
}

export const predictionsOf = perStudio((config) => new Predictions(config));

export const tasksOf = (timelines: readonly Timeline[]): Task[] =>
  timelines.map(({ task, multiLabel, classes }) => ({ name: task, multiLabel, classes }));

/** The first timeline of each task that the study still has. */
export function byTask(timelines: readonly Timeline[], vocabulary: Vocabulary): Map<Task, Timeline> {
  const found = new Map<Task, Timeline>();
  for (const timeline of timelines) {
    const task = vocabulary.task(timeline.task);
    if (task?.multiLabel === timeline.multiLabel && !found.has(task)) found.set(task, timeline);
  }
  return found;
}

/** The time at which the model looked, whatever it found there. */
export function lookedAt({ steps, covered, segments, unknown = [], multiLabel }: Timeline): Span[] {
  // A table of spans does not say, and is taken to be of the whole operation.
  const unsaid = multiLabel && segments.length > 0 ? [{ from: 0, to: Infinity }] : [];
  return unite([...(covered ?? (steps.length > 0 ? spansOf(steps) : unsaid)), ...spansOf(segments), ...unknown]);
}

/** What a model says of the time that is still open, under the study's names, and without its steps. */
export function unchecked(
  timeline: Timeline,
  { vocabulary, task }: { vocabulary: Vocabulary; task: Task },
  { marks, disputes, lapsed = [] }: Agreed,
  hidden: readonly Span[] = [],
): Timeline & Required<Pick<Timeline, "covered" | "unknown">> {
  const closed = [...settledIn(marks, task), ...disputes, ...lapsed, ...hidden];
  const names = new Map(timeline.classes.map((label) => [label, vocabulary.label(task, label)]));
  const open = within(timeline.segments, outside(closed)).filter(({ source }) => source === "predicted");
  const segments = [...names].flatMap(([given, label]) => {
    if (label === undefined) return [];
    const own = open.filter((segment) => segment.label === given).map((segment): Segment => ({ ...segment, label }));
    return task.multiLabel ? within(own, outside(marks.filter((mark) => mark.label === label))) : own;
  });
  const removed = task.multiLabel ? [] : spansOf(open.filter(({ label }) => names.get(label) === undefined));
  const scores = Object.entries(timeline.validation?.classes ?? {}).map(([own, all]) => [names.get(own) ?? own, all]);
  return {
    ...timeline,
    task: task.name,
    classes: [...names.values()].filter((label) => label !== undefined),
    segments: segments.sort((a, b) => a.span.from - b.span.from),
    steps: [],
    watched: undefined,
    covered: without(lookedAt(timeline), closed),
    unknown: without([...(timeline.unknown ?? []), ...removed], closed),
    validation: timeline.validation && { ...timeline.validation, classes: Object.fromEntries(scores) as never },
  };
}
