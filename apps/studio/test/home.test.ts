import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { STAMP, writeTimeline } from "@surgkit/timeline/format";
import { changeExclusions, openRecording, provenanceOf, writeVideo } from "@surgkit/video";
import { afterAll, describe, expect, test } from "vitest";
import { writeManifest } from "../../../packages/video/test/numbered.js";
import { recall } from "../src/overview/memory.js";
import { ribbonOf } from "../src/overview/ribbon.js";
import { expectAccessible, launch, openPage, soon } from "./browser.js";
import { drawVideo, MARKUP, ok, scratch, send, start } from "./support.js";

const [folder, elsewhere] = [scratch(), scratch()];
const at = (name) => join(folder, name);
mkdirSync(at("joined"));
for (const name of ["case1", "case2", "case10", "new", "joined/a", "joined/b"]) await drawVideo(at(`${name}.mp4`));
await writeManifest(at("joined/both.surgkit.json"), { files: ["a.mp4", "b.mp4"] });
await writeManifest(at("joined/b.mp4.surgkit.json"), { exclude: [{ from: 2, to: 4 }] });
writeFileSync(at("broken.mp4"), "not a video");
await drawVideo(join(elsewhere, "private.mp4"));
symlinkSync(join(elsewhere, "private.mp4"), at("linked.mp4"));

const fresh = await openRecording(at("new.mp4"));
const footage = await provenanceOf(fresh);
await writeVideo(at("reel.mp4"), fresh.frames(fresh.at([0, 1])), { fps: 1, madeFrom: [footage], isReel: true });
await writeTimeline(at(".surgkit/predictions/new.json"), {
  ...{ ...STAMP, operation: "new", task: "phase", classes: ["Access"], multiLabel: false, steps: [], notices: [] },
  segments: [{ span: { from: 0, to: 24 }, label: "Access", confidence: 0.9, source: "predicted" }],
  validation: { operations: 5, accuracy: 81, balancedAccuracy: 70, classes: {} },
  footage,
});

const labels = join(elsewhere, "phases.csv");
const quoted = `"${MARKUP.replaceAll('"', '""')}"`;
const rows = (name, end, who) => [`0,${end},Access`, `${end},24,${quoted}`].map((row) => `${name},${row},${who}\n`);
const table = [
  rows("case1", 6, "Ada,2024-01-05"),
  rows("case2", 12, "Bo,2024-02-05"),
  rows("case10", 18, "Bo,2024-03-05"),
];
writeFileSync(labels, `operation,start,end,phase,surgeon,date\n${table.flat().join("")}`);

const options = { labels, cache: { directory: scratch() } };
const [studio, browser] = await Promise.all([start(folder, options), launch()]);
afterAll(() => Promise.all([studio.close(), browser.close()]));

const rowOf = async (name, from = studio) =>
  (await ok(from, "api/operations")).operations.find((own) => own.name === name);
const settled = () => soon(async () => (await ok(studio, "api/operations")).pending).toBe(0);
const timesOf = ({ ribbon }) => ribbon?.marks.map(({ from, to }) => [from, to]) ?? [];

test("each operation is listed once, as in the sidebar, with its length or why it has none", async () => {
  for (const path of ["api/operations", "api/cohort"])
    expect((await send({ url: new URL("/", studio.url) }, path)).status).toBe(401);
  await settled();
  const { operations, version, notices } = await ok(studio, "api/operations");
  expect(operations.map(({ recording, duration }) => [recording, duration])).toEqual([
    ["broken.mp4", null],
    ["case1.mp4", 24],
    ["case2.mp4", 24],
    ["case10.mp4", 24],
    ["joined/both.surgkit.json", 48],
    ["new.mp4", 24],
  ]);
  expect((await ok(studio, "api/list/recordings")).paths).toEqual(operations.map(({ recording }) => recording));
  expect(notices).toEqual([expect.stringContaining("links that lead outside")]);
  expect(operations[0].problem).toMatch(/^Cannot read broken\.mp4|^broken\.mp4/);
  expect(operations[4].ribbon.excluded).toEqual([{ from: 26, to: 28 }]);
  expect(operations[5]).toMatchObject({ labelled: 0, predicted: 24, ribbon: { marks: [{ predicted: true }] } });
  await soon(() => ok(studio, "api/operations", { query: { since: version } })).toEqual({ version });
});

