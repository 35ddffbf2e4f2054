import { checkChoice, checkInteger, invalidArgument } from "@surgkit/base/internal";

export const DEFAULT_FRAMES = 64;
const MOST_FRAMES = 4096;
const MOST_QUESTION_CHARACTERS = 100_000;

/** How an answer is made. */
export interface AnswerSettings {
  /** `temp`, the default, is the memory pyramid. `full` is the plain model on every frame: the paper's baseline. */
  memory: "temp" | "full";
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
  /** For sampling and for `random` selection. The default is 0. */
  seed: number;
}

export function resolveSettings(given: Partial<AnswerSettings>): AnswerSettings {
  const { memory = "temp", topK = 10, select = "spread", maxTokens = 256, temperature = 0, seed = 0 } = given;
  checkChoice("memory", memory, ["temp", "full"]);
  checkChoice("select", select, ["top", "spread", "uniform", "random"]);
  checkInteger("topK", topK, 1);
  checkInteger("maxTokens", maxTokens, 1);
  checkInteger("seed", seed, 0);
  if (!(Number.isFinite(temperature) && temperature >= 0)) {
    throw invalidArgument(`temperature must be 0 or more, not ${temperature}.`);
  }
  return { memory, topK, select, maxTokens, temperature, seed };
}

export function checkFrameCount(frames: number): void {
  checkInteger("frames", frames, 1, MOST_FRAMES);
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
