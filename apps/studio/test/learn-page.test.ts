import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { expectAccessible, launch, openPage, signIn, soon } from "./browser.js";
import { edit, heldEncoder, mark, settled } from "./learning-support.js";
import { drawVideo, MARKUP, ok, scratch, start, startApart } from "./support.js";

const PHASES = [
  ["Preparation", 1, 8],
  [MARKUP, 8, 16],
  ["Closure", 16, 22],
];
const held = heldEncoder();
let browser, studio;

beforeAll(async () => {
  const folder = scratch();
  for (const name of ["one", "two", "three"]) await drawVideo(join(folder, `${name}.mp4`));
  [browser, studio] = await Promise.all([launch(), start(folder, { encoder: held.encoder })]);
  const classes = PHASES.map(([label]) => label);
  await edit(studio, "api/tasks", { change: { do: "add task", name: "phase", classes, multiLabel: false } });
  await mark(studio, "one.mp4", "phase", PHASES);
});
afterAll(() => Promise.all([browser.close(), studio.close()]));

it("shows a job through a reload, cancels it by keyboard, and keeps a failure in sight until it is dismissed", async () => {
  const page = await openPage(browser, studio, "#learn", { person: "Dr Ada Okonkwo" });
  await page.getByText("Label at least two operations; one has labels of phase so far.").waitFor();
  expect(await page.getByRole("link", { name: "Label two" }).getAttribute("href")).toBe("#label?recordings=two.mp4");
  held.hold();
  await page.getByRole("button", { name: "Index 3 operations" }).dblclick();
  await soon(held.isHeld).toBe(true);
  await page.reload();
  const [tray, jobs] = [page.locator("header .tray"), page.getByRole("region", { name: "Jobs" })];
  await soon(() => tray.textContent()).toContain("Index all operations");
  expect((await page.locator("header").boundingBox()).height).toBeLessThan(60);
  await tray.press("Enter");
  await jobs.getByRole("progressbar").waitFor();
  await expectAccessible(page);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await jobs.getByText("Cancelled.").waitFor();
  expect(await settled(studio)).toHaveLength(1);
  held.release();

  await ok(studio, "api/predict", { body: {} });
  await soon(() => tray.textContent()).toContain("Failed: Predict all operations");
  const failed = jobs.getByRole("group", { name: "Predict all operations" });
  expect(await failed.getByRole("alert").textContent()).toBe("There is no model yet. Train one first.");
  await failed.getByRole("button", { name: "Dismiss" }).click();
  await soon(() => tray.textContent()).toBe("Jobs");
});

it("trains and predicts with one button, words the accuracy, and leads to what is least certain", async () => {
  await mark(studio, "two.mp4", "phase", PHASES);
  const page = await openPage(browser, studio, "#learn");
  await page.getByRole("button", { name: "Train and predict" }).click();
  const next = page.getByRole("link", { name: "Check the least certain" });
  expect(await next.getAttribute("href")).toBe("#label?recordings=three.mp4");
  const text = await page.getByRole("region", { name: "Model of phase" }).textContent();
  expect(text).toMatch(/Right \d+% of the time, in 2 operations that it was tested on without having learnt from them/);
  expect(text).toContain(`Always guessing ${MARKUP} would be right 38% of the time.`);
  expect(text).toContain("A figure from only 2 operations is a first hint.");
  expect(await page.locator("main img").count()).toBe(0);
  await expectAccessible(page);
});

it("offers to resume a job that was running when the server was killed", async () => {
  const options = { folder: scratch(), encoder: held.encoder, cache: { directory: scratch() } };
  await drawVideo(join(options.folder, "case.mp4"));
  const first = await startApart(options);
  const page = await openPage(browser, first, "#learn");
  held.hold();
  await page.getByRole("button", { name: "Index 1 operation" }).click();
  await soon(held.isHeld).toBe(true);
  await first.kill();
  held.release();
  const second = await startApart({ ...options, port: first.port });
  await signIn(page, second);
  await page.getByRole("button", { name: "Resume" }).first().click();
  await soon(async () => (await settled(second))[0].outcome).toMatch(/^Indexed 1 operation/);
});
