// The one file of every edit to tasks and labels: a line each, and only ever added to.
import { closeSync, existsSync, fdatasyncSync, fstatSync, fsyncSync, ftruncateSync } from "node:fs";
import { openSync, readSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FileFormat, fileError, tryParseJson } from "@surgkit/base/internal";
import { z } from "zod";
import type { Config } from "../options.js";
import { importedSchema, markSchema, taskSchema } from "./schemas.js";

const name = z.string();

/** An edit is stored by its effect, so that it reads the same whatever later becomes of the rules for merging. */
const stepSchema = z.discriminatedUnion("do", [
  z.object({ do: z.literal("define"), ...taskSchema.shape, name, classes: z.array(name) }),
  z.object({ do: z.literal("rename task"), task: name, to: name }),
  z.object({ do: z.literal("remove task"), task: name }),
  z.object({ do: z.literal("rename class"), task: name, label: name, to: name }),
  z.object({ do: z.literal("remove class"), task: name, label: name }),
  z.object({
    do: z.literal("mark"),
    footage: z.string(),
    recording: z.string(),
    bytes: z.number(),
    task: name,
    person: name,
    remove: z.array(markSchema),
    add: z.array(markSchema),
  }),
]);
const entrySchema = z.object({
  id: z.string(),
  author: name,
  time: z.string(),
  steps: z.array(stepSchema),
  report: importedSchema.optional(),
});
export type Step = z.infer<typeof stepSchema>;
export type Entry = z.infer<typeof entrySchema>;

const VERSION = 1;
const FORMAT = new FileFormat<Entry>({ name: "surgkit-label-edit", version: VERSION, schema: z.compile(entrySchema) });
const NEWLINE = 10;

export const journalOf = ({ state }: Pick<Config, "state">): string => join(state, "label-edits.jsonl");

function withOpen<T>(path: string, flags: string, work: (descriptor: number) => T): T {
  const descriptor = openSync(path, flags, 0o600);
  try {
    return work(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function bytesOf(descriptor: number, from: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, from));
}

/** Follows the file, to which other processes add too. */
export class Journal {
  /** The numbers of the lines that cannot be read. */
  damaged: number[] = [];
  #end = 0;
  #lines = 0;
  /** Only if this is still there, just before `#end`, is the file the one that was read so far. */
  #last: Buffer = Buffer.alloc(0);

  constructor(readonly file: string) {}

  /** The entries since the last call or, with `isAnew`, all of them. A line without its end is not one yet. */
  read(): { entries: Entry[]; isAnew: boolean } {
    const { bytes, isAnew } = this.#unread();
    const entries: Entry[] = [];
    const damaged = isAnew ? [] : [...this.damaged];
    let line = isAnew ? 0 : this.#lines;
    let last = isAnew ? Buffer.alloc(0) : this.#last;
    let from = 0;
    for (let to; (to = bytes.indexOf(NEWLINE, from) + 1) > 0; from = to) {
      last = bytes.subarray(from, to);
      const entry = this.#parse(last.toString(), ++line);
      if (entry) entries.push(entry);
      else damaged.push(line);
    }
    this.#end = (isAnew ? 0 : this.#end) + from;
    this.#lines = line;
    this.#last = Buffer.from(last.subarray(-256));
    this.damaged = damaged;
    return { entries, isAnew };
  }

  /** On disk when it returns, and otherwise not there at all. The caller holds the lock, and has just called `read`. */
  append(entry: Entry): void {
    const line = JSON.stringify(FORMAT.stamp(entry));
    // What could not be read back would keep every other edit from being read.
    FORMAT.parse(JSON.parse(line), { file: this.file });
    try {
      withOpen(this.file, "a", (descriptor) => {
        // A process that was killed may have left half a line.
        ftruncateSync(descriptor, this.#end);
        try {
          writeFileSync(descriptor, `${line}\n`);
          fdatasyncSync(descriptor);
        } catch (error) {
          ftruncateSync(descriptor, this.#end);
          throw error;
        }
      });
    } catch (error) {
      throw fileError(error, "write", this.file);
    }
    try {
      if (this.#end === 0) withOpen(dirname(this.file), "r", fsyncSync);
    } catch {
      // Some network drives cannot sync a folder.
    }
  }

  /** Undefined for a damaged line. One that a later release wrote is refused. */
  #parse(text: string, line: number): Entry | undefined {
    const value = tryParseJson(text) as { version?: number } | null | undefined;
    try {
      return FORMAT.parse(value, { file: this.file, line });
    } catch (error) {
      if (Number(value?.version) > VERSION) throw error;
      return undefined;
    }
  }

  #unread(): { bytes: Buffer; isAnew: boolean } {
    if (!existsSync(this.file)) return { bytes: Buffer.alloc(0), isAnew: this.#end > 0 };
    try {
      return withOpen(this.file, "r", (descriptor) => {
        const isAnew = !bytesOf(descriptor, this.#end - this.#last.length, this.#last.length).equals(this.#last);
        const from = isAnew ? 0 : this.#end;
        return { bytes: bytesOf(descriptor, from, Math.max(0, fstatSync(descriptor).size - from)), isAnew };
      });
    } catch (error) {
      throw fileError(error, "read", this.file);
    }
  }
}
