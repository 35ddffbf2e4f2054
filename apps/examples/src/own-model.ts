// Scores a model of your own beside its controls, with no engine. This one says yes whenever a frame is mostly red.
//   node own-model.js QUESTIONS.jsonl FOLDER
import { join } from "node:path";
import { evaluateAnswers, predict, summarizeEvaluation, writeEvaluation, type AnswerRequest } from "@surgkit/eval";
import type { Frame } from "@surgkit/video";

const [questions = "test.jsonl", folder = "."] = process.argv.slice(2);

function isRed({ data }: Frame): boolean {
  let red = 0;
  for (let at = 0; at < data.length; at += 3) if (data[at]! > 2 * Math.max(data[at + 1]!, data[at + 2]!)) red += 3;
  return red > data.length / 2;
}

// `video` is null in the control without one, and `images` follows the control that shuffles them.
const answer = async ({ video }: AnswerRequest): Promise<string> =>
  (await video?.images())?.some(isRed) ? "Yes." : "No.";

const { out } = await predict(
  questions,
  { name: "redness", frames: 8, answer },
  { out: join(folder, "redness.jsonl"), controls: true },
);
const evaluation = await evaluateAnswers(out);
await writeEvaluation(join(folder, "redness.html"), evaluation);
console.log(summarizeEvaluation(evaluation));
for (const warning of evaluation.warnings) console.warn(warning);
