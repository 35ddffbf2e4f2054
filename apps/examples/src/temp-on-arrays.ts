// TEMP on typed arrays, with no engine: finds the two frames into which the question's vector was mixed.
//   node temp-on-arrays.js
import { setup, temp } from "@surgkit/temp-kernels";

await setup();

const [frames, side, width] = [32, 7, 64];
const frameSize = side * side * width;
const noise = (count: number): Float32Array => Float32Array.from({ length: count }, () => Math.random() - 0.5);

const question = noise(width);
const visual = noise(frames * frameSize).map((value, i) =>
  [5, 20].includes(Math.floor(i / frameSize)) ? value + question[i % width]! : value,
);

const { selected, memory } = temp(
  {
    visual: { data: visual, shape: [frames, side, side, width] },
    text: { data: question, shape: [1, width] },
    separators: { grid: noise(width), frame: noise(width) },
  },
  { topK: 2 },
);
console.log(`Selected frames ${selected.join(" and ")}, in a memory of ${memory.shape[0]!} tokens.`);
