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

  test("plays a format that browsers lack, from one piece of its preview into the next", async () => {
    await open("#ask?recordings=old.avi");
    await page.getByLabel("Position").fill("7");
    await soon(colourShown).toBe("red");
    await button("Play").click();
    await soon(colourShown).toBe("green");
  });

  test("signs in by its address, keeps the token from the address bar and other ports, and signs in again", async () => {
    const own = await drawnFolder();
    const first = await start(own, { classifier: undefined });
    await open("#ask?recordings=old.avi", { page: first.url });
    await page.getByLabel("Question").fill("Kept?");
    await soon(colourShown).toBe("red");
    const { origin, port } = new URL(first.url);
    expect(page.url()).toBe(`${origin}/#ask?recordings=old.avi`);
    expect(JSON.stringify(await page.context().storageState())).not.toContain(first.token);

    const [tab, neighbour] = [
      await page.context().newPage(),
      createServer((request, response) => response.end(request.headers.cookie ?? "No cookie")),
    ];
    await new Promise((resolve) => neighbour.listen(0, "127.0.0.1", resolve));
    expect(await (await tab.goto(`http://127.0.0.1:${neighbour.address().port}/`)).text()).toBe("No cookie");
    neighbour.close();
    await tab.goto(`${studio.page}#ask`);
    await tab.getByRole("link", { name: "old.avi" }).waitFor();

    await first.close();
    await shows("The studio is not answering");
    expect(await colourShown()).toBe(false);
    await using second = await start(own, { classifier: undefined, port: Number(port) });
    await page.getByLabel("Token").fill(second.page);
    await page.getByLabel("Token").press("Enter");
    await soon(colourShown).toBe("red");
    expect(await page.getByLabel("Question").inputValue()).toBe("Kept?");
    await tab.reload();
    await tab.getByRole("link", { name: "old.avi" }).waitFor();
  });

  test("asks for its token, and says what an empty folder lacks", async () => {
    const token = "a token that is long enough";
    await using locked = await start(scratch(), { token });
    await open("#ask?recordings=absent.mp4", locked);
    await page.getByLabel("Token").fill(token);
    await expectAccessible(page);
    await press("Enter");
    await Promise.all([shows("Put video files"), shows("There is no absent.mp4")]);
    await expectAccessible(page);
  });
});
