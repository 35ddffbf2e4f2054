// Reads one file in whichever form it has.
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename, extname } from "node:path";
import { text } from "node:stream/consumers";
import { badData, explainReading, formatBytes, readJson } from "@surgkit/base/internal";
import { assemble } from "../assemble.js";
import { isStamped, parseDocument } from "../schema.js";
import type { Timeline, TrueSpan } from "../timeline.js";
import { isTimelineCsv, parseCsv } from "./csv.js";
import { isLabelStudio, parseLabelStudio, type LabelStudioTask } from "./read-label-studio.js";
import { skimJson } from "./skim.js";
import { parseVtt } from "./vtt.js";

const HEAD_BYTES = 65_535;
const MAX_TEXT_BYTES = 200e6;

export const READABLE = /\.(json|csv|tsv|vtt)$/i;

/** A timeline, and where it was found. */
export interface Copy {
  timeline: Timeline;
  place: string;
  /** Its operation and task are not in the file, and were made up from the file's name. */
  nameless?: boolean;
  /** What a person typed under `truth` in a CSV of steps. */
  typed?: TrueSpan[];
}

/** Enough of a file to tell what it holds, whatever its size or encoding. */
export async function readHead(file: string): Promise<string> {
  try {
    return await text(createReadStream(file, { end: HEAD_BYTES }));
  } catch (error) {
    throw explainReading(error, file);
  }
}

async function readText(file: string): Promise<string> {
  try {
    const { size } = await stat(file);
    if (size <= MAX_TEXT_BYTES) return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
    const problem = `It is ${formatBytes(size)}, and a timeline's may be ${formatBytes(MAX_TEXT_BYTES)}.`;
    throw badData({ file }, problem, "Give each operation a file of its own.");
  } catch (error) {
    throw explainReading(error, file);
  }
}

function copiesIn({ annotations, predictions }: LabelStudioTask, file: string): Copy[] {
  const chosen = annotations.some(({ groundTruth }) => groundTruth)
    ? annotations.filter(({ groundTruth }) => groundTruth)
    : annotations;
  return [
    ...chosen.flatMap(({ annotator, timelines }) =>
      timelines.map((timeline) => ({ timeline, place: `${file} (annotator ${annotator})` })),
    ),
    ...predictions.map((timeline) => ({ timeline, place: file })),
  ];
}

/** Undefined for a file that is no timeline. */
export async function readCopies(
  file: string,
  { fps, scores = true }: { fps?: number; scores?: boolean } = {},
): Promise<Copy[] | undefined> {
  const [extension, origin] = [extname(file), { file }];
  if (!READABLE.test(file)) return undefined;
  if (extension.toLowerCase() === ".vtt") {
    const { drafts, named } = parseVtt(await readText(file), file, basename(file, extension)) ?? {};
    return drafts?.map((draft) => ({ timeline: assemble(draft, origin), place: file, nameless: !named }));
  }
  if (extension.toLowerCase() !== ".json" && !isTimelineCsv(await readHead(file))) return undefined;
  const document =
    extension.toLowerCase() === ".json"
      ? ((scores ? undefined : await skimJson(file)) ?? (await readJson(file)))
      : undefined;
  if (document !== undefined && !isStamped(document))
    return isLabelStudio(document)
      ? parseLabelStudio(document, file, fps)!.flatMap((task) => copiesIn(task, file))
      : undefined;
  if (document !== undefined)
    return parseDocument(document, origin).map((draft) => ({ timeline: assemble(draft, origin), place: file }));
  const drafts = parseCsv(await readText(file), file);
  return drafts?.map(({ typed, ...draft }) => ({ timeline: assemble(draft, origin), place: file, typed }));
}
