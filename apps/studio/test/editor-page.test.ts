import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { STAMP, writeTimeline } from "@surgkit/timeline/format";
import { openRecording, provenanceOf } from "@surgkit/video";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { journalOf } from "../src/labels/journal.js";
import { executablePath, expectAccessible, launch, openPage, signIn, soon } from "./browser.js";
import { clientOf, COLOURED, configOf, folderOf, mark, PHASE } from "./labels-support.js";
import { drawVideo, MARKUP, ok, start, startApart } from "./support.js";

const NAMES = ["first", "tools", "edited", "offline", "shared", "predicted", "imported", "third", "renamed"];
let folder, studio, browser, client;

const button = (page, name) => page.getByRole("button", { name, exact: true });
const saveState = (page) => page.getByRole("status", { name: "Whether your labels are saved" });
const type = (page, keys) => page.keyboard.type(keys);

async function open(name, more = "&task=phase") {
  if (name !== "first") await client.tasks({ do: "add task", ...PHASE });
  const page = await openPage(browser, studio, `#label?recordings=${name}.mp4${more}`, { person: "Ann" });
  await page.locator(".labelling").waitFor();
  return page;
}

/** All by keyboard, and with no wait for the picture. */
const goTo = (page, time) => type(page, `g${time}\n`);

/** What is on disk when the page says that all is saved. */
async function saved(page, name, track = "phase Ann") {
  await soon(() => saveState(page).innerText()).toBe("Saved");
  return (await client.tracks(`${name}.mp4`))[track];
}

async function pointAt(page, lane, time) {
  const { x, y, width } = await page.getByRole("img", { name: lane }).boundingBox();
  return { x: x + (width * time) / 24, y: y + 8 };
}

async function drag(page, from, to) {
  const [start, end] = [await pointAt(page, "phase by Ann", from), await pointAt(page, "phase by Ann", to)];
  await page.mouse.move(start.x, start.y);
  await page.mouse.down();
  await page.mouse.move(end.x, end.y, { steps: 2 });
  await page.mouse.up();
}

