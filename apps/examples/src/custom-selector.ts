// Replaces TEMP's selector in TypeScript alone: it shows the model the frames where the score changes most.
//   node custom-selector.js [--model M] VIDEO QUESTION
import { parseArgs } from "node:util";
import type { Selector } from "@surgkit/temp-kernels/tensor";
import { loadSurgTemp } from "surgkit";

const largestChanges: Selector = (scores, count) => {
  const change = (frame: number): number => Math.abs(scores[frame]! - scores[Math.max(frame - 1, 0)]!);
  return [...scores.keys()].sort((a, b) => change(b) - change(a)).slice(0, count);
};

const { values, positionals } = parseArgs({ options: { model: { type: "string" } }, allowPositionals: true });
const [path = "case.mp4", question = "What happens?"] = positionals;

using model = await loadSurgTemp({ model: values.model });
const video = await model.encode(path, { frames: 16 });
const { answer, frames } = await model.ask(video, question, { selector: largestChanges, topK: 2, maxTokens: 64 });

const shown = frames.filter(({ rank }) => rank !== null).map(({ time }) => time.toFixed(1));
console.log(`Shown the frames at ${shown.join(" and ")} s.\n${answer}`);
