// Asks one question with TEMP's own scorer, then with the kernel.
//   node dist/ask.js VIDEO QUESTION [MODEL]
import { createEngine } from "@surgkit/engine-torch";
import { loadSurgTemp } from "@surgkit/surgtemp";
import { bestWordScorer } from "./scorer.js";

const [path = "case.mp4", question = "Which instruments appear?", name] = process.argv.slice(2);
using model = await loadSurgTemp({ engine: await createEngine(), model: name });
const video = await model.encode(path, { frames: 16 });

for (const [label, scorer] of Object.entries({ "mean word": undefined, "best word": bestWordScorer })) {
  const { answer, frames } = await model.ask(video, question, { scorer, select: "top", topK: 4, maxTokens: 32 });
  const selected = frames.filter(({ rank }) => rank !== null).map(({ index }) => index);
  console.log(`${label}: frames ${selected.join(", ")}: ${JSON.stringify(answer)}`);
}
