// Each flow in a real browser.
import { copyFileSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { openRecording } from "@surgkit/video";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeManifest } from "../../../packages/video/test/numbered.js";
import { executablePath, expectAccessible, launch, openPage, soon } from "./browser.js";
import { drawSpliced, startScreening, suggestText } from "./privacy-support.js";
import { ask, drawVideo, MARKUP, scratch } from "./support.js";

const folder = scratch();
const at = (name) => join(folder, name);
const saved = (name) => JSON.parse(readFileSync(at(`${name}.surgkit.json`), "utf8"));

describe.skipIf(!executablePath)("the privacy view", () => {
  let [studio, browser, page] = [];

  beforeAll(async () => {
    [studio, browser] = await Promise.all([startScreening(folder), launch()]);
  });
  afterAll(() => Promise.all([browser.close(), studio.close()]));

  async function open(name, who = { person: "Ada" }) {
    page = await openPage(browser, studio, `#exclude?recordings=${encodeURIComponent(name)}`, who);
  }
  const button = (name) => page.getByRole("button", { name, exact: typeof name === "string" });
  const field = (name) => page.getByLabel(name, { exact: true });
  const shows = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
  const status = () => page.locator(".privacy-top").getByRole("status").textContent();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  async function drag(from, to) {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to);
    await page.mouse.up();
  }
  /** The brightest channel of what the player is showing, at a share of its width. */
  const colourShown = (across = 0.75) =>
    page.locator("video").evaluate((video, share) => {
      const canvas = new OffscreenCanvas(24, 16).getContext("2d");
      canvas.drawImage(video, 0, 0, 24, 16);
      const pixel = [...canvas.getImageData(24 * share, 8, 1, 1).data];
      return ["red", "green", "blue"].find((_, i) => pixel[i] > 130) ?? (pixel[3] > 0 && "black");
    }, across);

  test("goes through the suggestions by keyboard, marks the recording as checked, and downloads a copy", async () => {
    const name = `${MARKUP}.mp4`;
    await drawSpliced(at(name));
    await open(name, {});
    await button("Look for what to hide").waitFor();
    await suggestText(folder, name);
    await button("Look for what to hide").press("Enter");
    await shows("1 of 4");
    await shows("never been tested with this encoder");
    await press("n", "p");
    await soon(colourShown).toBe("blue");
    await expectAccessible(page);

    await press("a");
    await field("Your name").fill(MARKUP);
    await press("Enter");
    await shows("1 of 3");
    await press("d");
    await shows("1 of 2");
    const lane = await page.locator(".lane:has(.draft-grip)").boundingBox();
    const atSecond = (seconds) => [lane.x + (lane.width * seconds) / 24, lane.y + lane.height / 2];
    await drag(atSecond(22), atSecond(20.5));
    await soon(status).toContain("not saved yet");
    await press("a");
    await shows("Burnt-in text?");
    await press("m");
    await page.locator(".draft-mask:focus").waitFor();
    await press("ArrowRight", "Shift+ArrowDown", "a");
    await soon(status).toBe("Saved.");
    await shows(`Dismissed by ${MARKUP}`);
    expect(saved(name)).toMatchObject({
      exclude: [
        { from: 2, to: 6 },
        { from: 18, to: expect.closeTo(20.5, 1) },
      ],
      masks: [{ x: 3, y: 2, width: 8, height: 5 }],
    });

    await button("Go on to check it").press("Enter");
    await button("Mark as checked").click();
    await shows(`Checked by ${MARKUP}`);
    await press("Space");
    await button("Pause").click();
    await button("Export a de-identified copy").press("Enter");
    await shows("0:17,");
    const [download] = await Promise.all([page.waitForEvent("download"), button("Download the copy").press("Enter")]);
    expect(download.suggestedFilename()).toMatch(/^case-\w+\.mp4$/);
    expect(statSync(await download.path()).size).toBeGreaterThan(500);
    await expectAccessible(page);
    await button("Check the contact sheet").press("Enter");
    await page.frameLocator("iframe").getByText("What the copy shows").waitFor();
    await writeManifest(at(`${name}.surgkit.json`), { ...saved(name), exclude: [{ from: 0, to: 21 }] });
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await shows("so it is refused");
    expect(await page.title()).toContain("Surgkit Studio");
  });

  test("keeps what is typed and drawn through a reload, and a failed save in sight until it is made", async () => {
    await drawVideo(at("drawn.mp4"));
    await open("drawn.mp4", {});
    await field("To").fill("0:08");
    const { x, y, width, height } = await page.locator("video").boundingBox();
    await drag([x + width / 2, y + 1], [x - 5, y + height + 5]);
    await page.reload();
    await button("Exclude span").click();
    await field("Your name").fill("Ben");
    await press("Enter");
    await button("Restore 0:00 to 0:08").waitFor();
    await soon(status).toContain("not saved yet");
    await soon(colourShown).toBe("green");
    await expectAccessible(page);

    await page.route("**/api/privacy/decisions", (route) => route.abort());
    await button("Mask region").click();
    await page.getByRole("link", { name: "Compare" }).click();
    await shows("Not saved: Hiding 12 × 16 at 0, 0 in drawn.mp4");
    await page.unrouteAll();
    await page.goBack();
    await soon(() => colourShown(0.25)).toBe("black");
    expect(saved("drawn.mp4")).toMatchObject({
      exclude: [{ from: 0, to: 8 }],
      masks: [{ x: 0, y: 0, width: 12, height: 16 }],
    });

    await page.route("**/api/privacy/decisions", (route) => route.abort());
    await button("Restore 0:00 to 0:08").waitFor();
    await field("From").first().fill("20");
    await field("To").first().fill("22");
    await button("Exclude span").click();
    await soon(status).toBe("Not saved.");
    page.once("dialog", (dialog) => dialog.accept());
    await button("Give it up").click();
    await soon(status).toBe("");
  });

  test("edits a span in one request, and of one that fails sends again only what it hides", async () => {
    await drawVideo(at("edited.mp4"));
    await writeManifest(at("edited.mp4.surgkit.json"), { exclude: [{ from: 7, to: 12 }] });
    await open("edited.mp4");
    await button("Edit 0:07 to 0:12").click();
    const [request] = await Promise.all([page.waitForRequest("**/decisions"), button("At its start").click()]);
    expect(request.postDataJSON()).toMatchObject({
      hide: { span: { from: 8, to: 12 } },
      restore: { span: { from: 7, to: 12 } },
    });
    await button("Undo the change").click();
    await shows("Editing 0:07 to 0:12");

    await page.route("**/decisions", (route) =>
      route.request().postDataJSON().restore ? route.abort() : route.continue(),
    );
    await field("From").fill("9");
    await field("To").fill("14");
    await soon(status).toContain("not saved yet");
    await press("Enter");
    await shows("Not saved: Changing 0:07 to 0:12");
    await soon(() => saved("edited.mp4").exclude).toEqual([
      { from: 7, to: 12 },
      { from: 9, to: 14 },
    ]);
    await page.reload();
    await shows("Not saved: Changing 0:07 to 0:12");
    await page.unrouteAll();
    await button("Save the change").click();
    await soon(status).toBe("Saved.");
    expect(saved("edited.mp4").exclude).toEqual([{ from: 9, to: 14 }]);
    await page.getByText("Who changed what").click();
    await shows("Changed 0:07 to 0:12 into 0:09 to 0:14");
  });

  test("restores only what was meant, at a double click or two Enters, with the player in sight", async () => {
    await drawVideo(at("restored.mp4"));
    const exclude = Array.from({ length: 9 }, (_, i) => ({ from: 2 * i, to: 2 * i + 1 }));
    const masks = [0, 8, 16].map((x) => ({ x, y: 0, width: 4, height: 4 }));
    await writeManifest(at("restored.mp4.surgkit.json"), { exclude, masks });
    await open("restored.mp4");

    await button("Restore 0:00 to 0:01").scrollIntoViewIfNeeded();
    const { x, y } = await button("Restore 0:00 to 0:01").boundingBox();
    await page.mouse.click(x + 40, y + 10);
    await button("Restored 0:00 to 0:01").waitFor();
    await page.mouse.click(x + 40, y + 10);
    await button("Restore 4 × 4 at 0, 0").press("Enter");
    await button("Restored 4 × 4 at 0, 0").waitFor();
    await press("Enter");
    await button("Restore 0:16 to 0:17").dblclick();
    await button("Restored 0:16 to 0:17").waitFor();
    expect(saved("restored.mp4")).toMatchObject({ exclude: exclude.slice(1, 8), masks: masks.slice(1) });

    await button("Undo 0:00 to 0:01").click();
    await button("Undo 4 × 4 at 0, 0").click();
    await soon(() => saved("restored.mp4")).toMatchObject({
      exclude: exclude.slice(0, 8),
      masks: [...masks.slice(1), masks[0]],
    });
    for (const part of [page.locator("video"), page.locator(".privacy-top")]) {
      const box = await part.boundingBox();
      expect([box.y > 0, box.y + box.height < 800]).toEqual([true, true]);
    }
  });

  test("an answer shows no pictures once its recording is replaced", async () => {
    await drawVideo(at("replaced.mp4"));
    await ask(studio, { recording: "replaced.mp4" });
    page = await openPage(browser, studio, "#ask?recordings=replaced.mp4");
    await page.locator(".reply img").first().waitFor();
    await drawVideo(at("replaced.mp4"));
    await shows("The recording has changed since this was asked");
    expect(await page.locator(".reply img").count()).toBe(0);
  });

  test("edits what an operation's file hides, on the operation's clock", async () => {
    for (const name of ["a.mp4", "b.mp4"]) await drawVideo(at(name));
    await writeManifest(at("b.mp4.surgkit.json"), { exclude: [{ from: 1.5, to: 4 }] });
    await writeManifest(at("whole.surgkit.json"), { files: ["a.mp4", "b.mp4"] });
    await open("whole.surgkit.json");
    await button("Edit 0:25.5 to 0:28").click();
    await field("From").fill("20");
    await shows("This exclusion is in b.mp4");
    await field("From").fill("25");
    await press("Enter");
    await button("Edit 0:25 to 0:28").waitFor();
    expect(saved("b.mp4").exclude).toEqual([{ from: 1, to: 4 }]);
  });

  test("says what else hides the footage, and lifts what no manifest gives any longer", async () => {
    await drawVideo(at("original.mp4"));
    copyFileSync(at("original.mp4"), at("copy.mp4"));
    const exclude = [{ from: 0, to: 8 }];
    for (const name of ["original", "copy"]) await writeManifest(at(`${name}.mp4.surgkit.json`), { exclude });
    await openRecording(at("original.mp4"));
    await open("copy.mp4");
    await button("Restore 0:00 to 0:08").click();
    await shows("0:00 to 0:08 is still hidden, by original.mp4.");

    rmSync(at("original.mp4.surgkit.json"));
    await button("Lift 0:00 to 0:08").click();
    await page.getByTitle("Excluded").first().waitFor({ state: "detached" });
    await field("Position").fill("0");
    await soon(colourShown).toBe("red");
    await page.getByRole("region", { name: "Hidden from elsewhere" }).getByRole("button", { name: /^Undo/ }).click();
    await soon(colourShown).toBe("green");
  });
});
