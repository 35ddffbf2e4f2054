// What is on screen, with footage whose frames show their own number.
import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeQuestions } from "@surgkit/datasets";
import { openRecording } from "@surgkit/video";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  allIndices,
  count,
  ffmpeg,
  framesAt,
  H264,
  makeFolder,
  makeVideo,
  readNumber,
  writeManifest,
} from "../../../packages/video/test/numbered.js";
import { executablePath, expectAccessible, launch, openPage, pictureOn, soon } from "./browser.js";
import { ok, scratch, send, start } from "./support.js";

const folder = scratch();
const at = (name) => join(folder, name);
const VP8 = "-c:v libvpx -deadline realtime -b:v 300k";
const SLOWING = "-vf setpts='if(lt(N,30),N/25,1.2+(N-30)/5)/TB' -vsync vfr";
let studio;
let made = 0;

beforeAll(async () => void (studio = await start(folder, { classifier: undefined })));
afterAll(() => studio.close());

/** Each has its own numbers, since an exclusion follows equal footage. */
const video = (name, args = H264, options) => makeVideo(at(name), args, { frames: 60, first: made++, ...options });
const copy = (before, after) => async (name) =>
  ffmpeg([before, ["-i", await video(`source-${made}.mp4`)], "-c:v copy", after, [at(name)]]);
const exclude = (recording, body) => ok(studio, "api/exclusions", { body: { recording, ...body } });

describe("pictures by time", () => {
  test("are of the frame then on screen, never of what is excluded, and refused past their limits", async () => {
    const recording = "stills.mp4";
    await video(recording);
    const old = await ok(studio, "api/recording", { query: { recording } });
    const { version } = await exclude(recording, { add: { exclude: [{ from: 1, to: 2 }] } });
    const frame = (query) => send(studio, "api/frame", { query: { recording, ...query } });
    expect((await frame({ time: 0.11 })).body).toBe((await frame({ index: 2 })).body);
    const frames = [{ time: 2.4, width: 64 }, { time: 1 }, { time: 9 }, {}, { time: 0, width: 5000 }];
    expect((await Promise.all(frames.map(frame))).map(({ status }) => status)).toEqual([200, 410, 400, 400, 400]);

    const stills = (query) => send(studio, "api/stills", { query: { recording, version, width: 96, ...query } });
    const { body } = await stills({ times: "2.01,0.99,0.96" });
    expect([...body.matchAll(/ name="(.*?)"/g)].map(([, time]) => time)).toEqual(["0.96", "2"]);
    const refused = [
      { times: "0,1.5" },
      { times: "1.5", version: old.version },
      { times: "<b>" },
      { times: count(17).fill(0).join() },
      { times: "0,0,0,0", width: 1920 },
      { times: "0", recording: "../outside.mp4" },
    ];
    expect((await Promise.all(refused.map(stills))).map(({ status }) => status)).toEqual([
      410, 409, 400, 400, 400, 403,
    ]);
    const unsigned = await fetch(
      new URL(`/api/stills?recording=${recording}&version=${version}&times=0&width=96`, studio.url),
    );
    expect(unsigned.status).toBe(401);
  });
});

describe("an exclusion that is edited", () => {
  const [before, after] = [{ exclude: [{ from: 0.4, to: 1.4 }] }, { exclude: [{ from: 1, to: 2 }] }];

  test("never shows what it hides both before and after", async () => {
    const recording = "edited.mp4";
    await video(recording);
    await exclude(recording, { add: before });
    const editing = { isDone: false };
    const edited = exclude(recording, { add: after, remove: before }).finally(() => (editing.isDone = true));
    do {
      expect(allIndices(await openRecording(at(recording)))).not.toContain(30);
      expect((await send(studio, "api/frame", { query: { recording, time: 1.2 } })).status).not.toBe(200);
    } while (!editing.isDone);
    expect(await edited).toMatchObject(after);
  });

  test("says that nothing was saved where it cannot write", async () => {
    const recording = "locked.mp4";
    await video(recording);
    await exclude(recording, { add: before });
    // Unlike a folder's permissions, this also stops the superuser.
    symlinkSync(at("absent"), at(`${recording}.surgkit.json.lock`));
    const { body } = await send(studio, "api/exclusions", { body: { recording, add: after, remove: before } });
    expect(body.error.message).toMatch(/^Nothing was saved/);
    expect(await ok(studio, "api/recording", { query: { recording } })).toMatchObject(before);
  });
});

