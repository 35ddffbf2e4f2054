import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { fileError, getOrInsert, invalidArgument } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import type { Engine } from "@surgkit/core";
import { openLabels, readCodebook, refuseWithdrawnClips, type Dataset, type LabelSet } from "@surgkit/datasets";
import { readSources } from "@surgkit/datasets/internal";
import type { Encoder, StoreOptions } from "@surgkit/features";
import { checkModelFolder, type EncoderRecord, type TimelineModel } from "@surgkit/timeline";
import type { OpenOptions, Recording } from "@surgkit/video";
import type { StudyAnswer } from "./ask/answer.js";
import { answerQuestion, checkAsking } from "./ask/ask.js";
import type { Reader } from "./ask/look/reader.js";
import type { LoadReader, StudyAskOptions } from "./ask/options.js";
import { findSubject, type Knowledge, type Subject, type SubjectOptions } from "./ask/subject.js";
import { Predictor } from "./ask/unlabelled.js";
import type { Archive } from "./archive.js";
import { deidentify } from "./deidentify/deidentify.js";
import type { DeidentifyOptions, DeidentifyResult } from "./deidentify/result.js";
import { compareOperations, type CohortOptions } from "./cohort/cohort.js";
import type { Cohort } from "./cohort/types.js";
import { findMoments, type FindOptions } from "./find/find.js";
import type { FindResult } from "./find/moment.js";
import { findRecordings, type NamedRecording } from "./indexing/find-recordings.js";
import { indexRecordings, type IndexRecordingsOptions, type IndexResult } from "./indexing/index-recordings.js";
import type { KnownOperations } from "./operations/known.js";
import { Kept, pathsOf } from "./operations/kept.js";
import { mergeOperations, withFootage } from "./operations/read-operations.js";
import { screenerOf } from "./privacy/screen.js";
import { trainDetector, type TrainDetectorOptions, type TrainedDetector } from "./privacy/train-detector.js";
import { loadDetector } from "./privacy/trained-detector.js";
import { summarize } from "./summary/summary.js";
import type { Summary } from "./summary/types.js";
import type { WrittenFolder } from "./timelines/output.js";
import { predictFolder } from "./timelines/predict.js";
import { learnTimelines, planLearning, type LearnOptions } from "./timelines/train.js";

export interface StudyOptions extends TaskOptions {
  /** Each is a dataset, or what `--labels` takes: `NAME=PATH`, a file of labels, or a folder of timelines. */
  labels?: string | Dataset | readonly (string | Dataset)[];
  /** Any model's predictions in a file or folder that does not say that they are, such as a table of spans. Nothing trains on them. */
  predictions?: string | readonly string[];
  /** For training and predicting. A function is called when one is first needed. */
  engine?: Engine | (() => Promise<Engine>);
  /** For whatever looks at pictures. A function is called when one is first needed, and the study disposes of what it gives. */
  encoder?: Encoder | ((task: TaskOptions) => Promise<Encoder & Disposable>);
  /** How whoever gets a model of this study can load the same encoder. `out` is the model's folder, if it is saved. */
  describeEncoder?: (out?: string) => Promise<Omit<EncoderRecord, "id">>;
  /** Looks at the footage, for a question that cannot be computed. The study disposes of what a function gives. */
  reader?: Reader | LoadReader | false;
  /** A chat model that helps to read a question. It is sent the question and the names of the classes, and nothing else. */
  chat?: Chat;
  /** A codebook's file, whose titles and synonyms a question may use. The labels' own codebooks always count. */
  codebook?: string;
  /** A file that `trainDetector` wrote, to tell footage from outside the body. The default detector needs no training. */
  detector?: string;
  /** Seconds between steps. The default is 1. */
  every?: number;
  /** Frames a second of a folder's numbering. The default is its manifest's, or 1. */
  fps?: number;
  /** Where the tracks go. The default is Surgkit's own store. */
  cache?: StoreOptions;
  /** Told what of the labels is left out of training, or doubtful. Without it, that is a process warning. */
  onWarning?: (text: string) => void;
}

