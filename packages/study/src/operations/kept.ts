// Keeps a study's labels between questions, for as long as nothing that they were read from has changed.
import { readdirSync, statSync, type Stats } from "node:fs";
import { join } from "node:path";
import { homePath, isPastClockTick } from "@surgkit/base/internal";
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

/** Undefined while a file is so new that a coarse clock would give its next save the same time. */
function stampOf(paths: readonly string[]): string | undefined {
  const files = paths.flatMap(withContents).map(statusOf);
  if (files.some((own) => own && Number.isInteger(own.mtimeMs) && !isPastClockTick(own.mtimeMs))) return undefined;
  // Saving or lifting an exclusion changes this folder, and with it which predictions may be used.
  return [...files, statusOf(homePath("footage"))].map((own) => own && [own.ino, own.size, own.ctimeMs]).join();
}

export class Kept<Value> {
  #last: { paths: readonly string[]; stamp: string; value: Value } | undefined;

  /** `open` says which files and folders will be read, and how. With no paths, nothing is kept. */
  async get(open: () => Promise<{ paths?: readonly string[]; read: () => Promise<Value> }>): Promise<Value> {
    if (this.#last && this.#last.stamp === stampOf(this.#last.paths)) return this.#last.value;
    const { paths, read } = await open();
    const stamp = paths && stampOf(paths);
    const value = await read();
    this.#last = paths && stamp !== undefined ? { paths, stamp, value } : undefined;
    return value;
  }
}