describe.skipIf(!executablePath)("the player", () => {
  let browser;
  beforeAll(async () => void (browser = await launch()));
  afterAll(() => browser.close());

  async function open(hash) {
    const page = await openPage(browser, studio, hash, { person: "Ana" });
    await page.locator(".picture").waitFor();
    return page;
  }
  async function numberOn(page) {
    const picture = await pictureOn(page, 24, 4);
    return picture && readNumber(picture);
  }
  const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
  const clock = (page) => page.getByLabel("Time", { exact: true });
  const timeOn = async (page) => Number(await page.getByLabel("Position").inputValue());
  const param = (page, name) => new URLSearchParams(page.url().split("?").at(-1)).get(name);
  async function press(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
  }
  async function goTo(page, time) {
    await clock(page).fill(String(time));
    await press(page, "Enter");
  }

  test.each([
    ["plain.mp4", true, (name) => video(name, `-f lavfi -i sine=d=3 ${H264}`)],
    ["slowing.webm", true, (name) => video(name, `${SLOWING} ${VP8}`)],
    ["slowing.mp4", false, (name) => video(name, `${SLOWING} ${H264}`)],
    ["late.mp4", false, copy("", "-output_ts_offset 10")],
    ["trimmed.mp4", false, copy("-ss 0.52", "")],
    ["sound-first.mkv", false, copy("-f lavfi -i sine=d=3 -itsoffset 0.5", "")],
    ["broadcast.ts", false, copy("", "")],
  ])("seeks and steps to the frames that the server means of %s, and Here takes those", async (name, direct, make) => {
    await make(name);
    const frames = (await framesAt(await openRecording(at(name)))).map((own) => ({ ...own, number: readNumber(own) }));
    const page = await open(`#exclude?recordings=${name}`);
    const shows = (index) => soon(() => numberOn(page)).toBe(frames.at(index).number);
    const takes = async (end, time) => {
      await click(page, `${end} here`);
      const taken = async () => Number((await page.getByLabel(end, { exact: true }).inputValue()).slice(2));
      await soon(async () => Math.abs((await taken()) - time)).toBeLessThan(1e-3);
    };
    await press(page, "End");
    await shows(-1);
    await goTo(page, (0.1 * frames[27].time + 0.9 * frames[28].time).toFixed(4));
    await shows(27);
    await press(page, ..."......,");
    await shows(32);
    await takes("From", frames[32].time);
    await press(page, "Home", ..."...");
    await shows(3);
    // It is paused as a person would pause it, between two frames.
    await page.locator("video").evaluate((element) => {
      element.click();
      return new Promise((done) => {
        const look = () => (element.currentTime > 0.25 ? done(element.click()) : setTimeout(look, 7));
        look();
      });
    });
    await page.getByText("Loading…").waitFor({ state: "detached" });
    const time = await timeOn(page);
    const paused = frames.findLastIndex((frame) => frame.time < time + 1e-3);
    await shows(paused);
    await takes("From", frames[paused].time);
    expect(await ok(studio, "api/recording", { query: { recording: name } })).toMatchObject({ direct });
  });

  test("crosses gaps and exclusions both ways, and leaves other keys to whoever has them", async () => {
    await makeFolder(at("gaps"), [...count(6), ...count(30, 20)], 700);
    await exclude("gaps", { add: { exclude: [{ from: 22, to: 26 }] } });
    const page = await open("#exclude?recordings=gaps&t=26");
    const moves = { ArrowLeft: 21, ",": 20, "Shift+ArrowLeft": 5, ArrowRight: 20, ".": 21, "Shift+ArrowRight": 31 };
    for (const [key, number] of Object.entries(moves)) {
      await press(page, key);
      await soon(() => numberOn(page)).toBe(700 + number);
    }
    await goTo(page, "1:00");
    await page.getByText("The recording ends at 0:50").waitFor();
    await press(page, "Escape");
    await page.evaluate(() => addEventListener("keydown", (event) => event.preventDefault(), { once: true }));
    await press(page, ".");
    await page.getByLabel("From", { exact: true }).press(".");
    await page.getByRole("button", { name: "A frame back" }).press("Space");
    await soon(() => numberOn(page)).toBe(730);
    await click(page, "Player keys");
    await expectAccessible(page);
  });

  test("plays from one piece into the next, and at 16 times either way with no piece at all", async () => {
    const first = made;
    await video("fast.mp4", H264, { frames: 200, rate: "5" });
    await exclude("fast.mp4", { add: { exclude: [{ from: 20, to: 30 }] } });
    const page = await open("#exclude?recordings=fast.mp4&t=7.6&until=8.5");
    await soon(() => numberOn(page)).toBe(first + 42);
    await page.getByRole("button", { name: "Play", exact: true }).waitFor();
    await page.route("**/api/preview?*", () => undefined);
    await press(page, ..."lllll");
    await soon(() => numberOn(page)).toBe(first + 199);
    await press(page, ..."jjjjj");
    await soon(() => numberOn(page)).toBe(first);
    expect(await page.getByLabel("Speed").inputValue()).toBe("16");
  });

  test("zooms, shows what the pointer is over, and keeps its place through a reload and a change of view", async () => {
    await video("zoomed.mp4", H264, { frames: 100, rate: "1" });
    await exclude("zoomed.mp4", { add: { exclude: [{ from: 70, to: 80 }] } });
    const page = await open("#exclude?recordings=zoomed.mp4&t=40");
    const { x, y, width } = await page.locator(".ruler").boundingBox();
    await page.mouse.move(x + 0.2 * width, y + 5);
    await page.locator(".glimpse canvas").waitFor();
    await page.mouse.move(x + 0.75 * width, y + 5);
    await page.locator(".glimpse").getByText("Excluded").waitFor();
    expect(await page.locator(".glimpse canvas").count()).toBe(0);

    await press(page, "+");
    await soon(() => param(page, "zoom")).toBe("20-70");
    await page.mouse.wheel(width, 0);
    await soon(() => param(page, "zoom")).toBe("50-100");
    await page.reload();
    await page.locator(".ruler").click({ position: { x: 0.21 * width, y: 5 } });
    await soon(async () => Math.floor(await timeOn(page))).toBe(60);
    await page.getByRole("link", { name: "Ask", exact: true }).click();
    await page.getByRole("textbox", { name: /Question/ }).waitFor();
    expect([Math.floor(await timeOn(page)), param(page, "zoom")]).toEqual([60, "50-100"]);
    await page.evaluate(() => (globalThis.location.hash = "#ask?recordings=zoomed.mp4&t=25"));
    await soon(() => param(page, "zoom")).toBe("0-50");
    expect(await clock(page).inputValue()).toBe("0:25.000");
  });

  test("never shows the frame after a clip", async () => {
    await makeFolder(at("sparse"), [0, 9, 10, 19, 28], 800);
    const question = { id: "q", video: at("sparse"), span: { from: 10, to: 11 }, question: "Q?", reference: "A." };
    await writeQuestions(at("qa/test.jsonl"), [question]);
    const page = await openPage(browser, studio, "#review?sets=qa", { person: "Ana" });
    await page.getByRole("button", { name: "Rate the set's answers" }).click();
    await soon(() => numberOn(page)).toBe(810);
    await click(page, "Play");
    const seen = new Set();
    do seen.add(await numberOn(page));
    while (await page.getByRole("button", { name: "Pause", exact: true }).count());
    expect([...seen].filter(Boolean)).toEqual([810]);
    await soon(() => page.locator("video").evaluate(({ duration }) => duration)).toBeLessThan(3.5);
  });

  test("drops what is excluded by hand from every tab, even while the browser has no connection to spare", async () => {
    const first = made;
    await video("watched.mp4");
    const page = await open("#exclude?recordings=watched.mp4");
    const tabs = [page, await page.context().newPage()];
    await tabs[1].goto(page.url());
    for (const tab of tabs) await soon(() => numberOn(tab)).toBe(first);
    await page.locator(".ruler").hover({ position: { x: 20, y: 5 } });
    await page.locator(".glimpse canvas").waitFor();
    for (const tab of tabs) await tab.route("**/api/**", () => undefined);
    await writeManifest(at("watched.mp4.surgkit.json"), { exclude: [{ from: 0, to: 1 }] });
    for (const tab of tabs) await soon(() => numberOn(tab)).toBeNull();
    expect(await page.locator(".glimpse canvas").count()).toBe(0);
  });

  test("finds out by asking, where a proxy passes no sockets", async () => {
    const first = made;
    await video("proxied.mp4");
    const page = await openPage(browser, studio, "#none", { person: "Ana" });
    await page.routeWebSocket(/watch/, (socket) => socket.close());
    await page.goto("about:blank");
    await page.goto(`${studio.page}#exclude?recordings=proxied.mp4`);
    await soon(() => numberOn(page)).toBe(first);
    await writeManifest(at("proxied.mp4.surgkit.json"), { exclude: [{ from: 0, to: 1 }] });
    await soon(() => numberOn(page)).toBe(first + 25);
    renameSync(await video("other.mp4"), at("proxied.mp4"));
    await soon(() => numberOn(page)).toBe(first + 26);
  });
});
