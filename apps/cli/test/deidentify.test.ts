import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { openRecording, writeVideo } from "@surgkit/video";
import { expect, test } from "vitest";
import { count } from "../../../packages/video/test/numbered.js";
import { emptyCache, json, run, scratch } from "./support.js";

/** A frame's vector is its middle pixel. Sentences about the inside of the body are red, and all others blue. */
const ENCODER = `export default {
  id: "middle pixel",
  frames: 1,
  encode: async ([{ data }]) => ({ data: Float32Array.from(data.subarray(3168, 3171)), shape: [3] }),
  encodeText: async (texts) => texts.map((text) => Float32Array.from(/scop/.test(text) ? [1, 0, 0] : [0, 0, 1])),
};`;
const [TISSUE, DRAPE, ROOM] = [
  [200, 40, 40],
  [200, 150, 30],
  [40, 60, 200],
];

test("train-detector learns what deidentify then cuts, beside what the text tower finds", async () => {
  const [root, env] = [scratch(), emptyCache()];
  const [folder, module, table, detector, out] = ["in", "own.mjs", "outside.csv", "detector.json", "shared"].map(
    (name) => join(root, name),
  );
  mkdirSync(folder);
  writeFileSync(module, ENCODER);
  // Ten seconds, with drapes in the first two, and a room for one frame between two steps.
  for (const [i, name] of ["Okafor", "Novak"].entries()) {
    const frames = count(40).map((frame) => {
      const colour = Uint8Array.from(frame < 8 ? DRAPE : frame === 26 ? ROOM : TISSUE);
      return { width: 64, height: 32, data: Buffer.alloc(64 * 32 * 3, colour).fill(0, 48 * i, 48 * i + 24) };
    });
    await writeVideo(join(folder, `${name}.mp4`), frames, { fps: 4 });
  }
  writeFileSync(table, "video,start,end,event\nOkafor,0,2,Out of body\nNovak,0,2,Out of body\n");
  const given = [folder, "--labels", table, "--encoder", module];

  const trained = await run(["train-detector", ...given, "--out", detector], env);
  expect(trained.stdout, trained.stderr).toMatch(/Trained +0 of 4 +0 of 16\nUntrained +4 of 4 +0 of 16\n/);

  const copying = ["deidentify", ...given, "--detector", detector, "--out", out];
  const { operations } = await json(copying, env);
  expect(operations.map(({ name }) => name)).toEqual(["Novak", "Okafor"]);
  for (const { video, removed } of operations) {
    expect(removed).toEqual([
      { from: 0, to: 3, reason: "suggested" },
      { from: 5.5, to: 7.75, reason: "suggested" },
    ]);
    expect((await openRecording(video)).frameCount).toBe(19);
  }
  for (const name of readdirSync(out)) expect(readFileSync(join(out, name), "latin1")).not.toMatch(/Okafor|Novak/);

  writeFileSync(join(folder, "broken.mp4"), "junk");
  const { stdout, stderr, code } = await run(copying, env);
  expect(stdout).toContain(`${basename(operations[0].video)} (unchanged)`);
  expect(stdout).toContain("That says nothing of footage unlike theirs.");
  expect([code, stderr]).toEqual([1, expect.stringContaining("1 of 3 recordings could not be copied")]);
});
