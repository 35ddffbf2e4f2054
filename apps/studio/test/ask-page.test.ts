// Asking, in a real browser.
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ffmpeg } from "../../../packages/video/test/numbered.js";
import { executablePath, expectAccessible, launch, openPage, soon } from "./browser.js";
import { ask, childIn, drawVideo, MARKUP, ok, scratch, start, writeLabels } from "./support.js";

describe.skipIf(!executablePath)("asking", () => {
  let [folder, studio, browser, page] = [];

  beforeAll(async () => {
    folder = scratch();
    for (const name of [MARKUP, "case", "summed", "slow"]) await drawVideo(join(folder, `${name}.mp4`));
    await ffmpeg(["-f lavfi -i testsrc=size=64x48:rate=1:duration=70 -pix_fmt yuv420p", [join(folder, "full.mp4")]]);
    const labels = writeLabels(join(folder, "phases.csv"), { greenEnds: 9 });
    const predictions = writeLabels(join(scratch(), "predicted.csv"), { names: ["summed"] });
    [studio, browser] = await Promise.all([start(folder, { labels, predictions }), launch()]);
  });
  afterAll(() => Promise.all([browser.close(), studio.close()]));

  const open = async (name) =>
    (page = await openPage(browser, studio, `#ask?recordings=${encodeURIComponent(name)}.mp4`));
  const button = (name) => page.getByRole("button", { name, exact: typeof name === "string" });
  const shows = (text) => page.getByText(text).first().waitFor();
  const field = () => page.getByLabel("Question", { exact: true });
  const answered = () => page.getByRole("region", { name: "Answers" }).getByRole("heading").allTextContents();
  const stopsAt = (pattern) => soon(() => new URLSearchParams(page.url().split("?").at(-1)).get("t")).toMatch(pattern);

  async function askAbout(question) {
    await field().fill(question);
    await button("Ask").click();
  }
  async function downloaded(name) {
    const [download] = await Promise.all([page.waitForEvent("download"), button(name).click()]);
    return readFileSync(await download.path(), "utf8");
  }

  test("asks a model about a phase, keeps the answer, and exports it only while the file is there", async () => {
    await open(MARKUP);
    await button(/^green, 0:08 to 0:16/).click();
    await askAbout(MARKUP);
    await shows("6 frames were sampled, 1 s apart");
    await page.reload();
    await page.getByRole("heading", { name: MARKUP, exact: true }).waitFor();
    for (const mark of ["Not established", "Unverified guess"]) await page.getByText(mark, { exact: true }).waitFor();
    expect(await page.locator(".reply").textContent()).not.toMatch(/"surgkit |--[a-z]/);
    await page.getByRole("link", { name: "Label this operation" }).waitFor();
    const strip = page.getByRole("list", { name: "Sampled frames" });
    expect(await strip.getByRole("button", { name: /Rank/ }).count()).toBe(2);
    await strip.getByRole("button").last().click();
    await stopsAt(/^15/);
    await expectAccessible(page);
    expect(await downloaded("Export report")).toMatch(/^(?![^]*<img src=x)[^]*img src=x/);

    const masks = [{ x: 0, y: 0, width: 4, height: 4 }];
    await ok(studio, "api/exclusions", { body: { recording: `${MARKUP}.mp4`, add: { masks } } });
    await shows("Withdrawn");
    expect(await downloaded("Export report")).toContain("The model saw the unmasked picture");

    const downloads = [];
    page.on("download", (download) => downloads.push(download));
    renameSync(join(folder, `${MARKUP}.mp4`), join(scratch(), "moved.mp4"));
    await shows("cannot be opened");
    await button("Export report").click();
    await page.locator(".reply").getByRole("alert").getByText("It may have been moved").waitFor();
    expect(downloads).toEqual([]);
  });

  test("suggests questions, says where an answer came from, plays its evidence, and takes a follow-up", async () => {
    await open("case");
    await button("How long did Closure take?").waitFor();
    await askAbout("How long did dissection take?");
    await page.getByText("From labels", { exact: true }).waitFor();
    await button("Dissection 0:08 to 0:09").click();
    await stopsAt(/^8/);
    await askAbout("What came after that?");
    await page.getByTitle("Play Closure 0:09 to 0:24").waitFor();
    await button("Which phase was longest?").click();
    await soon(answered).toEqual([
      "How long did dissection take?",
      "What came after that?",
      "Which phase was longest?",
    ]);
    await expectAccessible(page);
  });

  test("drafts a summary that marks predictions, plays, is copied, and is drafted again after an exclusion", async () => {
    await open("summed");
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await button("Draft the summary").click();
    await page.getByText("Predicted", { exact: true }).first().waitFor();
    await button("Closure 0:16 to 0:24").first().click();
    await stopsAt(/^(1[6-9]|2\d)/);
    await button("Copy").click();
    await button("Copied").waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
      /Summary of summed[^]*nobody has checked/,
    );
    await expectAccessible(page);
    await ok(studio, "api/exclusions", { body: { recording: "summed.mp4", add: { exclude: [{ from: 16, to: 24 }] } } });
    await shows("What is not known");
    expect(await button(/^Closure/).count()).toBe(0);
    expect(await downloaded("Download as a page")).toMatch(/^(?![^]*(closure|<video|\.mp4))[^]*Dissection/i);
  });

  test("keeps the picture and the question in sight with ten answers, and loads only the frames in sight", async () => {
    for (let i = 1; i <= 10; i++)
      await ask(studio, { recording: "full.mp4", question: `Why ${i}?`, frames: i < 10 ? 1 : 64 });
    await open("full");
    const strip = page.getByRole("list", { name: "Sampled frames" });
    await strip.getByRole("button").first().click();
    expect(await strip.getByRole("button").count()).toBe(64);
    await strip.locator("img").first().waitFor();
    expect(await strip.locator("img").count()).toBeLessThan(64);
    for (const part of [page.locator("video").first(), field()]) {
      const { y, height } = await part.boundingBox();
      expect([y >= 0, y + height <= 800]).toEqual([true, true]);
    }
  });

  test.runIf(process.platform === "linux")("a running question outlasts the page, a cancel and a crash", async () => {
    await open("slow");
    await askAbout("First?");
    await soon(answered).toEqual(["First?"]);
    const model = childIn("model");
    // Left stopped, it would hold up the studio's close.
    onTestFinished(() => void (childIn("model") === model && process.kill(model, "SIGKILL")));
    const waiting = async () => (await ok(studio, "api/status")).questions;
    const cancel = () => page.getByRole("region", { name: "Answers" }).getByRole("button", { name: "Cancel" });

    process.kill(model, "SIGSTOP");
    await askAbout("Second?");
    await soon(() => field().inputValue()).toBe("");
    await field().fill("Half typed");
    await button(/^About the whole/).click();
    await page.getByLabel("From", { exact: true }).fill("0:04");
    await page.getByRole("link", { name: "Find", exact: true }).click();
    await page.reload();
    await page.getByRole("link", { name: "Ask", exact: true }).click();
    await cancel().waitFor();
    await button("About 0:04 to 0:24").waitFor();
    expect(await field().inputValue()).toBe("Half typed");
    process.kill(model, "SIGCONT");
    await soon(answered).toEqual(["First?", "Second?"]);

    process.kill(model, "SIGSTOP");
    await askAbout("Third?");
    await soon(waiting).toBe(1);
    await soon(() => field().inputValue()).toBe("");
    await cancel().click();
    await soon(waiting).toBe(0);
    await soon(() => field().inputValue()).toBe("Third?");
    process.kill(model, "SIGCONT");
    await cancel().waitFor({ state: "hidden" });

    process.kill(model, "SIGSTOP");
    await askAbout("Fourth?");
    await soon(waiting).toBe(1);
    process.kill(model, "SIGKILL");
    await page.getByRole("region", { name: "Answers" }).getByText("The model's process stopped").waitFor();
    await expectAccessible(page);
    await button("Ask again").click();
    await soon(answered).toEqual(["First?", "Second?", "Fourth?"]);
  });
});
