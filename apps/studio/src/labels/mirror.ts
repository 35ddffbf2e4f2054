// Keeps what people agree on as a folder of timelines, which the command line reads as it would any other.
import { readFile, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { digestJson, inParallel, namesIn, Queue, withLock, writePrivately } from "@surgkit/base/internal";
import type { NamedRecording } from "@surgkit/study";
import { fileNameOf, STAMP } from "@surgkit/timeline/format";
import { digest } from "../digest.js";
import type { Config } from "../options.js";
import { placeOf } from "../study/places.js";
import { ledgerOf, type MarkedFootage } from "./ledger.js";
import { findMarked, labelsOfOperation } from "./overview.js";
import { timelineOf } from "./timelines.js";
import { Vocabulary } from "./vocabulary.js";

/** Only a file that says this is replaced or removed, since a state folder that the user named may hold their own. */
const NOTE = "The studio keeps this file, and writes over any change. Export labels to edit them elsewhere.";

export class Mirror {
  readonly #folder: string;
  readonly #queue = new Queue();
  /** By each file's name, what it was last written from. */
  readonly #written = new Map<string, string>();

  constructor(private readonly config: Config) {
    this.#folder = placeOf(config, "labels");
  }

  /** Writes only what has changed. The journal has all that this does, so a failure is put right by the next call. */
  update(recordings: readonly NamedRecording[]): Promise<void> {
    const write = async (): Promise<void> => {
      if (ledgerOf(this.config).footage.size === 0) return;
      await withLock(this.#folder, {}, () => this.#update(recordings));
    };
    return this.#queue.run(undefined, write).catch(() => undefined);
  }

  async #update(recordings: readonly NamedRecording[]): Promise<void> {
    const marked = await findMarked(this.config, recordings);
    const vocabulary = new Vocabulary(ledgerOf(this.config), [], []);
    const tasks = digestJson(vocabulary.tasks);
    const present = new Set(await namesIn(this.#folder));
    const taken = new Set<string>();
    const jobs = new Map<string, () => Promise<void>>();
    for (const name of present) if (/\.json$/.test(name)) jobs.set(name, () => this.#write(name));
    for (const recording of recordings) {
      const footage = marked.get(recording.path);
      if (!footage) continue;
      const plain = fileNameOf(recording.name, "json");
      const name = taken.has(plain.toLowerCase()) ? `${digest(recording.name)}-${plain}` : plain;
      taken.add(name.toLowerCase());
      const from = `${tasks} ${recording.path} ${footage.edits.at(-1)!}`;
      const text = (): string | undefined => this.#textOf(recording, footage, vocabulary);
      if (present.has(name) && this.#written.get(name) === from) jobs.delete(name);
      else jobs.set(name, () => this.#write(name, text()).then(() => void this.#written.set(name, from)));
    }
    await inParallel(jobs.values(), { jobs: 8 }, (job) => job());
  }

  #textOf(recording: NamedRecording, marked: MarkedFootage, vocabulary: Vocabulary): string | undefined {
    // By this path a reader finds the recording, and so its exclusions.
    const names = { operation: recording.name, recording: relative(this.#folder, recording.path) };
    const agreed = [...labelsOfOperation(recording, vocabulary, { marked }).tasks];
    const tasks = agreed.flatMap(([task, { marks }]) => (marks.length > 0 ? timelineOf(names, task, marks) : []));
    return tasks.length > 0
      ? `${JSON.stringify({ ...STAMP, note: NOTE, operation: recording.name, tasks })}\n`
      : undefined;
  }

  async #write(name: string, text?: string): Promise<void> {
    const file = join(this.#folder, name);
    const before = await readFile(file, "utf8").catch(() => undefined);
    if (before === text || before?.includes(NOTE) === false) return;
    await (text === undefined ? rm(file, { force: true }) : writePrivately(file, text));
  }
}
