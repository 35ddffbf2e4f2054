import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { invalidArgument, messageOf } from "@surgkit/base/internal";
import type { Answerer, AnswerFunction } from "./answerer.js";

/** Runs a JavaScript module whose default export is an `AnswerFunction` or an `Answerer`. `frames` replaces its own. */
export async function moduleAnswerer(file: string, { frames }: { frames?: number } = {}): Promise<Answerer> {
  if (!existsSync(file)) throw invalidArgument(`Cannot read ${file}: there is no such file. Check the path.`);
  const { default: exported } = (await import(pathToFileURL(resolve(file)).href).catch((error: unknown) => {
    throw invalidArgument(`${file} failed to load: ${messageOf(error)}`);
  })) as { default?: AnswerFunction | Partial<Answerer> };
  const own = typeof exported === "function" ? { answer: exported } : exported;
  if (typeof own?.answer !== "function") {
    throw invalidArgument(`${file} must export by default a function that takes {question, video} and returns text.`);
  }
  // The module's own text decides its answers as much as any weights do.
  const weightFiles = [file, ...(own.weightFiles ?? [])];
  return { name: basename(file), ...own, answer: own.answer.bind(own), frames: frames ?? own.frames, weightFiles };
}
