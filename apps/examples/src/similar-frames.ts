// Embeds frames, and finds the moments of a recording that look most like the one at a given time.
//   node similar-frames.js [--model M] VIDEO TIME
import { parseArgs } from "node:util";
import { scope } from "@surgkit/core";
import { createEngine } from "@surgkit/engine-torch";
import { loadSurgTemp } from "@surgkit/surgtemp";
import { parseTime } from "@surgkit/video";

const { values, positionals } = parseArgs({ options: { model: { type: "string" } }, allowPositionals: true });
const [path = "case.mp4", time = "0"] = positionals;

const engine = await createEngine();
using model = await loadSurgTemp({ engine, model: values.model });
const { frames, tokens } = await model.encode(path, { frames: 32 });
const query = frames.findLastIndex((frame, i) => i === 0 || frame.time <= parseTime(time));

const similarities = scope(() => {
  // A frame's embedding is the mean of its tokens. Centring removes what all frames share, such as the scope's border.
  const means = engine.tensor(tokens.data, tokens.shape, "float32").mean([1, 2]);
  const centred = means.sub(means.mean(0));
  const unit = centred.div(centred.square().sum(1, { keepAxes: true }).sqrt().maximum(1e-12));
  return unit.matmul(unit.slice(0, query, query + 1).transpose()).toArray();
});

console.log(`Most like the frame at ${frames[query]!.time.toFixed(1)} s:`);
const others = [...frames.keys()].filter((i) => i !== query).sort((a, b) => similarities[b]! - similarities[a]!);
for (const i of others.slice(0, 3)) console.log(`${frames[i]!.time.toFixed(1)} s  ${similarities[i]!.toFixed(3)}`);
