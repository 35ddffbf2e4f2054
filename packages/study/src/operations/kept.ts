// Keeps a study's labels between questions, for as long as nothing that they were read from has changed.
import { readdirSync, statSync, type Stats } from "node:fs";
import { join } from "node:path";
import { homePath, isPastClockTick, Queue } from "@surgkit/base/internal";
import type { Dataset } from "@surgkit/datasets";
import { readMapping } from "@surgkit/datasets/internal";

const PICTURE = /\.(png|jpe?g|bmp|tiff?|webp)$/i;

const statusOf = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

function withContents(path: string): string[] {
  if (!statusOf(path)?.isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" });
  return [path, ...names.filter((name) => !PICTURE.test(name)).map((name) => join(path, name))];
}

/** A mapping's table and codebook may lie anywhere. */
export async function pathsOf({ name, path }: Dataset): Promise<string[]> {
  if (name !== "table") return [path];
  const { table, codebook, phasesFrom } = await readMapping(path);
  return [path, table, codebook, phasesFrom].filter((own) => own !== undefined);
}

const stampOfAll = (files: readonly (Stats | undefined)[]): string =>
  files.map((own) => own && [own.ino, own.size, own.ctimeMs]).join();

/** Undefined while a file is so new that a coarse clock would give its next save the same time. */
function stampOf(paths: readonly string[]): string | undefined {
  const files = paths.flatMap(withContents).map(statusOf);
  if (files.some((own) => own && Number.isInteger(own.mtimeMs) && !isPastClockTick(own.mtimeMs))) return undefined;
  return stampOfAll(files);
}

/** Saving or lifting an exclusion changes this folder, and with it which predictions may be used. */
const stampOfExclusions = (): string => stampOfAll([statusOf(homePath("footage"))]);

interface Reading<Value> {
  /** The files and folders that will be read. With none, nothing is kept. */
  paths?: readonly string[];
  read: () => Promise<Value>;
  /** Whether no exclusion could change what was read. */
  outlastsExclusions?: (value: Value) => boolean;
}

export class Kept<Value> {
  /** Those who ask during a reading wait for it, and then mostly need none. */
  readonly #turns = new Queue();
  #last: { paths: readonly string[]; stamp: string; exclusions?: string; value: Value } | undefined;

  get(open: () => Promise<Reading<Value>>, signal?: AbortSignal): Promise<Value> {
    return this.#turns.run(signal, async () => {
      const [last, exclusions] = [this.#last, stampOfExclusions()];
      if (last && (last.exclusions ?? exclusions) === exclusions && last.stamp === stampOf(last.paths))
        return last.value;
      const { paths, read, outlastsExclusions } = await open();
      const stamp = paths && stampOf(paths);
      const value = await read();
      const basis = outlastsExclusions?.(value) ? {} : { exclusions };
      this.#last = paths && stamp !== undefined ? { paths, stamp, ...basis, value } : undefined;
      return value;
    });
  }
}
