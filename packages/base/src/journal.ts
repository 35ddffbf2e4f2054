import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { fileError } from "./errors.js";
import type { FileFormat } from "./file-format.js";
import { withLock } from "./lock.js";
import type { TaskOptions } from "./task.js";

/** The finished pieces of a long job, a line each, so that it can resume. */
export interface Journal<T> {
  /** What earlier runs finished. */
  readonly entries: readonly T[];
  /** On disk when it returns. */
  append: (entry: T) => void;
  appendAll: (entries: readonly T[]) => void;
}

/** A process that was killed may have left half a line. */
function dropUnfinishedLine(descriptor: number): void {
  const page = Buffer.alloc(2 ** 16);
  for (let end = fstatSync(descriptor).size; end > 0; end -= page.length) {
    const start = Math.max(0, end - page.length);
    const newline = page.subarray(0, readSync(descriptor, page, 0, end - start, start)).lastIndexOf("\n");
    if (newline < 0 && start > 0) continue;
    ftruncateSync(descriptor, start + newline + 1);
    return;
  }
}

/** Runs `work` with the journal in `file`, while no other process has it. */
export function withJournal<T extends object, R>(
  file: string,
  { format, ...task }: { format: FileFormat<T> } & TaskOptions,
  work: (journal: Journal<T>) => Promise<R>,
): Promise<R> {
  const writing = <V>(action: () => V): V => {
    try {
      return action();
    } catch (error) {
      throw fileError(error, "write", file);
    }
  };
  return withLock(file, task, async () => {
    writing(() => mkdirSync(dirname(file), { recursive: true }));
    const descriptor = writing(() => openSync(file, "a+"));
    try {
      writing(() => dropUnfinishedLine(descriptor));
      const entries: T[] = [];
      for await (const { value } of format.readLines(file)) entries.push(value);
      const appendAll = (added: readonly T[]): void =>
        writing(() => {
          dropUnfinishedLine(descriptor);
          for (const entry of added) writeFileSync(descriptor, `${JSON.stringify(format.stamp(entry))}\n`);
          fdatasyncSync(descriptor);
        });
      return await work({ entries, appendAll, append: (entry) => appendAll([entry]) });
    } finally {
      closeSync(descriptor);
    }
  });
}
