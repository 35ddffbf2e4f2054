import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { cachePath } from "@surgkit/base/internal";
import { writeVideo } from "@surgkit/video";
import { describe, expect, test } from "vitest";
import { emptyCache, finish, json, run, scratch, start, tiny } from "./support.js";

const REAL = ["--model", "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"];
const TINY = ["--model", tiny("smolvlm"), "--max-tokens", "4"];

await json(["setup"], {});
const clip = join(scratch(), "clip.mp4");
const greys = Array.from({ length: 200 }, (_, i) => ({
  width: 64,
  height: 48,
  data: new Uint8Array(64 * 48 * 3).fill(i),
}));
await writeVideo(clip, greys, { fps: 10 });

describe("ask", () => {
  test("--json gives one object for one question, within the span", async () => {
    const span = ["--from", "0:02", "--to", "10", "--exclude", "3-5", "--exclude", "5-0:09"];
    const result = await json([
      "ask",
      clip,
      "What?",
      ...TINY,
      "--frames",
      "4",
      "--top-k",
      "2",
      "--select",
      "uniform",
      ...span,
    ]);
    expect(result.frames.map(({ index, time, rank }) => [index, time, rank !== null])).toEqual([
      [20, 2, false],
      [26, 2.6, true],
      [92, 9.2, false],
      [99, 9.9, true],
    ]);
    expect(result).toMatchObject({
      source: "none",
      guess: expect.any(String),
      timings: { encode: expect.any(Number) },
    });
  });

  test("several questions give an array, the same as in text, and a report", async () => {
    const report = join(scratch(), "new folder", "r.html");
    const args = ["ask", clip, "One?", "Two <image>?", ...TINY, "--frames", "3"];
    const answers = await json([...args, "--report", report]);
    const { stdout, stderr } = await run(args);
    for (const { question, answer } of answers) expect(stdout).toContain(`> ${question}\n${answer}\n  Source: none\n`);
    expect(stdout.match(/^ {2}Unverified guess: /gm)).toHaveLength(2);
    expect(stderr.match(/no surgical training/g)).toHaveLength(1);
    expect(readFileSync(report, "utf8")).toContain("Two &lt;image&gt;?");
  });

  test("features are cached unless --no-cache is given", async () => {
    const env = emptyCache();
    const args = ["ask", clip, "What?", ...TINY, "--frames", "3"];
    await json([...args, "--no-cache"], env);
    expect(existsSync(join(env.SURGKIT_CACHE, "features"))).toBe(false);
    await json(args, env);
    expect(readdirSync(join(env.SURGKIT_CACHE, "features")).filter((name) => !name.startsWith("."))).toHaveLength(3);
  });

  test("the answer survives a reader of progress that goes away", async () => {
    const child = start(["ask", clip, "What?", ...TINY, "--frames", "2"], emptyCache());
    child.stderr.destroy();
    const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
    expect([code, stdout.length > 1]).toEqual([0, true]);
  });

  test("a model may come in three parts", async () => {
    const parts = ["--tower", tiny("siglip"), "--projector", tiny("llava-hf"), "--model", tiny("llama")];
    expect((await json(["ask", clip, "What?", ...parts, "--frames", "2", "--max-tokens", "2"])).model).toContain(
      "siglip + ",
    );
  });

  test.each(["the process", "its group, as a terminal does"])(
    "Ctrl-C to %s leaves no process or partial entry",
    async (target) => {
      const env = emptyCache();
      const features = join(env.SURGKIT_CACHE, "features");
      const child = start(
        [
          "ask",
          clip,
          "What?",
          ...TINY,
          "--frames",
          "200",
          "--image-size",
          "512",
          "--top-k",
          "1",
          "--model",
          tiny("llava-hf"),
        ],
        env,
      );
      const result = finish(child);
      await expect.poll(() => existsSync(features), { timeout: 60_000, interval: 5 }).toBe(true);
      process.kill(target === "the process" ? child.pid : -child.pid, "SIGINT");
      expect(await result).toMatchObject({ code: 130, stdout: "", stderr: expect.not.stringContaining("error") });
      expect(() => process.kill(-child.pid, 0)).toThrow("ESRCH");
      const left = readdirSync(features, { recursive: true });
      expect(left.filter((name) => !/^([0-9a-f]{64}|\.incoming|\.sources.*)$/.test(name))).toEqual([]);
    },
  );
});

const empty = join(scratch(), "empty.mp4");
writeFileSync(empty, "");

