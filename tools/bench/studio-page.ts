// The editor in Chromium, on a recording of three hours with 2,000 segments.
import { findProgram } from "@surgkit/base/internal";
import { chromium, type Page } from "playwright-core";
import type { BenchCase, BenchResult } from "./benchmark.js";
import { showProgress } from "./progress.js";
import { failure, post, quantile, read, type Served } from "./studio-client.js";

export const LONG = { recording: "three-hours.mp4", seconds: 10_800, segments: 2000 };
const PERSON = "Benchmark";
const CLASSES = ["Preparation", "Dissection", "Clipping", "Closure"];
const SEEKS = 21;
const DRAG_MOVES = 240;
const BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];

const LENGTH = LONG.seconds / LONG.segments;
const startOf = (segment: number): number => Number((segment * LENGTH).toFixed(3));

async function mark(url: string): Promise<void> {
  const change = { do: "add task", name: "step", multiLabel: false, classes: CLASSES };
  await post(`${url}api/tasks`, { id: "benchmark-task", author: PERSON, change });
  const after = Array.from({ length: LONG.segments }, (_, i) => ({
    ...{ from: startOf(i), to: startOf(i + 1) },
    ...{ label: CLASSES[i % CLASSES.length], source: "labelled" },
  }));
  const changes = [{ task: "step", before: [], after }];
  await post(`${url}api/labels`, { id: "benchmark-marks", recording: LONG.recording, author: PERSON, changes });
}

// These run in the page, and are text so that no compiler's helpers get into them.
/** From following a link to a moment until the screen has been drawn with its frame. The badge shows until then. */
const seekTo = (time: number): string => `(async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const address = new URLSearchParams(location.hash.split("?")[1]);
  address.set("t", ${time});
  const start = performance.now();
  const followed = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  location.hash = "label?" + address;
  await followed;
  do await frame(); while (document.querySelector(".stage .badge"));
  await frame();
  return { milliseconds: performance.now() - start, problem: document.querySelector(".screen .problem")?.textContent };
})()`;
const TIME_FRAMES = `window.frameTimes = [];
  requestAnimationFrame(function note(time) { frameTimes.push(time); requestAnimationFrame(note); });`;

/** Nine in ten are quicker. No two are near each other, so nothing has been loaded or cut beforehand. */
async function timeSeeks(page: Page, name: string, offset: number): Promise<BenchCase> {
  const times: number[] = [];
  for (let i = 1; i <= SEEKS; i++) {
    const time = Number((100 + ((offset + i * 0.618034) % 1) * (LONG.seconds - 200)).toFixed(2));
    const { milliseconds, problem } = await page.evaluate<{ milliseconds: number; problem?: string }>(seekTo(time));
    if (problem) throw failure(`A seek to ${time} s failed: ${problem}`);
    const clock = await page.getByRole("textbox", { name: "Time", exact: true }).inputValue();
    const shown = clock.split(":").reduce((total, part) => 60 * total + Number(part), 0);
    if (!(Math.abs(shown - time) < 0.1)) throw failure(`A seek to ${time} s went to ${clock}.`);
    times.push(milliseconds);
    await page.waitForTimeout(400);
  }
  return { name, ours: quantile(times, 0.9), peer: 500, unit: "ms", target: 1 };
}

async function frameLengths(page: Page, during: () => Promise<void>): Promise<number[]> {
  await page.evaluate("frameTimes.length = 0");
  await during();
  const times = await page.evaluate<number[]>("frameTimes");
  return times.slice(1).map((time, i) => time - times[i]!);
}

/** With a quarter of an hour in sight, in which a boundary can still be taken hold of. */
async function timeDrag(page: Page, url: string): Promise<BenchCase> {
  const [from, to] = [startOf(1000), startOf(1160)];
  await page.evaluate(`location.hash = "label?recordings=${LONG.recording}&t=${from}&zoom=${from}-${to}"`);
  await page.evaluate(TIME_FRAMES);
  const pace = quantile(await frameLengths(page, () => page.waitForTimeout(2000)), 0.5);
  const lane = (await page.getByRole("img", { name: `step by ${PERSON}` }).boundingBox())!;
  const [x, y] = [lane.x + lane.width / 2 - 1, lane.y + lane.height / 2];
  const labels = (): Promise<string> => read(`${url}api/labels?recording=${LONG.recording}`);
  const before = await labels();
  await page.mouse.move(x, y);
  await page.mouse.down();
  const lengths = await frameLengths(page, async () => {
    for (let move = 1; move <= DRAG_MOVES; move++) await page.mouse.move(x + 8 * Math.cos(move / 6) - 12, y);
  });
  await page.mouse.up();
  await page.waitForTimeout(2000);
  if ((await labels()) === before) throw failure("The drag moved nothing.");
  // A frame that is missed doubles the time, and the clock's own jitter is less than this allows.
  return { name: "drag", ours: quantile(lengths, 0.95), peer: pace, unit: "ms", target: 0.9 };
}

export async function inBrowser({ url, page: address }: Served): Promise<BenchResult> {
  const executablePath = BROWSERS.map((name) => findProgram(name)).find(Boolean);
  if (!executablePath)
    return { cases: [], skipped: ["seek", "drag"].map((name) => ({ name, reason: "needs Chromium" })) };
  showProgress({ stage: "Seeking and dragging in three hours" });
  await mark(url);
  await using browser = await chromium.launch({ executablePath });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(120_000);
  await page.addInitScript(`localStorage.reviewer = "${PERSON}"`);
  const opened = async (): Promise<void> => {
    await page.getByRole("img", { name: `step by ${PERSON}` }).waitFor();
    await page.evaluate(seekTo(60));
  };
  await page.goto(`${address}#label?recordings=${LONG.recording}&task=step`);
  await opened();
  const plain = await timeSeeks(page, "seek", 0);
  const drag = await timeDrag(page, url);
  // From now on the file itself is never served.
  await post(`${url}api/exclusions`, { recording: LONG.recording, add: { exclude: [{ from: 10, to: 20 }] } });
  await page.goto("about:blank");
  await page.goto(`${address}#label?recordings=${LONG.recording}&task=step`);
  await opened();
  return { cases: [plain, await timeSeeks(page, "seek with an exclusion", 0.01), drag], skipped: [] };
}
