// The built reader in a process of its own, where a crash, a hang, a leak or a sanitizer's report fails the test.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildAddon, cachePath } from "@surgkit/base/internal";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { addonSpec } from "../../src/libav/addon.js";
import { scratchFolder } from "../numbered.js";
import { makeSeeds } from "../recorders.js";

const at = scratchFolder();
const [MUTATIONS, SANITIZED_MUTATIONS, OPENS] = [3000, 600, 10_000];
const [MOST_BYTES, MOST_SECONDS] = [1e9, 280];
let seeds: string[];

beforeAll(async () => {
  seeds = await makeSeeds(at("seeds"));
  await buildAddon(addonSpec());
  mkdirSync(at("cache"));
  symlinkSync(cachePath("addons"), at("cache", "addons"));
});

/** `body` returns JSON. */
function run(body: string, { limit = "", env = {} } = {}) {
  const file = (name: string): string => JSON.stringify(join(import.meta.dirname, name));
  const script = `import * as video from ${file("../../dist/index.js")};
    import { tryMutations } from ${file("../mutations.js")};
    import fs from "node:fs";
    const seeds = ${JSON.stringify(seeds)};
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  const node = [process.execPath, "--expose-gc", "--input-type=module", "--eval", script];
  const { status, stdout, stderr } = spawnSync("sh", ["-c", `${limit}\nexec "$@"`, "sh", ...node], {
    encoding: "utf8",
    timeout: 1000 * MOST_SECONDS,
    env: { ...process.env, SURGKIT_CACHE: at("cache"), ...env },
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout);
}

describe.skipIf(process.platform !== "linux")("the reader", () => {
  test("reads or refuses each of thousands of mutated files, within a cap on memory and time", () => {
    const body = `const outcomes = await tryMutations(video, seeds, 100, ${MUTATIONS});
      return { ...outcomes, peak: 1024 * process.resourceUsage().maxRSS };`;
    const { read, refused, faults, peak } = run(body, { limit: `ulimit -d ${Math.round((2 * MOST_BYTES) / 1024)}` });
    expect(faults).toEqual([]);
    expect(Math.min(read, refused)).toBeGreaterThan(MUTATIONS / 10);
    expect(peak).toBeLessThan(MOST_BYTES);
  });

  test("gives the address and undefined-behaviour sanitizers nothing to report", async () => {
    vi.stubEnv("SURGKIT_SANITIZERS", "address,undefined");
    await buildAddon(addonSpec()).finally(() => vi.unstubAllEnvs());
    const library = (name: string): string =>
      execFileSync("c++", [`-print-file-name=${name}`])
        .toString()
        .trim();
    const env = {
      SURGKIT_SANITIZERS: "address,undefined",
      LD_PRELOAD: `${library("libasan.so")}:${library("libstdc++.so")}`,
      // Node and libav keep much until they exit. The next test is the one for leaks.
      ASAN_OPTIONS: "detect_leaks=0:allocator_may_return_null=1",
    };
    const body = `for (const seed of seeds) {
        const { width, height } = await video.openRecording(seed);
        const hidden = { masks: [{ x: width - 3, y: height - 3, width: 3, height: 3 }], crop: { x: 1, y: 1, width: width - 1, height: height - 1 } };
        fs.writeFileSync(seed + ".json", JSON.stringify({ format: "surgkit-recording", version: 1, files: [seed], ...hidden }));
        for (const path of [seed, seed + ".json"]) {
          const recording = await video.openRecording(path);
          for await (const frame of recording.frames(recording.sample(3), { resize: { width: 67, height: 5, filter: "bicubic" } }));
          await video.cutClips(recording, [{ path: seed + "-clip.mp4", frames: recording.sample(3), fps: 25 }], { shortSide: 18 });
        }
        fs.rmSync(process.env.SURGKIT_HOME, { recursive: true });
      }
      return tryMutations(video, seeds, ${100 + MUTATIONS}, ${SANITIZED_MUTATIONS});`;
    const { read, faults } = run(`delete process.env.LD_PRELOAD; ${body}`, { env });
    expect(faults).toEqual([]);
    expect(read).toBeGreaterThan(SANITIZED_MUTATIONS / 10);
  });

  test("holds no more memory, files or threads after 10,000 opens", () => {
    const body = `fs.writeFileSync(seeds[0] + ".txt", "These are only words.");
      async function open(times) {
        for (let i = 0; i < times; i++) {
          // Touching a file makes its index be built again.
          if (i % 20 === 0) fs.utimesSync(seeds[i % seeds.length], i, i);
          if (i % 20 === 1) await video.openRecording(seeds[0] + ".txt").catch(() => undefined);
          const recording = await video.openRecording(seeds[i % seeds.length]);
          for await (const frame of recording.frames(recording.at([1, 2]))) if (i % 2) break;
        }
        for (let i = 0; i < 3; i++) await new Promise((resolve) => setTimeout(resolve, 50, gc()));
        const [files, threads] = ["fd", "task"].map((name) => fs.readdirSync("/proc/self/" + name).length);
        return { files, threads, bytes: process.memoryUsage.rss() };
      }
      return [await open(1500), await open(${OPENS})];`;
    const [before, after] = run(body);
    expect([after.files, after.threads]).toEqual([before.files, before.threads]);
    // Two kilobytes an open. A leaked context of libav's is tens of times that.
    expect(after.bytes - before.bytes).toBeLessThan(2000 * OPENS);
  });
});