export interface StudyTrainOptions extends Pick<LearnOptions, "split" | "test" | "causal" | "seed">, TaskOptions {
  /** What to learn. The default is every task of the labels. */
  task?: string | readonly string[];
  /** A folder to save the model in. A model that is there is replaced. */
  out?: string;
}

const listOf = <T>(given: T | readonly T[] | undefined): readonly T[] => [given ?? []].flat() as T[];

const LIKE_A_PATH = /[\\/]|\.[a-z]\w{1,3}$/i;
const takenAsName = (path: string): string =>
  `There is no file at ${path}, so it was taken as an operation's name. Check the path, since exclusions apply only where the recording is found.`;

/** A folder of operations with their labels. Each call looks at the files as they are then. */
export class Study implements AsyncDisposable {
  readonly #paths: readonly string[];
  readonly #named: readonly NamedRecording[] | undefined;
  readonly #options: StudyOptions;
  readonly #archive: Archive;
  #loading: Promise<Encoder & Disposable> | undefined;
  readonly #known = new Kept<Knowledge>();
  readonly #readers = new Map<LoadReader, ReturnType<LoadReader>>();
  #predictor: Predictor | undefined;
  #isClosed = false;

  /** @internal */
  constructor(paths: readonly string[], options: StudyOptions, named?: readonly NamedRecording[]) {
    const { every, fps, cache } = options;
    [this.#paths, this.#options, this.#named] = [paths, options, named];
    this.#archive = {
      recordings: (task) => this.recordings(task),
      operations: async (task) =>
        listOf(options.labels).length + listOf(options.predictions).length > 0 ? this.operations(task) : undefined,
      encoder: (task) => this.#encoder(task),
      screener: async (task) =>
        screenerOf(await loadDetector(await this.#encoder(task), options.detector, task), cache),
      ...{ every, fps, cache },
    };
  }

  /** Its videos, manifests and folders of frames. None is opened. */
  recordings(task: TaskOptions = {}): Promise<NamedRecording[]> {
    return this.#named ? Promise.resolve([...this.#named]) : findRecordings(this.#paths, task);
  }

  /** Opens the recording that `ask` and `summary` take for an operation. It is undefined where none may be shown. */
  async recording(
    operation: string,
    options: TaskOptions & Pick<OpenOptions, "fps" | "prefix"> = {},
  ): Promise<Recording | undefined> {
    return (await this.#find(await this.#knowledge(options), operation, options)).recording;
  }

  /** What its labels and timelines say of each operation. */
  async operations(task: TaskOptions = {}): Promise<KnownOperations> {
    const { labels } = this.#options;
    const predictions = listOf(this.#options.predictions);
    const datasets = predictions.length > 0 && listOf(labels).length === 0 ? [] : await this.#datasets(task);
    return this.#withFootage(await mergeOperations(datasets, { ...task, predictions }), task);
  }

  /** Compares its operations by their labels and timelines. It needs no video. `writeCohort` makes a report of the result. */
  async cohort(options: CohortOptions = {}): Promise<Cohort> {
    return compareOperations(await this.operations(options), options);
  }

  /** Drafts an account of one operation, given by its name or its recording's path. `writeSummary` makes a document of it. */
  async summary(operation: string, task: TaskOptions = {}): Promise<Summary> {
    const known = await this.#knowledge(task);
    return summarize(await this.#subject(known, operation, task), await this.#withFootage(known, task));
  }

  /** Makes each recording's track, and suggests what to hide of it. It resumes. */
  async index(options: TaskOptions & Pick<IndexRecordingsOptions, "shard"> = {}): Promise<IndexResult> {
    const { every, fps, cache, detector } = this.#options;
    // A folder without recordings is said before any weights are fetched.
    await this.recordings(options);
    return indexRecordings(await this.#encoder(options), this.#paths, { ...options, every, fps, cache, detector });
  }

  /** Writes a copy of each recording to pass on, with its labels, and a private contact sheet to check it by. It resumes. */
  deidentify(options: DeidentifyOptions): Promise<DeidentifyResult> {
    return deidentify(this.#archive, this.#paths, options);
  }

  /** Learns timelines from the labelled operations, indexing what it must. */
  async train({ task, out, ...options }: StudyTrainOptions = {}): Promise<TimelineModel> {
    const { every, fps, cache, describeEncoder, onWarning = process.emitWarning.bind(process) } = this.#options;
    if (out !== undefined) await checkModelFolder(out);
    const labels = await this.#truth(options);
    const tasks = task === undefined ? undefined : listOf(task);
    const learning = { ...options, recordings: this.#paths, tasks, every, fps, cache };
    const plan = await planLearning(labels, learning);
    for (const warning of [...labels.warnings, ...plan.warnings]) onWarning(warning);
    const compute = await this.#compute(options);
    const encoderRecord = await describeEncoder?.(out);
    const { model, warnings } = await learnTimelines(plan, { ...learning, ...compute, encoderRecord });
    for (const warning of warnings) onWarning(warning);
    if (out !== undefined) await model.save(out);
    this.#remember(model);
    return model;
  }

  /** Writes `OPERATION.json` into the folder `out` for each recording, indexing what it must. */
  async predict(model: TimelineModel, options: TaskOptions & { out: string }): Promise<WrittenFolder> {
    const { fps, cache } = this.#options;
    const compute = await this.#compute(options);
    const sources = { recordings: this.#paths, named: this.#named, fps, cache };
    const written = await predictFolder(model, { ...options, ...compute, ...sources });
    this.#remember(model);
    return written;
  }

  /** Learns to tell footage from outside the body from the labels, indexing what it must, and saves the detector. */
  async trainDetector(options: TrainDetectorOptions): Promise<TrainedDetector> {
    const { fps, cache } = this.#options;
    const labels = await this.#truth(options);
    const sources = { recordings: this.#paths, fps, cache };
    return trainDetector(labels, { ...options, ...sources, load: () => this.#compute(options) });
  }

  /** Finds moments that look like examples, indexing what it must, or that have a label. It can cut them into a reel. */
  find(options: FindOptions): Promise<FindResult> {
    return findMoments(this.#archive, options);
  }

  /**
   * Answers a question about one operation, given by its name or its recording's path. What labels or a timeline hold is
   * computed. For the rest a reader looks, and its words are an answer only where it has been validated.
   * After `train` or `predict`, that model predicts what an operation has no labels of.
   */
  async ask(operation: string, question: string, options: StudyAskOptions = {}): Promise<StudyAnswer> {
    checkAsking(question, options);
    const { reader: given = this.#options.reader } = options;
    const reader = typeof given === "function" ? this.#readerOf(given) : given && (() => Promise.resolve(given));
    const helpers = { chat: this.#options.chat, reader: reader || undefined };
    const subject = await this.#subject(await this.#knowledge(options), operation, options);
    return answerQuestion(subject, question, helpers, options);
  }

  /** Frees the encoder and the reader, if the study loaded them. */
  async close(): Promise<void> {
    this.#isClosed = true;
    (await this.#loading?.catch(() => undefined))?.[Symbol.dispose]();
    for (const loading of this.#readers.values()) (await loading.catch(() => undefined))?.[Symbol.dispose]?.();
    this.#readers.clear();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #remember(model: TimelineModel): void {
    const { fps, cache } = this.#options;
    this.#predictor = new Predictor(model, async (task) => ({ ...(await this.#compute(task)), fps, cache }));
  }

  #recordingsIfAny(task: TaskOptions): Promise<NamedRecording[]> {
    return this.#paths.length > 0 ? this.recordings(task) : Promise.resolve([]);
  }

  async #withFootage(known: KnownOperations, task: TaskOptions): Promise<KnownOperations> {
    return withFootage(known, { ...task, recordings: await this.#recordingsIfAny(task), fps: this.#options.fps });
  }

  #knowledge({ signal, onProgress }: TaskOptions): Promise<Knowledge> {
    return this.#known.get(async () => {
      const { labels, codebook } = this.#options;
      const predictions = listOf(this.#options.predictions);
      const datasets = listOf(labels).length > 0 ? await this.#datasets({ signal, onProgress }) : [];
      const files = [...(await Promise.all(datasets.map(pathsOf))).flat(), ...predictions, ...listOf(codebook)];
      const read = async (): Promise<Knowledge> => {
        const merged = await mergeOperations(datasets, { signal, onProgress, predictions });
        const books = [...datasets.map((own) => own.codebook), codebook && (await readCodebook(codebook))];
        return { ...merged, findings: books.flatMap((own) => (own ? own.findings : [])) };
      };
      // A program's own dataset may change without any file changing.
      return { paths: listOf(labels).every((own) => typeof own === "string") ? files : undefined, read };
    });
  }

  async #subject(known: Knowledge, nameOrPath: string, options: SubjectOptions): Promise<Subject> {
    const subject = await this.#find(known, nameOrPath, options);
    return this.#predictor?.complete(subject, { signal: options.signal, onProgress: options.onProgress }) ?? subject;
  }

  async #find(known: Knowledge, nameOrPath: string, options: SubjectOptions): Promise<Subject> {
    const recordings = (task: TaskOptions): Promise<NamedRecording[]> => this.#recordingsIfAny(task);
    const subject = await findSubject({ known, recordings }, nameOrPath, { fps: this.#options.fps, ...options });
    if (subject.recording) await refuseWithdrawnClips([subject.recording.path], { signal: options.signal });
    else if (LIKE_A_PATH.test(nameOrPath) && !existsSync(nameOrPath)) subject.notices.push(takenAsName(nameOrPath));
    return subject;
  }

  #readerOf(load: LoadReader): LoadReader {
    return (task, first) => {
      if (this.#isClosed) throw new SurgkitError("DISPOSED", "A study was used after it was closed. Open it again.");
      return getOrInsert(this.#readers, load, () =>
        load(task, first).catch((error: unknown) => {
          this.#readers.delete(load);
          throw error;
        }),
      );
    };
  }

  /** What people said, for training. A study's other sources may hold only predictions, or a row for each operation. */
  async #truth(task: TaskOptions): Promise<LabelSet> {
    const { signal, onProgress } = task;
    const sources = await readSources(await this.#datasets(task), { signal, onProgress, splitting: true });
    if (sources.operations.some(({ labels }) => Object.keys(labels).length > 0)) return sources;
    throw invalidArgument("Nothing trains on predictions, and these sources hold no other labels. Confirm some first.");
  }

  async #datasets(task: TaskOptions): Promise<Dataset[]> {
    const labels = listOf(this.#options.labels);
    if (labels.length === 0) throw invalidArgument('This needs labels. Give them, as in { labels: "phases.csv" }.');
    const named = labels.filter((own) => typeof own === "string");
    return [...(await openLabels(named, task)), ...labels.filter((own) => typeof own !== "string")];
  }

  async #compute(task: TaskOptions): Promise<{ engine: Engine; encoder: Encoder }> {
    const { engine } = this.#options;
    if (!engine) throw invalidArgument('This needs an engine. Give one to openStudy, or import that from "surgkit".');
    return { engine: typeof engine === "function" ? await engine() : engine, encoder: await this.#encoder(task) };
  }

  async #encoder({ signal, onProgress }: TaskOptions): Promise<Encoder> {
    const { encoder } = this.#options;
    if (this.#isClosed) throw new SurgkitError("DISPOSED", "A study was used after it was closed. Open it again.");
    if (!encoder) throw invalidArgument('This needs an encoder. Give one to openStudy, or import that from "surgkit".');
    if (typeof encoder !== "function") return encoder;
    return (this.#loading ??= encoder({ signal, onProgress }).catch((error: unknown) => {
      this.#loading = undefined;
      throw error;
    }));
  }
}

/**
 * Opens recordings, or folders of them, with their labels. Give `[]` where there are only labels. It checks that the recordings are there,
 * but opens no video and loads no weights. `named` are some of those that `findRecordings` gave, and keep their names.
 */
export async function openStudy(
  recordings: string | readonly string[] | { named: readonly NamedRecording[] },
  options: StudyOptions = {},
): Promise<Study> {
  const named = typeof recordings === "object" && "named" in recordings ? recordings.named : undefined;
  const paths = named?.map(({ path }) => path) ?? listOf(recordings as string | readonly string[]);
  for (const path of paths) {
    await stat(path).catch((error: unknown) => {
      throw fileError(error, "read", path);
    });
  }
  return new Study(paths, options, named);
}
