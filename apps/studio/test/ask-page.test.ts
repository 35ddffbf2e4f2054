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

  test("asks about a phase, seeks to a frame, and keeps and exports the answer", async () => {
    await open("#ask");
    await shows("not a medical device");
    await page.getByRole("link", { name: MARKUP }).click();
    await button(/^green, 0:08 to 0:16/).click();
    await soon(colourShown).toBe("green");
    await askAbout(MARKUP);
    await shows("6 frames were sampled, 1 s apart");
    await page.reload();
    await page.getByRole("heading", { name: MARKUP, exact: true }).waitFor();
    for (const mark of ["Not established", "Unverified guess"]) await page.getByText(mark, { exact: true }).waitFor();
    const strip = page.getByRole("list", { name: "Sampled frames" });
    expect([
      await strip.getByRole("button").count(),
      await strip.getByRole("button", { name: /Rank/ }).count(),
    ]).toEqual([6, 2]);
    await strip.getByRole("button").last().click();
    await soon(() => page.getByRole("timer").textContent()).toBe("0:15 / 0:24");
    await soon(() =>
      strip
        .locator("img")
        .last()
        .evaluate((image) => image.naturalWidth),
    ).toBe(192);
    await expectAccessible(page);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Export report" }).click(),
    ]);
    expect(readFileSync(await download.path(), "utf8")).toMatch(/img src=x/);
    expect(readFileSync(await download.path(), "utf8")).not.toMatch(/<img src=x/);
  });

  test("says where a computed answer came from, plays its evidence to its end, and takes a follow-up", async () => {
    const own = scratch();
    await drawVideo(join(own, "case.mp4"));
    const labels = writeLabels(join(own, "phases.csv"), { greenEnds: 9 });
    await using labelled = await start(own, { labels, classifier: undefined });
    await open("#ask?recordings=case.mp4", labelled);
    await askAbout("How long did dissection take?");
    await page.getByText("From labels", { exact: true }).waitFor();
    await shows("Read as");
    await button("Dissection 0:08 to 0:09").click();
    await button("Pause").waitFor();
    await button("Play").waitFor();
    expect(await page.getByLabel("Position").inputValue()).toMatch(/^8\.9/);
    await askAbout("What came after that?");
    await button("Closure 0:09 to 0:24").waitFor();
    await expectAccessible(page);
  });

  test.runIf(process.platform === "linux")(
    "cancels a question, says when the model's process dies, and then answers",
    async () => {
      await open("#ask?recordings=old.avi");
      const waiting = async () => (await ok(studio, "api/status")).questions;
      await askAbout("First?");
      await page.getByRole("heading", { name: "First?" }).waitFor();
      const model = childIn("model");
      // Left stopped, it would hold up every later test.
      onTestFailed(() => void (childIn("model") === model && process.kill(model, "SIGKILL")));
      process.kill(model, "SIGSTOP");
      await askAbout("Second?");
      await soon(waiting).toBe(1);
      // The timeline has its own, for as long as it is being classified.
      await page.locator("form").getByRole("button", { name: "Cancel" }).click();
      await soon(waiting).toBe(0);
      process.kill(model, "SIGCONT");
      await askAbout("Third?");
      await page.getByRole("heading", { name: "Third?" }).waitFor();
      process.kill(model, "SIGSTOP");
      await askAbout("Fourth?");
      await soon(waiting).toBe(1);
      process.kill(model, "SIGKILL");
      await shows("The model's process stopped");
      await expectAccessible(page);
      await button("Ask").click();
      await soon(() => page.getByRole("heading", { level: 3 }).allTextContents()).toEqual([
        "Fourth?",
        "Third?",
        "First?",
      ]);
    },
  );
});
