// What the faster paths must leave unchanged.
import { KvCache, ParameterSet, scope } from "@surgkit/core";
import { chain } from "@surgkit/core/internal";
import { loadSurgTemp } from "@surgkit/surgtemp";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { furthest, writeFrames as writeColours } from "../../videomae/test/support.js";
import { clusterFrames } from "../src/fast-encoding.js";
import { Decoder } from "../src/model/decoder.js";
import { readyEngine, tinyModel } from "./support.js";

const scratch = scratchFolders();

test.each([
  ["float32", 1e-5],
  ["bfloat16", 0.04],
])("the fused step in %s gives what the separate operations give a whole sequence", async (dtype, tolerance) => {
  const engine = await readyEngine(dtype);
  using fused = vi.spyOn(engine.backend, "decodeBlock");
  const sizes = fc.record({
    width: fc.constantFrom(7, 48, 83, 400),
    mlpWidth: fc.constantFrom(5, 130),
    keyHeads: fc.integer({ min: 1, max: 3 }),
    headWidth: fc.constantFrom(2, 24, 88),
  });
  fc.assert(
    fc.property(
      sizes,
      fc.integer({ min: 1, max: 3 }),
      fc.integer({ min: 1, max: 70 }),
      fc.boolean(),
      (size, group, earlier, queryKeyValue) =>
        scope(() => {
          using parameters = new ParameterSet();
          const rest = {
            heads: group * size.keyHeads,
            layers: 1,
            vocabulary: 2,
            tiedHead: true,
            rotation: { theta: 1e4 },
            epsilon: 1e-5,
          };
          const decoder = new Decoder(parameters, {
            ...size,
            ...rest,
            bias: { queryKeyValue, output: false, mlp: false },
          });
          for (const [seed, [, parameter]] of parameters.entries().entries()) {
            parameter.assign(engine.randomNormal(parameter.shape, { seed }).div(Math.sqrt(parameter.shape[1] ?? 1)));
          }
          const x = engine.randomNormal([1, earlier + 2, size.width], { seed: 99 });
          using cache = new KvCache(earlier + 2);
          const feed = (from, to) =>
            chain(x.slice(1, from, to), decoder.stages(decoder.rotation(from, to - from), [cache])).toArray();
          feed(0, earlier);
          const [ours, whole] = [
            [...feed(earlier, earlier + 1), ...feed(earlier + 1, earlier + 2)],
            decoder.forward(x).slice(1, earlier).toArray(),
          ];
          expect(furthest(ours, whole) / Math.max(...whole.map(Math.abs))).toBeLessThan(tolerance);
        }),
    ),
    { numRuns: 15 },
  );
  expect(fused.mock.results.filter(({ value }) => value !== undefined)).toHaveLength(30);
});

describe("fast encoding", () => {
  test("makes as many runs of neighbours as asked, each with one of its own standing in, and never joins across a cut", () => {
    fc.assert(
      fc.property(
        fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 8 }),
        fc.nat(),
        (lengths, extra) => {
          const scenes = lengths.flatMap((length, scene) => Array(length).fill(scene));
          const count = lengths.length + (extra % (scenes.length - lengths.length + 1));
          const standIns = clusterFrames(
            scenes.map((scene, i) => Float32Array.of(100 * scene, i % 3)),
            count,
          );
          expect([new Set(standIns).size, standIns]).toEqual([count, standIns.toSorted((a, b) => a - b)]);
          expect(standIns.map((place) => [scenes[place], standIns[place]])).toEqual(
            scenes.map((scene, i) => [scene, standIns[i]]),
          );
        },
      ),
    );
  });

  test("selects only frames that were encoded, whose tokens are exact, and says that it approximates", async () => {
    using model = await loadSurgTemp({ engine: await readyEngine(), model: tinyModel("smolvlm"), cache: false });
    const folder = writeColours(
      scratch(),
      Array.from({ length: 48 }, (_, i) => (i === 29 ? "blue" : "red")),
    );
    const [fast, exact] = [await model.encode(folder, { fast: true }), await model.encode(folder)];
    const tokensAt = ({ tokens: { data } }, place) =>
      data.subarray((place * data.length) / 48, ((place + 1) * data.length) / 48);
    expect([new Set(fast.standIns).size, fast.standIns[29]]).toEqual([12, 29]);
    fast.standIns.forEach((standIn, place) => expect(tokensAt(fast, place)).toEqual(tokensAt(exact, standIn)));
    const { frames, notices } = await model.ask(structuredClone(fast), "What?", {
      select: "top",
      topK: 5,
      maxTokens: 1,
    });
    const selected = frames.filter(({ rank }) => rank !== null).sort((a, b) => a.rank - b.rank);
    const best = frames.filter(({ index }) => fast.standIns[index] === index).sort((a, b) => b.score - a.score);
    expect([selected, notices.join()]).toEqual([best.slice(0, 5), expect.stringContaining("12 of the 48")]);
    expect((await model.ask(fast, "What?", { topK: 20, maxTokens: 1 })).notices).toContain(
      "Only the 12 encoded frames could be selected, and not 20.",
    );
    await expect(model.ask(fast, "What?", { memory: "full" })).rejects.toThrow("Leave out --fast");
    expect(() => model.answerer({ fast: true, memory: "full" })).toThrow("Leave out --fast");
  });
});
