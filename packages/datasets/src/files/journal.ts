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
import type { TaskOptions } from "@surgkit/base";
import { fileError, withLock } from "@surgkit/base/internal";
import type { ZodType } from "zod";
import { checked, checkStamp, type Stamp } from "./bad-data.js";
import { readJsonLines } from "./json.js";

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
  { stamp, schema, ...task }: { stamp: Stamp; schema: ZodType<T> } & TaskOptions,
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
      for await (const { value, origin } of readJsonLines(file)) {
        checkStamp(value, stamp, origin);
        entries.push(checked(schema, value, origin));
      }
      const appendAll = (added: readonly T[]): void =>
        writing(() => {
          dropUnfinishedLine(descriptor);
          for (const entry of added) writeFileSync(descriptor, `${JSON.stringify({ ...stamp, ...entry })}\n`);
          fdatasyncSync(descriptor);
        });
      return await work({ entries, appendAll, append: (entry) => appendAll([entry]) });
    } finally {
      closeSync(descriptor);
    }
  });
}
