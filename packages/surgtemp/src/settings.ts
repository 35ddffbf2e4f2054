import { checkChoice, checkInteger, invalidArgument } from "@surgkit/base/internal";

export const DEFAULT_FRAMES = 64;
export const MOST_FRAMES = 4096;
const MOST_QUESTION_CHARACTERS = 100_000;

/** How an answer is made. The settings that an adapter was trained with replace these defaults. */
export interface AnswerSettings {
  /**
   * `temp`, the default, is the memory pyramid. `full` is the plain model on every frame: the paper's baseline.
   * `none` shows no video.
   */
  memory: "temp" | "full" | "none";
  /** Whether the pyramid ends with each sampled frame's mean (equations 15 to 18). The default is true. */
  temporalBank: boolean;
  /** How many frames TEMP shows in full. The default is 10. */
  topK: number;
  /**
   * `top` takes the highest scores, as the paper does. An untuned model's scores are no better than chance, so its
   * default is `spread`: the highest in each of `topK` equal spans. `uniform` and `random` ignore the scores.
   */
  select: "top" | "spread" | "uniform" | "random";
  /** The longest answer. The default is 256. */
  maxTokens: number;
  /** The default, 0, always takes the likeliest token. */
  temperature: number;
  /** For sampling, and for `random` selection, which also follows the question and its frames. The default is 0. */
  seed: number;
}

export function resolveSettings(given: Partial<AnswerSettings>, trained: Partial<AnswerSettings> = {}): AnswerSettings {
  const { memory = trained.memory ?? "temp", temporalBank = trained.temporalBank ?? true } = given;
  const { topK = trained.topK ?? 10, select = trained.select ?? "spread" } = given;
  const { maxTokens = 256, temperature = 0, seed = 0 } = given;
  checkChoice("memory", memory, ["temp", "full", "none"]);
  checkChoice("select", select, ["top", "spread", "uniform", "random"]);
  checkInteger("topK", topK, 1);
  checkInteger("maxTokens", maxTokens, 1);
  checkInteger("seed", seed, 0);
  if (!(Number.isFinite(temperature) && temperature >= 0)) {
    throw invalidArgument(`temperature must be 0 or more, not ${temperature}.`);
  }
  return { memory, temporalBank, topK, select, maxTokens, temperature, seed };
}

export function checkFrameCount(frames: number): void {
  checkInteger("frames", frames, 1, MOST_FRAMES);
}

export function checkContextText(context: string | undefined): void {
  if (context === undefined || (typeof context === "string" && context.length <= MOST_QUESTION_CHARACTERS)) return;
  throw invalidArgument(`context must be one string of at most ${MOST_QUESTION_CHARACTERS} characters.`);
}

export function checkQuestion(question: string): void {
  if (typeof question !== "string")
    throw invalidArgument("The question must be one string. Ask each in a call of its own.");
  if (!/[^\s\p{Cc}\p{Cf}]/u.test(question)) {
    throw invalidArgument('The question is empty. Ask something, such as "Which instruments appear?"');
  }
  if (question.length > MOST_QUESTION_CHARACTERS) {
    const limit = `the limit is ${MOST_QUESTION_CHARACTERS}`;
    throw invalidArgument(`The question has ${question.length} characters, and ${limit}. Shorten it.`);
  }
}