test.each([
  [["ask", "absent.mp4", "What?", ...TINY], "absent.mp4"],
  [["ask", empty, "What?", ...TINY], "empty.mp4"],
  [["ask", clip, " ", ...TINY], "question is empty"],
  [["ask", clip, "What?", "--model", "./absent"], "./absent"],
  [["ask", clip, "What?", ...TINY, "--device", "cuda:99"], "CUDA is unavailable"],
  [["ask", clip, "What?", ...TINY, "--frames", "0"], "at least 1"],
  [["ask", clip, "What?", ...TINY, "--from", "soon"], "is not a time"],
  [["ask", clip, "What?", ...TINY, "--exclude", "5"], "two times"],
  [["ask", clip, "What?", ...TINY, "--report", clip], ".html file"],
  [["ask", clip, "What?", ...TINY, "--tower", "x"], "--projector"],
  [["ask", clip, "What?", ...TINY, "--frames", "200", "--memory", "full"], "frames would fit"],
  [["frames", clip, "--out", scratch()], "--count or --indices"],
  [["frames", clip, "--indices", "200", "--out", scratch()], "no frame 200"],
])("bad input %# gets one line and no stack trace", async (args, message) => {
  const { stdout, stderr, code } = await run(args);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toContain(message);
});

test("frames writes full-size pictures, named by their numbers", async () => {
  const out = scratch();
  const result = await json(["frames", clip, "--count", "3", "--out", out]);
  const frames = [
    [0, 0, "000000"],
    [99, 9.9, "000099"],
    [199, 19.9, "000199"],
  ].map(([index, time, name]) => ({ index, time, path: join(out, `${name}.png`) }));
  expect(result).toMatchObject({ frameCount: 200, duration: 20, frames });
  const png = readFileSync(frames[1].path);
  expect([png.readUInt32BE(16), png.readUInt32BE(20)]).toEqual([64, 48]);
  expect((await run(["frames", clip, "--indices", "0,5", "--out", out])).stderr).toContain(
    "also holds 2 earlier frames",
  );
  const manifest = join(scratch(), "operation.json");
  writeFileSync(manifest, JSON.stringify({ format: "surgkit-recording", version: 1, files: [out] }));
  expect((await run(["frames", manifest, "--count", "1", "--out", out])).stderr).toContain("also the recording");
});

test("doctor reports what is wrong and still exits 0; ask names the remedy", async () => {
  expect((await json(["doctor"])).ready).toBe(true);
  const bare = { SURGKIT_CACHE: scratch(), PATH: scratch(), LIBTORCH: "" };
  const { ready, checks } = await json(["doctor"], bare);
  expect(ready).toBe(false);
  expect(checks.filter(({ status }) => status === "problem").map(({ name }) => name)).toEqual([
    "video reader",
    "ffmpeg",
    "kernels on cpu",
    "torch on cpu",
  ]);
  // The recording is opened first, since a computed answer needs no engine.
  expect((await run(["ask", clip, "What?"], bare)).stderr).toContain("not on PATH: c++");
  symlinkSync(cachePath("addons"), join(bare.SURGKIT_CACHE, "addons"));
  expect((await run(["ask", clip, "What?"], bare)).stderr).toContain('"surgkit setup"');
});

test("setup --install-tools installs what is missing, and names the command when that fails", async () => {
  const bin = scratch();
  const script = (name, body) => writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const env = { ...emptyCache(), PATH: bin };
  script("brew", "exit 1");
  expect((await run(["setup", "--install-tools"], env)).stderr).toContain("Run: brew install ffmpeg");
  script("brew", `[ "$1" != install ] || /bin/cp "$0" "${bin}/$2"`);
  expect((await run(["setup"], env)).code).toBe(1);
  // This ffmpeg lists no encoder.
  expect(await run(["setup", "--install-tools"], env)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("without libx264"),
  });
  expect(readdirSync(bin)).toEqual(["brew", "ffmpeg"]);
});

describe("on real weights", { timeout: 900_000 }, () => {
  test("the model sees the colour of a drawing", async () => {
    const red = { width: 64, height: 48, data: new Uint8Array(64 * 48 * 3).map((_, i) => (i % 3 ? 20 : 220)) };
    const path = join(scratch(), "red.mp4");
    await writeVideo(path, [red, red], { fps: 1 });
    expect((await json(["ask", path, "What colour is the picture?", ...REAL, "--frames", "2"])).guess).toMatch(/red/i);
  });

  test.skipIf(!process.env.SURGKIT_TEST_DATA)("a real operation gets a fluent answer", async () => {
    const path = join(process.env.SURGKIT_TEST_DATA, "clips/cholec80-video26-32s.mp4");
    const { guess, frames } = await json([
      "ask",
      path,
      "Describe the video.",
      ...REAL,
      "--frames",
      "6",
      "--top-k",
      "3",
      "--max-tokens",
      "24",
    ]);
    expect(frames.map(({ index }) => index)).toEqual([0, 159, 319, 479, 639, 799]);
    expect(guess).toMatch(/^[A-Z][\w\s,.'"-]{20,}$/);
    expect(guess).toMatch(/\b(the|a)\b/i);
  });
});
