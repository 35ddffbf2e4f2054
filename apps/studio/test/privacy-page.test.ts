// Each flow in a real browser.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { readReviews } from "@surgkit/datasets";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFailed, test } from "vitest";
import { executablePath, expectAccessible, launch, newProfile, soon } from "./browser.js";
import { childIn, drawnFolder, drawVideo, MARKUP, ok, scratch, start, writeLabels } from "./support.js";

describe.skipIf(!executablePath)("the page", () => {
  let [folder, studio, browser, page] = [];
  const faults = [];

  beforeAll(async () => {
    folder = await drawnFolder();
    [studio, browser] = await Promise.all([start(folder), launch()]);
  });
  afterEach(async () => {
    expect([await page.title(), faults.splice(0)]).toEqual([expect.stringContaining("Surgkit Studio"), []]);
    await page.context().close();
  });
  afterAll(() => Promise.all([browser.close(), studio.close()]));

  async function open(hash, { page: address } = studio) {
    page = await (await newProfile(browser)).newPage();
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().includes(new URL(address).origin) || faults.push(request.url()));
    page.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
    await page.goto(address + hash);
  }

  const button = (name) => page.getByRole("button", { name, exact: typeof name === "string" });
  const shows = (text) => page.getByText(text).first().waitFor();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  /** The brightest channel of what the player is showing, at a share of its width. */
  const colourShown = (across = 0.75) =>
    page.locator("video").evaluate((video, share) => {
      const canvas = new OffscreenCanvas(24, 16).getContext("2d");
      canvas.drawImage(video, 0, 0, 24, 16);
      const pixel = [...canvas.getImageData(24 * share, 8, 1, 1).data];
      return ["red", "green", "blue"].find((_, i) => pixel[i] > 130) ?? (pixel[3] > 0 && "black");
    }, across);

  async function askAbout(question) {
    await page.getByLabel("Question").fill(question);
    await press("Enter");
  }

  test("excludes a span and masks a region, in the manifest and in the player", async () => {
    await open("#exclude?recordings=old.avi");
    await page.getByLabel("To", { exact: true }).fill("0:08");
    await button("Exclude span").click();
    await button("Restore 0:00 to 0:08").waitFor();
    await soon(colourShown).toBe("green");
    const { x, y, width, height } = await page.locator("video").boundingBox();
    await page.mouse.move(x + width / 2, y + 1);
    await page.mouse.down();
    await page.mouse.move(x - 5, y + height + 5);
    await page.mouse.up();
    await button("Mask region").click();
    await soon(() => colourShown(0.25)).toBe("black");
    const saved = JSON.parse(readFileSync(join(folder, "old.avi.surgkit.json"), "utf8"));
    expect(saved).toMatchObject({ exclude: [{ from: 0, to: 8 }], masks: [{ x: 0, y: 0, width: 12, height: 16 }] });
    await expectAccessible(page);
  });

  test("takes the frame on screen into a span, from a time between two frames", async () => {
    await open(`#exclude?recordings=${encodeURIComponent(`${MARKUP}.mp4`)}`);
    await page.getByLabel("Position").fill("8.6");
    await soon(colourShown).toBe("green");
    await button("From here").click();
    await button("To here").click();
    await soon(() =>
      Promise.all(["From", "To"].map((end) => page.getByLabel(end, { exact: true }).inputValue())),
    ).toEqual(["0:08", "0:09"]);
  });
});