describe("the page", () => {
  const names = (page) => page.getByRole("rowheader").getByRole("link").allTextContents();
  const moment = (page) => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.split("?")[1]));

  test("sorts, searches and filters through a reload, and a ribbon leads to its moment", async () => {
    const page = await openPage(browser, studio);
    await page.getByRole("list", { name: "Legend" }).getByText(MARKUP).waitFor();
    await page.getByRole("link", { name: "Check privacy" }).waitFor();
    await expectAccessible(page);
    await page.getByRole("button", { name: "Length" }).dblclick();
    await soon(async () => (await names(page))[0]).toBe("both");
    await page.getByRole("combobox", { name: "State" }).selectOption("labelled");
    await page.getByRole("searchbox").fill("CASE1");
    await page.reload();
    await soon(() => names(page)).toEqual(["case10", "case1"]);

    await page.getByRole("link", { name: "case10", exact: true }).focus();
    for (const key of ["ArrowDown", "Tab", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
    await page.getByText(`0:06 ${MARKUP}`).waitFor();
    await page.keyboard.press("Enter");
    await soon(() => moment(page)).toMatchObject({ recordings: "case1.mp4", t: "6" });
    await page.goBack();
    await page.getByRole("link", { name: "Timeline of case10" }).click();
    await soon(() => [moment(page).recordings, Math.round(moment(page).t)]).toEqual(["case10.mp4", 12]);
  });

  test("charts the cohort, says how good a model is, and a mark leads to its moment", async () => {
    const page = await openPage(browser, studio, "#home?show=charts");
    const chart = page.getByRole("application", { name: "How long each phase takes" });
    await soon(() => chart.locator(".dots path").count()).toBeGreaterThanOrEqual(6);
    await page.getByText("right 81% of the time on 5 operations").waitFor();
    for (const name of ["by surgeon", "over time"]) await page.getByRole("heading", { name }).waitFor();
    await expectAccessible(page);
    for (const key of ["Home", "ArrowDown"]) await chart.press(key);
    await page.getByText(`case1: ${MARKUP}, 0:18`).waitFor();
    await chart.press("Enter");
    await soon(() => moment(page)).toMatchObject({ recordings: "case1.mp4", t: "6" });
    await page.goBack();
    await page.getByRole("application", { name: "over time" }).locator(".dots path").nth(1).click();
    await soon(() => moment(page).recordings).toBe("case2.mp4");
  });

  test("tells an empty study what to do first, and then follows it as far as an index", async () => {
    const empty = scratch();
    await using own = await start(empty);
    const page = await openPage(browser, own);
    await page.getByRole("heading", { name: "Put your recordings in the folder" }).waitFor();
    await expectAccessible(page);
    await drawVideo(join(empty, "first.mp4"));
    await page.getByRole("button", { name: "Index 1 operation" }).click();
    await page.getByRole("cell", { name: "Yes" }).waitFor();
    await page.getByRole("link", { name: "Start labelling" }).waitFor();
  });
});

test("people's labels show at once, with who made them and where they differ", async () => {
  for (const [author, label] of [
    ["Ada", "Access"],
    ["Bo", MARKUP],
  ]) {
    const changes = [{ task: "phase", before: [], after: [{ from: 2, to: 5, label, source: "labelled" }] }];
    await ok(studio, "api/labels", { body: { id: `marked by ${author}`, recording: "new.mp4", author, changes } });
  }
  await soon(() => rowOf("new")).toMatchObject({
    authors: ["Ada", "Bo"],
    predicted: 21,
    ribbon: { disputes: [{ from: 2, to: 5 }] },
  });
});

test("excluded time is never described, wherever the exclusion was saved, and also after a restart", async () => {
  const isSilent = (row, from, to) => timesOf(row).every((span) => span[1] <= from || span[0] >= to);
  const phases = async () => (await ok(studio, "api/cohort")).operations.find(({ name }) => name === "case1").figures;
  expect(await phases()).toContainEqual(expect.objectContaining({ label: "Access", seconds: 6 }));
  await writeManifest(at("case1.mp4.surgkit.json"), { exclude: [{ from: 0, to: 8 }] });
  expect(isSilent(await rowOf("case1"), 0, 8)).toBe(true);
  expect((await phases()).filter(({ label }) => label === "Access")).toEqual([]);
  await soon(async () => timesOf(await rowOf("case1"))).toEqual([[8, 24]]);

  const excludeCopy = async (name) => {
    copyFileSync(at(name), join(elsewhere, name));
    await changeExclusions(await openRecording(join(elsewhere, name)), () => ({ exclude: [{ from: 10, to: 14 }] }));
  };
  await excludeCopy("new.mp4");
  expect((await rowOf("new")).predicted).toBe(0);
  await settled();
  await soon(() => readFileSync(at(".surgkit/overview.json"), "utf8")).toContain('"from":10');
  await excludeCopy("case2.mp4");
  await using again = await start(folder, options);
  const { operations } = await ok(again, "api/operations");
  expect(operations[3]).toMatchObject({ name: "case10", opened: true, duration: 24 });
  expect(isSilent(operations[2], 10, 14)).toBe(true);
});

test("a ribbon of very many marks is rounded, and still keeps out of excluded time", () => {
  const marks = Array.from({ length: 2000 }, (_, i) => ({ span: { from: i, to: i + 1 }, label: `${i % 7}` }));
  const people = { marks, covered: [{ from: 0, to: Infinity }], disputes: [] };
  const excluded = [{ from: 13, to: 14 }];
  const { ribbon, labelled } = ribbonOf({ people, model: { marks: [], covered: [] }, excluded, duration: 2000 });
  expect([ribbon.marks.length, labelled]).toEqual([201, 1999]);
  expect(ribbon.marks.filter(({ from, to }) => from < 14 && to > 13)).toEqual([]);
});

test("what version 1 remembered is recalled", async () => {
  const findings = await recall({ state: join(import.meta.dirname, "fixtures/overview-v1") });
  expect(findings.find(({ recording }) => recording === "new.mp4")).toMatchObject({
    survey: { duration: 24 },
    predictions: [{ marks: [[0, 24, 0]] }],
  });
});