describe.skipIf(!executablePath)("the timeline editor", () => {
  beforeAll(async () => {
    folder = await folderOf(...NAMES.map((name) => `${name}.mp4`));
    [studio, browser] = await Promise.all([start(folder), launch()]);
    client = clientOf(studio);
  });
  afterAll(() => Promise.all([browser?.close(), studio?.close()]));

  it("leads a new user to a task, and marks phases by key", async () => {
    const page = await open("first");
    await page.getByLabel("Name of a task of your own").fill("phase");
    await page.getByLabel("Its classes, one on each line").fill("Red\n Green \n\nBlue");
    await page.reload();
    await button(page, "Add the task").waitFor();
    await expectAccessible(page);
    await button(page, "Add the task").click();
    await page.getByRole("group", { name: "Classes of phase" }).waitFor();
    await type(page, "1..");
    await goTo(page, 20);
    expect(await saved(page, "first")).toMatch(/^Red 0-[123]$/);

    await page.waitForURL(/[?&]t=20/);
    await page.reload();
    await page.getByText(/^Red stops at/).waitFor();
    await goTo(page, 8);
    await type(page, "2");
    await goTo(page, 21);
    await type(page, "3lll");
    await soon(() => saved(page, "first")).toBe("Red 0-8, Green 8-21, Blue 21-24");
    await button(page, "Play").waitFor();
    await goTo(page, 16);
    await type(page, "3");
    expect(await saved(page, "first")).toBe("Red 0-8, Green 8-16, Blue 16-24");

    await page.reload();
    await button(page, "Undo").click();
    expect(await saved(page, "first")).toBe("Red 0-8, Green 8-21, Blue 21-24");
    await page.keyboard.press("Control+Shift+Z");
    expect(await saved(page, "first")).toBe("Red 0-8, Green 8-16, Blue 16-24");
  });

  it("switches several classes, among many, and keeps their names as text", async () => {
    const classes = [...Array.from({ length: 10 }, (_, i) => `Tool ${i + 1}`), MARKUP];
    await client.tasks({ do: "add task", name: "tools", multiLabel: true, classes });
    const page = await open("tools", "&task=tools");
    await page.keyboard.press("Shift+Digit1");
    await goTo(page, 10);
    await page.keyboard.press("Shift+Digit1");
    await type(page, "fimg\n");
    await saved(page, "tools");
    await type(page, ".");
    await soon(() => saved(page, "tools", "tools Ann")).toBe(`Tool 10 0-10, null 10-12, ${MARKUP} 10-12`);

    await button(page, "Tasks").click();
    await page.getByLabel("Name of Tool 10").fill("Hook");
    await page.keyboard.press("Enter");
    await button(page, "Remove Hook").click();
    await page.getByText("“Hook” is marked in tools.mp4 by Ann").waitFor();
    await button(page, "Remove Tool 9").click();
    await page.getByText("Removed Tool 9.").waitFor();
    await expectAccessible(page);
    await page.getByLabel("New class").fill("Tool 10");
    await page.keyboard.press("Enter");
    await page.getByText("“Tool 10” is an earlier name").waitFor();
    await page.getByLabel("New class").fill("Bag");
    await page.keyboard.press("Enter");
    await page.getByText("Some of your watched time says nothing of Bag").waitFor();
    const notices = async () => (await client.read("tools.mp4")).notices.join();
    expect(await notices()).toContain("nobody has looked for every class");
    await button(page, "I have looked").click();
    await saved(page, "tools");
    expect(await notices()).not.toContain("nobody has looked");
    for (let i = 0; i < 3; i++) await button(page, "Undo").click();
    expect(await saved(page, "tools", "tools Ann")).toBe("Hook 0-1");
    expect(await page.title()).not.toBe("run");
  });

  it("changes segments by mouse, by keyboard and by touch", async () => {
    await client.tasks({ do: "add task", ...PHASE });
    await client.edit("edited.mp4", "Ann", "phase", COLOURED);
    const page = await open("edited");
    await drag(page, 8, 6);
    await drag(page, 11, 13);
    expect(await saved(page, "edited")).toBe("Red 0-8, Green 8-18, Blue 18-24");
    await goTo(page, 12);
    await type(page, "sr1");
    expect(await saved(page, "edited")).toBe("Red 0-8, Green 8-12, Red 12-18, Blue 18-24");
    await type(page, "m");
    await page.keyboard.press("Delete");
    await drag(page, 20, 15);
    expect(await saved(page, "edited")).toBe("Red 0-8, Green 8-12, Red 15-20");

    await page.getByLabel("Class", { exact: true }).dispatchEvent("pointerdown");
    await page.getByLabel("Class", { exact: true }).focus();
    await page.getByLabel("Class", { exact: true }).selectOption("Blue");
    await page.keyboard.press("ArrowLeft");
    expect(await saved(page, "edited")).toBe("Red 0-8, Green 8-12, Blue 15-20");
    await type(page, "r1");
    await saved(page, "edited");

    await page.getByLabel("Start", { exact: true }).fill("2");
    await soon(() => saveState(page).innerText()).toBe("Not saved");
    await page.keyboard.press("Enter");
    await page.getByText("It must stay within 0:09 to 0:24.").waitFor();
    await expectAccessible(page);
    await page.getByLabel("Start", { exact: true }).fill("0:10.5");
    await page.keyboard.press("Enter");
    expect(await saved(page, "edited")).toBe("Red 0-8, Green 8-10.5, Red 10.5-20");

    const screen = await page.context().newCDPSession(page);
    async function touch(...times) {
      for (const [i, time] of times.entries()) {
        const touchPoints = [await pointAt(page, "phase by Ann", time)];
        await screen.send("Input.dispatchTouchEvent", { type: i === 0 ? "touchStart" : "touchMove", touchPoints });
      }
      await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    }
    await touch(8, 7, 5);
    expect(await saved(page, "edited")).toBe("Red 0-8, Green 8-10.5, Red 10.5-20");
    await touch(2);
    await touch(8, 7, 5);
    await soon(() => saved(page, "edited")).toBe("Red 0-5, Green 5-10.5, Red 10.5-20");

    await type(page, "g1\nig4\nog2\nv");
    await soon(() => saved(page, "edited")).toBe("Red 2-5, Green 5-10.5, Red 10.5-20");

    const hidden = { exclude: [{ from: 21, to: 22 }] };
    await ok(studio, "api/exclusions", { body: { recording: "edited.mp4", add: hidden } });
    await page.reload();
    await drag(page, 23.9, 20);
    await saved(page, "edited");
    await ok(studio, "api/exclusions", { body: { recording: "edited.mp4", remove: hidden } });
    expect(await saved(page, "edited")).toMatch(/, Red 10.5-21, Red 22-24$/);
  });

  it("loses nothing to a failed save, a refusal, a reload that hangs or a full browser", async () => {
    const page = await open("offline");
    const isPost = (route) => route.request().method() === "POST";
    await page.route("**/api/{labels,tasks}", (route) => (isPost(route) ? route.abort() : route.continue()));
    await button(page, "Tasks").click();
    await page.getByLabel("New class").fill("Black");
    await button(page, "Add").click();
    const failedTask = page.getByRole("alert").filter({ hasText: "Not saved: Your change to the task phase" });
    await failedTask.getByText("The studio is not answering").waitFor();
    await page.keyboard.press("Escape");
    await page.getByRole("group", { name: "Classes of phase" }).getByText("Blue").click();
    await goTo(page, 4);
    await type(page, "e");
    await page.getByText("Ended marking").waitFor();
    await page.reload();
    await failedTask.getByRole("button", { name: "Give it up" }).click();
    await page.getByRole("alert").getByText("Not saved: Your labels").waitFor();
    expect(await saveState(page).innerText()).toBe("Not saved");
    await page.getByRole("img", { name: "phase by Ann: 1 segment" }).waitFor();
    expect(await page.getByLabel("New class").inputValue()).toBe("Black");

    renameSync(join(folder, "offline.mp4"), join(folder, "moved.mp4"));
    await drawVideo(join(folder, ".next.mp4"));
    renameSync(join(folder, ".next.mp4"), join(folder, "offline.mp4"));
    await page.getByRole("img", { name: "phase by Ann: 0 segments" }).waitFor();
    expect(await button(page, "Undo").isDisabled()).toBe(true);
    await page.unrouteAll();
    await soon(() => client.tracks("moved.mp4")).toEqual({ "phase Ann": "Blue 0-4" });
    expect(await saved(page, "offline")).toBeUndefined();

    await page.route("**/api/labels?*", () => undefined);
    const refusal = { status: 400, json: { error: { code: "INVALID_ARGUMENT", message: "Refused." } } };
    await page.route("**/api/labels", (route) => route.fulfill(refusal), { times: 1 });
    await page.evaluate(() => {
      globalThis.Storage.prototype.setItem = () => {
        throw new DOMException("Full", "QuotaExceededError");
      };
    });
    await drag(page, 6, 8);
    await page.getByText("Refused.").waitFor();
    await page.getByText("This browser's storage is full").waitFor();
    await drag(page, 10, 12);
    await drag(page, 14, 16);
    await soon(async () => (await client.tracks("offline.mp4"))["phase Ann"]).toBe("Red 10-12, Red 14-16");
    expect(await saveState(page).innerText()).toBe("Not saved");
    await button(page, "Try again").click();
    expect(await saved(page, "offline")).toBe("Red 6-8, Red 10-12, Red 14-16");
    await page.getByRole("img", { name: "phase by Ann: 3 segments" }).waitFor();
  });

  it("goes on marking, and undoes, when a colleague renames the task and the open class", async () => {
    await client.tasks({ do: "add task", name: "view", multiLabel: false, classes: ["Near", "Far"] });
    const page = await open("renamed", "&task=view");
    await type(page, "1");
    await saved(page, "renamed");
    await client.tasks({ do: "rename task", task: "view", to: "camera" });
    await client.tasks({ do: "rename class", task: "camera", label: "Near", to: "Close" });
    await page.getByRole("group", { name: "Classes of camera" }).getByText("Close").waitFor();
    await goTo(page, 12);
    await type(page, "2");
    await saved(page, "renamed");
    expect(await client.tracks("renamed.mp4")).toEqual({ "camera Ann": "Close 0-12, Far 12-13" });
    for (let i = 0; i < 2; i++) await button(page, "Undo").click();
    expect(await saved(page, "renamed", "camera Ann")).toBeFalsy();
  });

  it("saves what was marked while the server was dead, once it is back", async () => {
    const options = { folder: await folderOf("case.mp4") };
    const first = await startApart(options);
    await clientOf(first).tasks({ do: "add task", ...PHASE });
    const page = await openPage(browser, first, "#label?recordings=case.mp4", { person: "Ann" });
    await page.locator(".labelling").waitFor();
    await drag(page, 2, 6);
    await soon(() => saveState(page).innerText()).toBe("Saved");
    await first.kill();
    await drag(page, 10, 12);
    await page.getByRole("alert").getByText("Not saved: Your labels").waitFor();
    const second = await startApart({ ...options, port: first.port });
    await signIn(page, second);
    await soon(() => clientOf(second).tracks("case.mp4")).toEqual({ "phase Ann": "Red 2-6, Red 10-12" });
  });

  it("shows a second tab's changes, and settles two people's differences", async () => {
    await client.tasks({ do: "add task", ...PHASE });
    await client.edit("shared.mp4", "Ben", "phase", [mark(0, 6, "Red"), mark(6, 18, "Green"), mark(18, 24, "Blue")]);
    const page = await open("shared");
    await type(page, "1");
    await goTo(page, 8);
    await type(page, "2");
    await saved(page, "shared");
    const other = await page.context().newPage();
    await other.goto(`${studio.page}#label?recordings=shared.mp4&task=phase`);
    await other.getByRole("img", { name: "phase by Ann: 2 segments" }).waitFor();
    await goTo(other, 16);
    await type(other, "3");
    await other.keyboard.press("End");
    await type(other, "e");
    await page.getByRole("img", { name: "phase by Ann: 3 segments" }).waitFor();
    expect(await saved(other, "shared")).toBe("Red 0-8, Green 8-16, Blue 16-24");
    await other.close();

    await button(page, "Compare").click();
    await page.getByText("You and Ben agree on 83% of the 24 s that both labelled.").waitFor();
    await page.getByRole("list", { name: "Differences" }).getByText("Red or Green").click();
    await expectAccessible(page);
    await type(page, "b");
    expect(await saved(page, "shared")).toBe("Red 0-6, Green 6-16, Blue 16-24");
    await page.getByRole("region", { name: "Question" }).getByText("from 0:16 to 0:18?").waitFor();
    await type(page, "a");
    expect(await saved(page, "shared", "phase Ben")).toBe("Red 0-6, Green 6-16, Blue 16-24");
    const { author, steps } = JSON.parse(
      readFileSync(journalOf(configOf(folder)), "utf8")
        .trim()
        .split("\n")
        .at(-1),
    );
    expect([author, steps.at(-1).person]).toEqual(["Ann", "Ben"]);

    await client.edit("shared.mp4", "Cat", "phase", [mark(20, 24, "Red")]);
    await page.getByText("You and Cat agree on 0% of the 4 s").waitFor();
    await type(page, "db");
    await page.getByRole("region", { name: "Question" }).getByText("Ben: Blue").waitFor();
    await type(page, "a");
    expect(await saved(page, "shared", "phase Ben")).toBe("Red 0-6, Green 6-16, Blue 16-20, Red 20-24");
    expect((await client.read("shared.mp4")).disputes).toEqual([]);
  });

  it("leads through the least certain predictions", async () => {
    const segment = (from, label, confidence) => ({
      span: { from, to: from + 6 },
      label,
      confidence,
      source: "predicted",
    });
    await writeTimeline(join(folder, ".surgkit/predictions/predicted.json"), {
      ...{ ...STAMP, operation: "predicted", task: "phase", classes: PHASE.classes, multiLabel: false },
      segments: [segment(0, "Red", 0.9), segment(6, "Blue", 0.6), segment(12, "Green", 0.4), segment(18, "Blue", 0.99)],
      steps: [],
      notices: [],
      footage: await provenanceOf(await openRecording(join(folder, "predicted.mp4"))),
    });
    const page = await open("predicted");
    await page.getByRole("img", { name: "phase by prediction: 4 segments" }).getByText("Red?").waitFor();
    await button(page, "Least certain first").click();
    await page.getByRole("region", { name: "Question" }).getByText("0:12 to 0:18, predicted, 40% sure").waitFor();
    await expectAccessible(page);
    await type(page, "c2");
    await page.keyboard.press("Escape");
    expect(await saved(page, "predicted")).toBe("Green 6-12, Green 12-18");
    await button(page, "Confirm all the rest").click();
    await saved(page, "predicted");
    const { tracks, doubts } = await client.read("predicted.mp4");
    const sources = tracks.flatMap(({ marks }) => marks.map(({ source }) => source));
    expect([sources, doubts]).toEqual([["confirmed", "labelled", "confirmed", "confirmed"], []]);
  });

  it("imports and exports", async () => {
    await client.tasks({ do: "add task", ...PHASE });
    await client.edit("third.mp4", "Dan", "phase", [mark(0, 24, "Green")]);
    const page = await open("imported", "&part=files");
    const buffer = Buffer.from("operation,phase,start,end\nimported,Red,0,5\nimported,Blue,5,24\n");
    await page.getByLabel("Import labels from a file").setInputFiles({ name: "old.csv", mimeType: "text/csv", buffer });
    await page.getByRole("img", { name: "phase by Ann: 2 segments" }).waitFor();
    await page.getByLabel("Export as").selectOption("vtt");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      button(page, "Export this recording").click(),
    ]);
    expect(download.suggestedFilename()).toBe("imported.vtt");
    expect(readFileSync(await download.path(), "utf8")).toMatch(/00:05\.000 --> (00:)?00:24\.000\nBlue/);
    await page.getByLabel("Export as").selectOption("csv");
    const [all] = await Promise.all([page.waitForEvent("download"), button(page, "Export all").click()]);
    expect(all.suggestedFilename()).toBe("labels.csv");
    expect(readFileSync(await all.path(), "utf8")).toMatch(/^imported,phase,5,24,Blue.*^third,phase,0,24,Green/ms);
  });
});
