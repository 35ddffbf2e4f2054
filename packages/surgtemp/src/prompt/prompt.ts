// Lays out a prompt: the model's own wording, which says when each frame occurred, around the rows of a memory.
import { SurgkitError } from "@surgkit/base";
import type { Conversation } from "./conversation.js";
import { hoursMinutesAndSeconds, inWords, minutesAndSeconds, twoDecimals } from "./python-format.js";
import type { Tokenizer } from "./tokenizer.js";

export interface PromptFormat {
  media: "smolvlm" | "llava";
  conversation: Conversation;
}

/** What the rows of a memory show. Times are in seconds. */
export interface MemoryLayout {
  duration: number;
  sampledTimes: readonly number[];
  /** The frames that are shown in full, which come first. */
  shownTimes: readonly number[];
  rowsPerFrame: number;
  /** With TEMP this includes the temporal bank, which has a row for every sampled frame. */
  rows: number;
}

/** The next `rows` rows of the memory. */
interface Slot {
  rows: number;
}

/** Token ids and slots, in order. */
export type Prompt = (number[] | Slot)[];

/** Trusted text, which may spell special tokens, or a slot. */
type Wording = (string | Slot)[];

const IMAGE_START = "<fake_token_around_image><global-img>";
const IMAGE_END = "<fake_token_around_image>";

function smolVlmMedia({ duration, shownTimes, rowsPerFrame, rows }: MemoryLayout): Wording {
  const image = (count: number): Wording => [IMAGE_START, { rows: count }, IMAGE_END];
  const [count, length] = [inWords(shownTimes.length), hoursMinutesAndSeconds(duration)];
  const temporalRows = rows - shownTimes.length * rowsPerFrame;
  return [
    `You are provided the following series of ${count} frames from a ${length} [H:MM:SS] video.\n`,
    ...shownTimes.flatMap((time) => [`\nFrame from ${minutesAndSeconds(time)}:`, ...image(rowsPerFrame)]),
    ...(temporalRows > 0 ? ["\n", ...image(temporalRows)] : []),
    "\n\n",
  ];
}

function llavaTimes({ duration, sampledTimes, shownTimes }: MemoryLayout): string {
  const list = (times: readonly number[]): string => times.map((time) => `${twoDecimals(time)}s`).join(",");
  const sampling = `The video lasts for ${twoDecimals(duration)} seconds, and ${sampledTimes.length} frames are uniformly sampled from it.`;
  const detail =
    shownTimes.length < sampledTimes.length ? ` The frames shown in detail are those at ${list(shownTimes)}.` : "";
  // The missing space before "Please" is as LLaVA-Video was trained.
  return `${sampling} These frames are located at ${list(sampledTimes)}.${detail}Please answer the following questions related to this video.\n`;
}

/** With no `layout`, the prompt is the question alone. */
export function buildPrompt(
  { media, conversation }: PromptFormat,
  tokenizer: Tokenizer,
  layout: MemoryLayout | undefined,
  question: string,
): Prompt {
  const { beforeVideo, beforeQuestion, afterQuestion } = conversation;
  const opening: Wording = !layout
    ? [beforeVideo]
    : media === "smolvlm"
      ? [beforeVideo, ...smolVlmMedia(layout), beforeQuestion]
      : [beforeVideo, { rows: layout.rows }, beforeQuestion, llavaTimes(layout)];
  const trusted = (piece: string | Slot): (number | string | Slot)[] =>
    typeof piece === "string" ? tokenizer.splitSpecial(piece) : [piece];

  // Neighbouring text is tokenised together, as it would be in one string.
  const prompt: Prompt = [];
  let text = "";
  for (const piece of [...opening.flatMap(trusted), question, ...trusted(afterQuestion)]) {
    if (typeof piece === "string") {
      text += piece;
    } else {
      prompt.push(tokenizer.encode(text), typeof piece === "number" ? [piece] : piece);
      text = "";
    }
  }
  return [...prompt, tokenizer.encode(text)];
}

/** Another model's tokenizer would spell the template's markers out letter by letter, and nothing else would show it. */
export function checkMarkers({ media, conversation }: PromptFormat, tokenizer: Tokenizer, model: string): void {
  const { beforeVideo, beforeQuestion, afterQuestion } = conversation;
  const wording = beforeVideo + beforeQuestion + afterQuestion + (media === "smolvlm" ? IMAGE_START : "");
  const text = tokenizer
    .splitSpecial(wording)
    .filter((piece) => typeof piece === "string")
    .join(" ");
  const unknown = text.match(/<[^<>\s]+>/g)?.find((marker) => tokenizer.encode(marker).length > 1);
  if (!unknown) return;
  const message = `The prompt of ${model} needs the token ${unknown}, which its tokenizer lacks.`;
  throw new SurgkitError("BAD_CHECKPOINT", `${message} Check that the tokenizer belongs to its weights.`);
}

export function promptLength(prompt: Prompt): number {
  return prompt.reduce((length, part) => length + ("rows" in part ? part.rows : part.length), 0);
}
