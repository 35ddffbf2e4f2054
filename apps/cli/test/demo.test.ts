import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { emptyCache, json, run, scratch } from "./support.js";

/** The share of the picture in each of 64 colours, which tells the drawn instruments apart. */
const ENCODER = `export default {
  id: "colours", frames: 1,
  async encode([{ data }]) {
    const counts = new Float32Array(64);
    for (let i = 0; i < data.length; i += 12) counts[(data[i] >> 6) * 16 + (data[i + 1] >> 6) * 4 + (data[i + 2] >> 6)]++;
    return { data: counts.map(Math.log1p), shape: [64] };
  },
};`;

test(
  "the demo answers from what it predicted, declines the rest, and leaves files that summary reads",
  { timeout: 300_000 },
  async () => {
    const [encoder, env] = [
      join(scratch(), "colours.mjs"),
      { ...emptyCache(), HF_HUB_OFFLINE: "1", HF_HOME: scratch() },
    ];
    writeFileSync(encoder, ENCODER);
    const { answers, drawn, predicted, files } = await json(["demo", "--encoder", encoder], env);
    const secondsOf = (spans, name) =>
      spans.reduce((sum, { label, from, to }) => sum + (label === name ? to - from : 0), 0);
    expect(answers.map(({ source, value }) => [source, value])).toEqual([
      ["timeline", secondsOf(predicted, "hook")],
      ["timeline", secondsOf(predicted, "clipper")],
      ["timeline", "clipping"],
      ["none", null],
    ]);
    expect(Math.abs(answers[0].value - secondsOf(drawn, "hook"))).toBeLessThanOrEqual(2);

    const args = ["summary", files.unseen, "--labels", files.labels, "--labels", files.timelines];
    const { stdout } = await run([...args, "--out", join(scratch(), "draft.md")], env);
    expect(stdout).toMatch(/By the model's prediction, dissection was long/);
    expect(await run([...args, "--out", files.labels], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(".md or .html"),
    });
  },
);
