import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, checked, getOrInsert } from "@surgkit/base/internal";
import { z } from "zod";
import type { Codebook } from "../records/codebook.js";
import { footageKey, isSameFootage } from "../records/footage.js";
import { recordSchema, type DataRecord, type Dataset, type Footage, type Licence } from "../records/record.js";
import type { LoadedRecord, Loader, LoaderContext } from "./loader.js";
import { describeSpellings, IdSpellings } from "./spellings.js";
import { Tally } from "./tally.js";

/** Compiled, because it is run on every one of millions of rows. */
const compiledSchema = z.compile(recordSchema);

/** Holds a loader to the order that builders rely on, and notes whose pixels are absent. */
class OrderCheck {
  readonly seen = new Set<string>();
  readonly absent = new Tally();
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
    if (!existsSync(path)) this.absent.add(path);
  }
}

/** Runs a loader, and checks each record that it gives. */
export class LoadedDataset implements Dataset {
  readonly name: string;
  readonly licence: Licence;
  codebook?: Codebook;
  readonly #classes = new Map<string, Set<string>>();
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

  get warnings(): string[] {
    return [...this.#warnings];
  }

  async *records(task: TaskOptions = {}): AsyncGenerator<DataRecord, void> {
    const { signal = this.defaults.signal, onProgress = this.defaults.onProgress } = task;
    signal?.throwIfAborted();
    const context: LoaderContext = {
      signal,
      warn: (text) => this.#warnings.add(text),
      declare: (name, classes) => this.#declare(name, classes),
      useCodebook: (codebook) => (this.codebook = codebook),
    };
    const [order, operations] = [new OrderCheck(), new Set<string>()];
    const [patients, surgeons] = [new IdSpellings(), new IdSpellings()];
    let done = 0;
    for await (const loaded of this.loader.read(this.path, context)) {
      signal?.throwIfAborted();
      const record = this.#complete(loaded);
      order.check(record);
      operations.add(record.operation);
      record.patient &&= patients.spell(record.patient);
      record.surgeon &&= surgeons.spell(record.surgeon);
      for (const name in record.labels) this.#declare(name, record.labels[name]!);
      if (++done % 2 ** 14 === 0) onProgress?.({ stage: `Reading ${this.name}`, done });
      yield record;
    }
    if (done === 0) {
      throw badData(
        { file: this.path },
        `It holds no labels of ${this.name}.`,
        "Check the path and the dataset's name.",
      );
    }
    const people = [...patients.warnings("patient"), ...surgeons.warnings("surgeon")];
    for (const text of [...people, ...describeSpellings(operations, this.classes)]) context.warn(text);
    const { count, first } = order.absent;
    if (count > 0)
      context.warn(
        `Only labels were found for ${count} of ${order.seen.size} recordings or images: ${first} is missing.`,
      );
  }

  #complete(loaded: LoadedRecord): DataRecord {
    const record = { dataset: this.name, licence: this.licence.name, ...loaded };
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
