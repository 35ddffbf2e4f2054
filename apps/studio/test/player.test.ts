// What is on screen, with footage whose frames show their own number.
import { copyFileSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { openRecording } from "@surgkit/video";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import {
  allIndices,
  count,
  ffmpeg,
  framesAt,
  H264,
  makeVideo,
  readNumber,
  writeManifest,
} from "../../../packages/video/test/numbered.js";
import { executablePath, launch, newProfile, soon } from "./browser.js";
import { ask, ok, scratch, start } from "./support.js";

const folder = scratch();
const at = (name) => join(folder, name);
const VP8 = "-c:v libvpx -deadline realtime -b:v 300k";
const SLOWING = "-vf setpts='if(lt(N,30),N/25,1.2+(N-30)/5)/TB' -vsync vfr";

describe.skipIf(!executablePath)("the player", () => {
  let [studio, browser, profile] = [];
  let made = 0;

  beforeAll(async () => {
    [studio, browser] = await Promise.all([start(folder, { classifier: undefined }), launch()]);
    profile = await newProfile(browser);
  });
  afterEach(() => Promise.all(profile.pages().map((page) => page.close())));
  afterAll(() => Promise.all([browser.close(), studio.close()]));

  /** Each has its own numbers, since an exclusion follows equal footage. */
  const video = (name, args = H264, frames = 60) => makeVideo(at(name), args, { frames, first: made++ });
  const copy = (before, after) => async (name) =>
    ffmpeg([before, ["-i", await video(`source-${made}.mp4`)], "-c:v copy", after, [at(name)]]);

  async function open(view, recording) {
    const page = await profile.newPage();
    await page.goto(`${studio.page}#${view}?recordings=${recording}`);
    return page;
  }

  /** Null where the element is empty. */
  async function numberOn(page) {
    const data = await page.locator("video").evaluate((element) => {
      if (element.readyState < 2) return null;
      const canvas = new OffscreenCanvas(24, 4).getContext("2d");
      canvas.drawImage(element, 0, 0, 24, 4);
      return [...canvas.getImageData(0, 0, 24, 4).data].filter((_, i) => i % 4 < 3);
    });
    return data && readNumber({ width: 24, height: 4, data: Uint8Array.from(data) });
  }

  async function seek(page, time) {
    await page.getByLabel("Position").evaluate((slider, value) => {
      slider.value = value;
      slider.dispatchEvent(new Event("input"));
    }, time);
    await page.getByText("Loading…").waitFor({ state: "detached" });
  }

  const click = (page, name) => page.getByRole("button", { name, exact: true }).click();

  test.each([
    ["plain.mp4", true, (name) => video(name, `-f lavfi -i sine=d=3 ${H264}`)],
    ["slowing.webm", true, (name) => video(name, `${SLOWING} ${VP8}`)],
    ["slowing.mp4", false, (name) => video(name, `${SLOWING} ${H264}`)],
    ["late.mp4", false, copy("", "-output_ts_offset 10")],
    ["trimmed.mp4", false, copy("-ss 0.52", "")],
    ["sound-first.mkv", false, copy("-f lavfi -i sine=d=3 -itsoffset 0.5", "")],
    ["broadcast.ts", false, copy("", "")],
  ])("shows the frames that the server means of %s, and Here excludes those", async (name, direct, make) => {
    await make(name);
    const recording = await openRecording(at(name));
    const frames = (await framesAt(recording)).map((frame) => ({ time: frame.time, number: readNumber(frame) }));
    const [page, served] = [
      await open("exclude", name),
      await ok(studio, "api/recording", { query: { recording: name } }),
    ];
    const reaches = async (index, share = 0) => {
      await seek(page, frames[index].time + share * ((frames[index + 1]?.time ?? 0) - frames[index].time));
      await soon(() => numberOn(page)).toBe(frames[index].number);
    };
    await reaches(frames.length - 1);
    await reaches(35, 0.9);
    await click(page, "To here");
    await reaches(3, 0.5);
    // It is paused as a person would pause it, between two frames.
    await page.locator("video").evaluate((element) => {
      element.click();
      return new Promise((done) => {
        const look = () =>
          element.currentTime > 0.25 ? done(element.click()) : element.requestVideoFrameCallback(look);
        look();
      });
    });
    await click(page, "From here");
    const number = await numberOn(page);
    const first = frames.findIndex((frame) => frame.number === number);
    await soon(() => page.getByLabel("From", { exact: true }).inputValue()).not.toBe("");
    await click(page, "Exclude span");
    await page.getByText("Saved.").waitFor();
    expect(allIndices(await openRecording(at(name)))).toEqual(count(frames.length).filter((i) => i < first || i > 35));
    expect(served).toMatchObject({ direct });
  });

  test("shows no pictures for an answer whose recording has been replaced", async () => {
    await video("replaced.mp4");
    await ask(studio, { recording: "replaced.mp4" });
    const page = await open("ask", "replaced.mp4");
    await page.locator(".strip img").first().waitFor();
    renameSync(await video("other.mp4"), at("replaced.mp4"));
    await page.getByText("The recording has changed since this was asked").first().waitFor();
    expect(await page.locator("img").count()).toBe(0);
  });

  test("drops what is excluded by hand from every tab, even while the browser has no connection to spare", async () => {
    const [recording, first] = ["watched.mp4", made];
    await video(recording);
    await ask(studio, { recording });
    const tabs = [];
    for (const view of ["ask", "exclude"]) tabs.push(await open(view, recording));
    const pictures = () =>
      tabs[0].locator(".strip img").evaluateAll((all) => all.filter((one) => one.naturalWidth).length);
    await tabs[0].locator(".strip").scrollIntoViewIfNeeded();
    await soon(pictures).toBe(6);
    for (const tab of tabs) await soon(() => numberOn(tab)).toBe(first);
    for (const tab of tabs) await tab.route("**/api/**", () => undefined);

    await writeManifest(at(`${recording}.surgkit.json`), { exclude: [{ from: 0, to: 1 }] });
    for (const tab of tabs) await soon(() => numberOn(tab)).toBeNull();
    await soon(() => tabs[0].locator(".strip").getByText("Excluded").count()).toBe(3);
    expect(await pictures()).toBe(0);
  });

  test("finds out by asking, where a proxy passes no sockets", async () => {
    const first = made;
    await video("proxied.mp4");
    const page = await profile.newPage();
    await page.routeWebSocket(/watch/, (socket) => socket.close());
    await page.goto(`${studio.page}#ask?recordings=proxied.mp4`);
    await soon(() => numberOn(page)).toBe(first);
    await writeManifest(at("proxied.mp4.surgkit.json"), { exclude: [{ from: 0, to: 1 }] });
    await soon(() => numberOn(page)).toBe(first + 25);
  });
});
