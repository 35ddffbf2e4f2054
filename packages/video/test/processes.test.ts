import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { openRecording, writeVideo, type Recording, type RgbImage } from "@surgkit/video";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { PassCheck } from "../src/file/pass-check.js";
import { Reader } from "../src/libav/reader.js";
import {
  count,
  drawNumber,
  expectRefusal,
  H264,
  makeFolder,
  makeVideo,
  numbersAt,
  readNumber,
  scratchFolder,
} from "./numbered.js";

const at = scratchFolder();
let recording: Recording;

beforeAll(async () => {
  recording = await openRecording(await makeVideo(at("long.mp4"), H264, { frames: 1000 }));
});
afterEach(() => void vi.unstubAllEnvs());

/** The command lines of the running programs that were given a file in this test's folder. */
function running(): string[] {
  const { stdout } = spawnSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" });
  return stdout.split("\n").filter((line) => line.includes(`file:${at()}`));
}

/** How many times this process has the recording open. Each reader's thread holds it once. */
function timesOpen(): number {
  const targetOf = (name: string): string => {
    try {
      return readlinkSync(`/proc/self/fd/${name}`);
    } catch {
      return "closed since it was listed";
    }
  };
  return readdirSync("/proc/self/fd").filter((name) => targetOf(name) === recording.path).length;
}
const onLinux = test.skipIf(!existsSync("/proc/self/fd"));

function runProgram(body: string, env = {}): { status: number | null; stdout: string; stderr: string } {
  const entry = JSON.stringify(join(import.meta.dirname, "../dist/index.js"));
  const args = ["--expose-gc", "--input-type=module", "--eval", `const entry = ${entry}; ${body}`, recording.path];
  return spawnSync(process.execPath, args, { encoding: "utf8", timeout: 60_000, env: { ...process.env, ...env } });
}
const START_READING = `
  const recording = await (await import(entry)).openRecording(process.argv[1]);
  await recording.frames(recording.sample(500))[Symbol.asyncIterator]().next();`;

onLinux("it seeks to distant frames, decodes through to near ones, and waits for its reader", async () => {
  using queueing = vi.spyOn(Reader.prototype, "queue");
  const queued = (job: string) => queueing.mock.calls.filter(([name]) => name === job).map(([, first]) => first);
  const frames = recording.frames(recording.at([...count(100, 100), ...count(100, 800)]))[Symbol.asyncIterator]();
  expect(readNumber((await frames.next()).value)).toBe(100);
  expect(queued("read").length).toBeLessThan(100);
  for (let i = 0; i < 100; i++) await frames.next();
  // A frame is 512 ticks.
  expect(queued("begin").map(({ key, wanted }) => [key / 512, wanted.length])).toEqual([
    [100, 100],
    [800, 100],
  ]);
  expect(timesOpen()).toBeGreaterThan(0);
  await frames.return!();
  expect(timesOpen()).toBe(0);
});

test("it decodes no packet that a wanted frame does not need", async () => {
  using judging = vi.spyOn(PassCheck.prototype, "judge");
  expect(await numbersAt(recording, [509])).toEqual([509]);
  const sent = [...judging.mock.calls[0]![1].sent].map((stamp) => stamp / 512);
  // Every fourth frame is a P-frame, and the middle one of three B-frames is referred to.
  expect(sent).toEqual([500, 504, 502, 508, 506, 512, 510, 509]);
});

test("frames survive a reader that is slower than the decoder", async () => {
  const numbers: number[] = [];
  for await (const frame of recording.frames(recording.at([0, 1, 900]))) {
    await setTimeout(30);
    numbers.push(readNumber(frame));
  }
  expect(numbers).toEqual([0, 1, 900]);
});

onLinux("an abort closes the file even while nobody is reading, and rejects with its reason", async () => {
  const controller = new AbortController();
  const frames = recording.frames(recording.sample(500), { signal: controller.signal })[Symbol.asyncIterator]();
  await frames.next();
  expect(timesOpen()).toBeGreaterThan(0);
  controller.abort("enough");
  await vi.waitFor(() => expect(timesOpen()).toBe(0), { timeout: 30_000 });
  await expect(frames.next()).rejects.toBe("enough");
});

