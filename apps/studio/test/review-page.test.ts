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

  test("says when a pair's clip is partly or wholly excluded", async () => {
    await using own = await start(await drawnFolder());
    await ok(own, "api/exclusions", { body: { recording: "cases/frames", add: { exclude: [{ from: 6, to: 16 }] } } });
    await open("#review?sets=qa", own);
    await page.getByLabel("Your name").fill("A");
    await press("Enter");
    await button("Rate the set's answers").click();
    await shows("Part of this clip is excluded, and is passed over: 0:06 to 0:08.");
    await press("j");
    await shows("All of this clip, 0:08 to 0:16, is excluded");
    expect(await page.locator("video").count()).toBe(0);
    await press("j");
    await soon(colourShown).toBe("blue");
    expect(await page.locator("main").textContent()).not.toContain("excluded");
  });

  test("reviews by keyboard, writes a golden answer blind, and shows agreement", async () => {
    const begin = async (name) => {
      await page.getByLabel("Your name").fill(name);
      await press("Enter");
      await shows(`What will you do, ${name}?`);
      expect(await page.locator("main").textContent()).not.toContain("It is");
      await expectAccessible(page);
      await button("Rate the set's answers").click();
      await shows("Pair 1 of 4");
    };
    await open("#review?sets=qa");
    await begin("First");
    await press("5", "4", "3", "2", "a");
    await shows("Pair 2 of 4");
    await soon(colourShown).toBe("green");
    await press("e");
    await page.getByLabel("Corrected answer").fill("It is lime.");
    await expectAccessible(page);
    await press("Enter");
    await shows("Pair 3 of 4");
    await press("c", "N", "o", "Enter", "r");
    await shows(`It is ${MARKUP}.`);

    await button("Change reviewer").click();
    await begin("Second");
    await press("a");
    await page.getByRole("row", { name: /First and Second 1 1/ }).waitFor();
    // Moving on showed this reviewer the second pair's answer too.
    await shows("It is green.");
    await page.getByLabel("Mode").selectOption("golden");
    await page.getByLabel("Your answer").fill("Mostly blue.");
    expect(await page.locator("main").textContent()).not.toContain("It is");
    await press("Enter");
    await shows("1 of 2 done");
    await expectAccessible(page);
    expect(await readReviews(join(folder, "qa"))).toMatchObject([
      { reviewer: "First", verdict: "accept", ratings: { accuracy: 5, clarity: 4, language: 3, consistency: 2 } },
      { verdict: "edit", edit: { reference: "It is lime." } },
      { verdict: "reject", comment: "No" },
      { reviewer: "Second", verdict: "accept" },
      { pair: { id: "q2" }, golden: "Mostly blue." },
    ]);
  });

  test("compares two runs by task and score, beside the video", async () => {
    const questions = () => page.getByRole("heading", { level: 3 }).allTextContents();
    await open("#compare?runs=runs/blue.jsonl");
    await page.getByLabel("Beside").selectOption("runs/red.jsonl");
    await page.getByLabel("Task").selectOption("late");
    await soon(questions).toEqual(["Which colour is part 3?", "Which colour is part 2?"]);
    await expectAccessible(page);
    await page.getByLabel("At least").fill("99");
    await soon(() => page.locator("dd").allTextContents()).toEqual(["It is blue.", "It is blue.", "It is red."]);
    await soon(colourShown).toBe("blue");
  });

  test("gives a double click's second verdict to no other pair", async () => {
    const own = await drawnFolder();
    await using served = await start(own);
    await open("#review?sets=qa", served);
    await page.getByLabel("Your name").fill("A");
    await press("Enter");
    await button("Rate the set's answers").click();
    await button(/^Reject/).click();
    await shows("Pair 2 of 4");
    await button(/^Reject/).dispatchEvent("click", { detail: 2 });
    await press("a");
    await shows("Pair 3 of 4");
    expect((await readReviews(join(own, "qa"))).map(({ verdict }) => verdict)).toEqual(["reject", "accept"]);
  });
});
