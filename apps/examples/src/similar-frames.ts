// Embeds frames, and finds the moments of a recording that look most like the one at a given time.
//   node similar-frames.js [--model M] VIDEO TIME
import { parseArgs } from "node:util";
import { embed, loadSurgTemp, parseTime } from "surgkit";

const { values, positionals } = parseArgs({ options: { model: { type: "string" } }, allowPositionals: true });
const [path = "case.mp4", time = "0"] = positionals;

using model = await loadSurgTemp({ model: values.model });
const { steps } = await embed(model.encoder(), path, { frames: 32 });

// Centring removes what all frames share, such as the scope's border.
const mean = steps[0]!.vector.map((_, i) => steps.reduce((sum, { vector }) => sum + vector[i]!, 0) / steps.length);
const frames = steps.map(({ time, vector }) => ({ time, vector: vector.map((value, i) => value - mean[i]!) }));

const dot = (a: Float32Array, b: Float32Array): number => a.reduce((sum, value, i) => sum + value * b[i]!, 0);
const cosine = (a: Float32Array, b: Float32Array): number => dot(a, b) / (Math.sqrt(dot(a, a) * dot(b, b)) || 1);

const query = frames.findLast((frame) => frame.time <= parseTime(time)) ?? frames[0]!;
const matches = frames
  .filter((frame) => frame !== query)
  .map(({ time, vector }) => ({ time, score: cosine(vector, query.vector) }))
  .sort((a, b) => b.score - a.score);
console.log(`Most like the frame at ${query.time.toFixed(1)} s:`);
for (const { time, score } of matches.slice(0, 3)) console.log(`${time.toFixed(1)} s  ${score.toFixed(3)}`);