onLinux.each([0, 5, 20, 60])("an abort %i ms into opening and reading leaves nothing open", async (delay) => {
  const signal = AbortSignal.timeout(delay);
  const readForEver = async (): Promise<void> => {
    for (;;) {
      const opened = await openRecording(recording.path, { signal });
      for await (const frame of opened.frames(opened.sample(3), { signal }))
        expect(readNumber(frame)).toBe(frame.index);
    }
  };
  await expect(readForEver()).rejects.toHaveProperty("name", "TimeoutError");
  expect(timesOpen()).toBe(0);
});

test.each([
  ["drops an iterator", START_READING],
  ["exits while it reads", `${START_READING} process.exit();`],
  [
    "ends a worker thread that is reading",
    `const { Worker } = await import("node:worker_threads");
    const source = \`import(\${JSON.stringify(entry)}).then(async ({ openRecording }) => {
      const recording = await openRecording(\${JSON.stringify(process.argv[1])});
      for (;;) for await (const { index } of recording.frames(recording.sample(40)))
        require("node:worker_threads").parentPort.postMessage(index);
    })\`;
    for (let i = 0; i < 2; i++) {
      const worker = new Worker(source, { eval: true, execArgv: [] });
      await new Promise((resolve, reject) => worker.once("message", resolve).once("error", reject));
      await worker.terminate();
    }`,
  ],
])("a program that %s ends cleanly", (_, body) => {
  expect(runProgram(body)).toMatchObject({ status: 0, stderr: "" });
});

onLinux("a dropped iterator's file is closed once it is collected", () => {
  const body = `const { readdirSync, readlinkSync } = await import("node:fs");
    const isOpen = () => readdirSync("/proc/self/fd").map((name) => "/proc/self/fd/" + name)
      .some((link) => { try { return readlinkSync(link).endsWith(".mp4"); } catch { return false; } });
    await (async () => { ${START_READING} })();
    console.log(isOpen());
    while (isOpen()) await new Promise((resolve) => setTimeout(resolve, 20, gc()));`;
  expect(runProgram(body)).toMatchObject({ status: 0, stdout: "true\n" });
});

test("two reads at once do not disturb each other", async () => {
  const requests = [[999, 3, 500], count(30, 490)];
  expect(await Promise.all(requests.map((indices) => numbersAt(recording, indices)))).toEqual(requests);
});

test("reports progress", async () => {
  const seen: string[] = [];
  const frames = recording.frames(recording.sample(2), {
    onProgress: ({ done, total }) => seen.push(`${done}/${total}`),
  });
  for await (const { index } of frames) seen.push(`frame ${index}`);
  expect(seen).toEqual(["1/2", "frame 0", "2/2", "frame 999"]);
});

test("reading needs no program, and writing names ffmpeg when it is not installed", async () => {
  vi.stubEnv("PATH", at("nowhere"));
  expect(await numbersAt(await openRecording(recording.path), [0])).toEqual([0]);
  await expectRefusal(writeVideo(at("never.mp4"), [drawNumber(0)], { fps: 1 }), "SETUP_REQUIRED", "ffmpeg");
});

test("where the reader cannot be compiled, a video names what is missing, and a folder is still read", async () => {
  const body = `const { openRecording } = await import(entry);
    console.log((await openRecording(${JSON.stringify(await makeFolder(at("frames"), [1, 2]))})).frameCount);
    await openRecording(process.argv[1]).catch(({ code, message }) => console.log(code, message));`;
  const bare = { SURGKIT_CACHE: at("empty"), PATH: "" };
  expect(runProgram(body, bare).stdout).toMatch(/^2\nSETUP_REQUIRED Needed but not .*c\+\+, cmake, make/);
  expect(runProgram(body, { ...bare, LIBAV: at("frames") }).stdout).toMatch(/SETUP_REQUIRED LIBAV is .*avformat.h/);
});

test("an aborted write leaves no file and no process", async () => {
  const controller = new AbortController();
  function* endless(): Generator<RgbImage> {
    for (let number = 0; ; number++) {
      if (number === 30) controller.abort("enough");
      yield drawNumber(number);
    }
  }
  await expect(writeVideo(at("out", "a.mp4"), endless(), { fps: 25, signal: controller.signal })).rejects.toBe(
    "enough",
  );
  expect([readdirSync(at("out")), running()]).toEqual([[], []]);
});
