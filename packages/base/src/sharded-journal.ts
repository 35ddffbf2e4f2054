// A long job that several processes share. Each first does its share into a journal of its own. They then take turns
// at the whole job, which finds that work done, and does whatever a process that died has left.
import { existsSync } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { distinct } from "./collections.js";
import { checkInteger } from "./errors.js";
import type { FileFormat } from "./file-format.js";
import { withJournal, type Journal } from "./journal.js";
import type { Shard } from "./launcher.js";
import type { TaskOptions } from "./task.js";

/** Each shard's journal is held open at the end. */
const MOST_SHARDS = 512;

type Options<T> = { format: FileFormat<T>; shard?: Shard } & TaskOptions;

/** Without its lock, so it may be gone, or a line half written. Whatever is wrong with it is reported when it is opened. */
export async function peekJournal<T>(file: string, format: FileFormat<T>): Promise<T[]> {
  const text = await readFile(file, "utf8").catch(() => "");
  return text.split("\n").flatMap((line) => {
    try {
      return [format.parse(JSON.parse(line), { file })];
    } catch {
      return [];
    }
  });
}

/** A journal, and then any that shards have left beside it. */
export async function journalFiles(file: string): Promise<string[]> {
  const names = existsSync(dirname(file)) ? await readdir(dirname(file)) : [];
  const shards = names.filter((name) => name.replace(/\.shard-\d+$/, "/") === `${basename(file)}/`);
  return [file, ...shards.map((name) => file + name.slice(basename(file).length))];
}

export async function withShardedJournal<T extends object, R>(
  file: string,
  options: Options<T>,
  work: { share: (journal: Journal<T>, shard: Shard) => Promise<unknown>; whole: (journal: Journal<T>) => Promise<R> },
): Promise<R> {
  const { shard } = options;
  const fileOf = (index: number): string => `${file}.shard-${index}`;
  if (shard) {
    checkInteger("The number of shards", shard.count, 1, MOST_SHARDS);
    checkInteger("A shard's index", shard.index, 0, shard.count - 1);
    await withJournal(fileOf(shard.index), options, async (own) => {
      // An earlier run with another number of shards left this share's work in other journals.
      const others = (await journalFiles(file)).filter((other) => other !== fileOf(shard.index));
      const entries: T[][] = [];
      for (const other of others) entries.push(await peekJournal(other, options.format));
      return work.share({ ...own, entries: [...entries.flat(), ...own.entries] }, shard);
    });
  }
  return withJournal(file, options, async (main) => {
    const [, ...found] = await journalFiles(file);
    const expected = Array.from({ length: shard?.count ?? 0 }, (_, index) => fileOf(index));
    const others = distinct([...expected, ...found]);
    // Their locks are kept to the end, so that a shard that starts late waits instead of doing the same work.
    const absorb = async (entries: readonly T[], [next, ...rest]: string[]): Promise<R> => {
      if (next === undefined) return work.whole({ ...main, entries });
      return withJournal(next, options, async (other) => {
        main.appendAll(other.entries);
        await rm(next);
        return absorb([...entries, ...other.entries], rest);
      });
    };
    return absorb(main.entries, others);
  });
}
