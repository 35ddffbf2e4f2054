import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { badData, type Origin } from "./bad-data.js";
import { fileError, messageOf, type ErrorCode } from "./errors.js";
import { writeAtomically } from "./files.js";
import { formatBytes } from "./text.js";

const MAX_DOCUMENT_BYTES = 500e6;
const MAX_LINE_LENGTH = 16e6;

export function explainReading(error: unknown, file: string, code?: ErrorCode): unknown {
  if ((error as NodeJS.ErrnoException).code !== "ERR_ENCODING_INVALID_ENCODED_DATA")
    return fileError(error, "read", file);
  return badData({ file, code }, "It is not UTF-8 text.", "Save it as UTF-8.", error);
}

export function parseJson(text: string, origin: Origin): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw badData(
      origin,
      `This is not valid JSON (${messageOf(cause).replace(/[\s\p{Cc}]+/gu, " ")}).`,
      "Correct it, or copy the file again.",
      cause,
    );
  }
}

/** Undefined, which no JSON means, for text that is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export async function readJson(file: string, code?: ErrorCode): Promise<unknown> {
  try {
    const { size } = await stat(file);
    if (size > MAX_DOCUMENT_BYTES) {
      const problem = `It is ${formatBytes(size)}, and a JSON document may be ${formatBytes(MAX_DOCUMENT_BYTES)}.`;
      throw badData({ file, code }, problem, "Divide it into several files.");
    }
    return parseJson(new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file)), { file, code });
  } catch (error) {
    throw explainReading(error, file, code);
  }
}

export const writeJson = (file: string, value: unknown): Promise<void> =>
  writeAtomically(file, `${JSON.stringify(value, undefined, 2)}\n`);

/** The lines of a text file that are not blank, trimmed, with their numbers. */
export async function* readLines(file: string): AsyncGenerator<{ text: string; line: number }, void> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let [rest, line] = ["", 0];
  try {
    for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 20 })) {
      // A carriage return that ends a chunk waits for its line feed.
      const lines = (rest + decoder.decode(chunk as Buffer, { stream: true })).split(/\r?\n|\r(?!$)/);
      rest = lines.pop()!;
      for (const whole of lines) {
        const text = whole.trim();
        line++;
        if (text) yield { text, line };
      }
      if (rest.length > MAX_LINE_LENGTH) {
        throw badData(
          { file, line: line + 1 },
          "The line has over 16 million characters.",
          "Write one row on each line.",
        );
      }
    }
    const text = (rest + decoder.decode()).trim();
    if (text) yield { text, line: line + 1 };
  } catch (error) {
    throw explainReading(error, file);
  }
}

export async function* readJsonLines(file: string): AsyncGenerator<{ value: unknown; origin: Origin }, void> {
  for await (const { text, line } of readLines(file)) {
    const origin = { file, line };
    yield { value: parseJson(text, origin), origin };
  }
}

export function writeJsonLines(file: string, rows: Iterable<unknown>): Promise<void> {
  function* pages(): Generator<Uint8Array> {
    let page = "";
    for (const row of rows) {
      page += `${JSON.stringify(row)}\n`;
      if (page.length < 2 ** 18) continue;
      yield Buffer.from(page);
      page = "";
    }
    yield Buffer.from(page);
  }
  return writeAtomically(file, pages());
}
