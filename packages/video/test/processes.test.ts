import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { openRecording, writeVideo, type Recording, type RgbImage } from "@surgkit/video";
import { afterEach, beforeAll, expect, test, vi } from "vitest";
import { count, drawNumber, expectRefusal, H264, makeVideo, numbersAt, readNumber, scratchFolder } from "./numbered.js";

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

test("it seeks to distant frames, decodes through to near ones, and waits for its reader", async () => {
  const frames = recording.frames(recording.at([...count(100, 100), ...count(100, 800)]))[Symbol.asyncIterator]();
  expect(readNumber((await frames.next()).value)).toBe(100);
  expect(
    running()
      .map((line) => /-ss (\d+).*-frames:v (\d+)/.exec(line)!.slice(1).join())
      .sort(),
  ).toEqual(["32,100", "4,100"]);
  await frames.return!();
  expect(running()).toEqual([]);
});

test("frames survive a reader that is slower than ffmpeg's exit", async () => {
  const numbers: number[] = [];
  for await (const frame of recording.frames(recording.at([0, 1, 900]))) {
    await vi.waitFor(() => expect(running()).toEqual([]), { timeout: 30_000 });
    numbers.push(readNumber(frame));
  }
  expect(numbers).toEqual([0, 1, 900]);
});

test("an abort ends ffmpeg even while nobody is reading, and rejects with its reason", async () => {
  const controller = new AbortController();
  const frames = recording.frames(recording.sample(500), { signal: controller.signal })[Symbol.asyncIterator]();
  await frames.next();
  expect(running()).toHaveLength(1);
  controller.abort("enough");
  await vi.waitFor(() => expect(running()).toEqual([]), { timeout: 30_000 });
  await expect(frames.next()).rejects.toBe("enough");
});

test.each([0, 20, 60, 120])("an abort %i ms into opening and reading leaves no process", async (delay) => {
  const signal = AbortSignal.timeout(delay);
  const readForEver = async (): Promise<void> => {
    for (;;) {
      const opened = await openRecording(recording.path, { signal });
      for await (const frame of opened.frames(opened.sample(3), { signal }))
        expect(readNumber(frame)).toBe(frame.index);
    }
  };
  await expect(readForEver()).rejects.toHaveProperty("name", "TimeoutError");
  expect(running()).toEqual([]);
});

test("a program that drops an iterator still exits, and takes ffmpeg with it", async () => {
  const script = `
    const { openRecording } = await import(${JSON.stringify(join(import.meta.dirname, "../src/index.ts"))});
    const recording = await openRecording(process.argv[1]);
    await recording.frames(recording.sample(500))[Symbol.asyncIterator]().next();`;
  const args = ["--import=tsx", "--input-type=module", "--eval", script, recording.path];
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: "utf8", timeout: 60_000 });
  expect(status, stderr).toBe(0);
  await vi.waitFor(() => expect(running()).toEqual([]), { timeout: 30_000 });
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

test("names ffmpeg when it is not installed", async () => {
  vi.stubEnv("PATH", at("nowhere"));
  await expectRefusal(openRecording(recording.path), "SETUP_REQUIRED", "ffmpeg");
  await expectRefusal(numbersAt(recording, [0]), "SETUP_REQUIRED", "ffmpeg");
  await expectRefusal(writeVideo(at("never.mp4"), [drawNumber(0)], { fps: 1 }), "SETUP_REQUIRED", "ffmpeg");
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
