// Each flow in a real browser.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { readReviews } from "@surgkit/datasets";
import axe from "axe-core";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFailed, test } from "vitest";
import { executablePath, launch, newProfile, soon } from "./browser.js";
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

  /** In both themes, one of them on a tablet. */
  async function expectAccessible() {
    await page.evaluate(axe.source);
    for (const [colorScheme, width] of [
      ["dark", 820],
      ["light", 1366],
    ]) {
      await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize({ width, height: 768 })]);
      // The footage has no sound to caption.
      const { violations } = await page.evaluate(() =>
        globalThis.axe.run({ rules: { "video-caption": { enabled: false } } }),
      );
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
      expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
    }
  }

  async function askAbout(question) {
    await page.getByLabel("Question").fill(question);
    await press("Enter");
  }

  test("asks about a phase, seeks to a frame, and keeps and exports the answer", async () => {
    await open("");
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
    await expectAccessible();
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
    await expectAccessible();
  });

  test("plays a format that browsers lack, from one piece of its preview into the next", async () => {
    await open("#ask?recordings=old.avi");
    await page.getByLabel("Position").fill("7");
    await soon(colourShown).toBe("red");
    await button("Play").click();
    await soon(colourShown).toBe("green");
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
      await expectAccessible();
      await button("Ask").click();
      await soon(() => page.getByRole("heading", { level: 3 }).allTextContents()).toEqual([
        "Fourth?",
        "Third?",
        "First?",
      ]);
    },
  );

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
    await expectAccessible();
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
      await expectAccessible();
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
    await expectAccessible();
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
    await expectAccessible();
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
    await expectAccessible();
    await page.getByLabel("At least").fill("99");
    await soon(() => page.locator("dd").allTextContents()).toEqual(["It is blue.", "It is blue.", "It is red."]);
    await soon(colourShown).toBe("blue");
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
    await tab.goto(studio.page);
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

  test("asks for its token, and says what an empty folder lacks", async () => {
    const token = "a token that is long enough";
    await using locked = await start(scratch(), { token });
    await open("#ask?recordings=absent.mp4", locked);
    await page.getByLabel("Token").fill(token);
    await expectAccessible();
    await press("Enter");
    await Promise.all([shows("Put video files"), shows("There is no absent.mp4")]);
    await expectAccessible();
  });
});
