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

  test("restores only what was meant, at a double click or two Enters, and undoes that", async () => {
    await video("restored.mp4");
    const exclude = [0, 1, 2].map((from) => ({ from, to: from + 0.25 }));
    const masks = [0, 8, 16].map((x) => ({ x, y: 0, width: 4, height: 4 }));
    const manifest = await writeManifest(at("restored.mp4.surgkit.json"), { exclude, masks });
    const page = await open("exclude", "restored.mp4");
    const button = (name) => page.getByRole("button", { name, exact: true });
    const saved = () => JSON.parse(readFileSync(manifest, "utf8"));

    const { x, y } = await button("Restore 0:00 to 0:00.25").boundingBox();
    await page.mouse.click(x + 40, y + 10);
    await button("Restored 0:00 to 0:00.25").waitFor();
    await page.mouse.click(x + 40, y + 10);
    await button("Restore 4 × 4 at 0, 0").press("Enter");
    await button("Restored 4 × 4 at 0, 0").waitFor();
    await page.keyboard.press("Enter");
    await button("Restore 0:02 to 0:02.25").dblclick();
    await button("Restored 0:02 to 0:02.25").waitFor();
    expect(saved()).toMatchObject({ exclude: [exclude[1]], masks: masks.slice(1) });

    await click(page, "Undo 0:00 to 0:00.25");
    await click(page, "Undo 4 × 4 at 0, 0");
    await soon(saved).toMatchObject({ exclude: exclude.slice(0, 2), masks: [...masks.slice(1), masks[0]] });
  });

  test("says what else hides the footage, and lifts what no manifest gives any longer", async () => {
    const [first, exclude] = [made, [{ from: 0, to: 1 }]];
    copyFileSync(await video("original.mp4"), at("copy.mp4"));
    for (const name of ["original", "copy"]) await writeManifest(at(`${name}.mp4.surgkit.json`), { exclude });
    await openRecording(at("original.mp4"));
    const page = await open("exclude", "copy.mp4");
    await click(page, "Restore 0:00 to 0:01");
    await page.getByText("0:00 to 0:01 is still hidden, by original.mp4.surgkit.json.").waitFor();
    expect(await page.getByRole("link", { name: "Restore it there" }).getAttribute("href")).toBe(
      "#exclude?recordings=original.mp4",
    );

    rmSync(at("original.mp4.surgkit.json"));
    await soon(() => numberOn(page)).toBe(first + 25);
    await click(page, "Lift 0:00 to 0:01");
    await page.getByTitle("Excluded").waitFor({ state: "detached" });
    await seek(page, 0);
    await soon(() => numberOn(page)).toBe(first);
    await page
      .getByRole("region", { name: "Hidden by other manifests" })
      .getByRole("button", { name: /^Undo/ })
      .click();
    await soon(() => numberOn(page)).toBe(first + 25);
  });
});
