// An encoder of your own, which needs no engine or set-up: a colour histogram that finds where the picture changes.
//   node own-encoder.js VIDEO
import { embed, type Encoder } from "surgkit";

/** The share of a frame's pixels in each of 4 x 4 x 4 colours. */
const histogram: Encoder = {
  // Vectors are stored under the id, so change it whenever `encode` changes.
  id: "colour-histogram-1",
  frames: 1,
  encode([frame]) {
    const { data: rgb, width, height } = frame!;
    const counts = new Float32Array(64);
    for (let at = 0; at < rgb.length; at += 3)
      counts[16 * (rgb[at]! >> 6) + 4 * (rgb[at + 1]! >> 6) + (rgb[at + 2]! >> 6)]!++;
    return Promise.resolve({ data: counts.map((count) => count / (width * height)), shape: [64] });
  },
};

const { steps, notices } = await embed(histogram, process.argv[2] ?? "case.mp4", { every: 1 });
for (const [i, { time, vector }] of steps.entries()) {
  const before = steps[i - 1]?.vector ?? vector;
  const changed = vector.reduce((sum, share, colour) => sum + Math.max(0, share - before[colour]!), 0);
  if (changed > 0.5) console.log(`${time.toFixed(1)} s  ${Math.round(100 * changed)}% of the picture changed colour`);
}
for (const notice of notices) console.warn(notice);
