import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, checked, formatOrigin, getOrInsert, some } from "@surgkit/base/internal";
import { z } from "zod";
import type { Codebook } from "../records/codebook.js";
import { footageKey, isSameFootage } from "../records/footage.js";
import {
  recordSchema,
  type Agreement,
  type DataRecord,
  type Dataset,
  type Footage,
  type Licence,
  type RecordsOptions,
} from "../records/record.js";
import type { LoadedRecord, Loader, LoaderContext } from "./loader.js";
import { describeSpellings, IdSpellings } from "./spellings.js";
import { Tally } from "./tally.js";

/** Compiled, because it is run on every one of millions of rows. */
const compiledSchema = z.compile(recordSchema);

const HOW_TO_CONFIRM =
  'To confirm one, set its "source" to "confirmed", fill in "truth" beside a column "predicted", or submit it in Label Studio.';

/** Holds a loader to the order that builders rely on, and notes whose pixels are absent. */
class OrderCheck {
  readonly seen = new Set<string>();
  readonly absent: string[] = [];
  #footage: Footage | undefined;
  readonly #lastFrames = new Map<string, number>();

  check({ footage, frame, labels, origin }: DataRecord): void {
    if (!this.#footage || !isSameFootage(footage, this.#footage)) this.#begin(footage, origin);
    if (frame === undefined) return;
    for (const task in labels) {
      const last = this.#lastFrames.get(task) ?? -1;
      if (frame <= last) {
        const problem = frame === last ? "is listed twice" : `comes after frame ${last}`;
        throw badData(origin, `The ${task} of frame ${frame} ${problem}.`, "List each frame once, in rising order.");
      }
      this.#lastFrames.set(task, frame);
    }
  }

  #begin(footage: Footage, origin: DataRecord["origin"]): void {
    const { path } = footage;
    if (!isAbsolute(path)) throw badData(origin, `The footage ${path} is a relative path.`, "Make it absolute.");
    if (this.seen.has(footageKey(footage))) {
      throw badData(origin, `The labels of ${path} resume after other footage.`, "List them together.");
    }
    this.seen.add(footageKey(footage));
    this.#footage = footage;
    this.#lastFrames.clear();
    if (!existsSync(path)) this.absent.push(path);
  }
}

/** Runs a loader, and checks each record that it gives. */
export class LoadedDataset implements Dataset {
  readonly name: string;
  readonly licence: Licence;
  codebook?: Codebook;
  agreement?: Record<string, Agreement>;
  readonly #classes = new Map<string, Set<string>>();
  readonly #multiLabel = new Map<string, boolean>();
  readonly #warnings = new Set<string>();

  constructor(
    private readonly loader: Loader,
    readonly path: string,
    private readonly defaults: TaskOptions,
  ) {
    ({ name: this.name, licence: this.licence } = loader);
  }

  get classes(): Record<string, string[]> {
    return Object.fromEntries([...this.#classes].map(([task, classes]) => [task, [...classes]]));
  }

  get multiLabel(): Record<string, boolean> {
    return Object.fromEntries(this.#multiLabel);
  }

  get warnings(): string[] {
    return [...this.#warnings];
  }

  async *records(task: RecordsOptions = {}): AsyncGenerator<DataRecord, void> {
    const { signal = this.defaults.signal, onProgress = this.defaults.onProgress, onCase } = task;
    signal?.throwIfAborted();
    let cases = 0;
    const context: LoaderContext = {
      signal,
      splitting: task.splitting,
      aside: task.aside,
      importing: task.importing,
      onCase:
        onCase &&
        ((subject) => {
          cases++;
          onCase(subject);
        }),
      warn: (text) => this.#warnings.add(text),
      declare: (name, classes, multiLabel) => {
        this.#declare(name, classes);
        if (multiLabel !== undefined) this.#multiLabel.set(name, multiLabel);
      },
      noteAgreement: (name, agreement) => (this.agreement = { ...this.agreement, [name]: agreement }),
      useCodebook: (codebook) => (this.codebook = codebook),
    };
    const [order, operations] = [new OrderCheck(), new Set<string>()];
    const [patients, surgeons] = [new IdSpellings(), new IdSpellings()];
    const predictions = new Tally();
    let done = 0;
    for await (const loaded of this.loader.read(this.path, context)) {
      signal?.throwIfAborted();
      const record = this.#complete(loaded);
      if (record.predicted && task.aside) task.aside.predicted(record);
      else if (record.predicted) predictions.add(formatOrigin(record.origin));
      if (record.predicted && !task.predicted) continue;
      order.check(record);
      operations.add(record.operation);
      record.patient &&= patients.spell(record.patient);
      record.surgeon &&= surgeons.spell(record.surgeon);
      for (const name in record.labels) this.#declare(name, record.labels[name]!);
      if (++done % 2 ** 14 === 0) onProgress?.({ stage: `Reading ${this.name}`, done });
      yield record;
    }
    if (done === 0 && predictions.count > 0) {
      const problem = "It holds only predictions, which are not labels until a person has confirmed them.";
      throw badData({ file: this.path }, problem, HOW_TO_CONFIRM);
    }
    if (predictions.count > 0) {
      const problem = `${predictions.count} of the spans are predictions that nobody has confirmed, as in ${predictions.first}.`;
      context.warn(`${problem} Nothing is built, trained or scored on them. ${HOW_TO_CONFIRM}`);
    }
    if (done + cases === 0 && !task.aside) {
      throw badData(
        { file: this.path },
        `It holds no labels of ${this.name}.`,
        "Check the path and the dataset's name.",
      );
    }
    const people = [...patients.warnings("patient"), ...surgeons.warnings("surgeon")];
    for (const text of [...people, ...describeSpellings(operations, this.classes)]) context.warn(text);
    const { absent, seen } = order;
    if (absent.length === 0 || (task.pixels === false && absent.length === seen.size)) return;
    const missing = `${some(absent, 3)} ${absent.length === 1 ? "is" : "are"} missing`;
    context.warn(`Only labels were found for ${absent.length} of ${seen.size} recordings or images: ${missing}.`);
  }

  #complete(loaded: LoadedRecord): DataRecord {
    const record = Object.assign({ dataset: this.name, licence: this.licence.name }, loaded);
    if (!z.validate(compiledSchema, record)) {
      checked(recordSchema, record, recordSchema.shape.origin.safeParse(loaded.origin).data ?? { file: this.path });
    }
    const { frame, footage } = record;
    if (frame !== undefined && footage.fps) record.time ??= frame / footage.fps;
    return record;
  }

  #declare(task: string, names: readonly string[]): void {
    const classes = getOrInsert(this.#classes, task, () => new Set());
    for (const name of names) classes.add(name);
  }
}
