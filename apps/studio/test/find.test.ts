// Finding moments, through the API and in a real browser.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { newLabels } from "../page/find/new-labels.js";
import { executablePath, expectAccessible, launch, openPage, soon } from "./browser.js";
import { expectCutOff, finished } from "./privacy-support.js";
import { drawVideo, MARKUP, ok, scratch, send, start, writeLabels } from "./support.js";

const folder = scratch();
const [ODD, NAMES] = [`${MARKUP}.mp4`, ["a", "b", "c", "d", MARKUP]];
for (const name of NAMES) await drawVideo(join(folder, `${name}.mp4`));
// A state folder that listings do enter.
const state = join(folder, "state");
const studio = await start(folder, { state, labels: writeLabels(join(folder, "phases.csv"), { names: ["a", "b"] }) });
afterAll(() => studio.close());

const GREEN = { like: [{ recording: "a.mp4", time: 12 }] };
const find = (body) => ok(studio, "api/find", { body });
const spansOf = ({ moments }) => moments.map(({ recording, from, to }) => `${recording} ${from}-${to}`).sort();
const exclude = (recording, change = "add") =>
  ok(studio, "api/exclusions", { body: { recording, [change]: { exclude: [{ from: 8, to: 16 }] } } });

test("a search indexes nothing, and says what it has left out", async () => {
  expect(await find(GREEN)).toMatchObject({ moments: [], unindexed: { length: 5 } });
  await finished(studio, "api/index", { recordings: ["a.mp4", "b.mp4", "c.mp4", ODD] });
  const found = await find(GREEN);
  expect([spansOf(found), found.unindexed]).toEqual([[`${ODD} 8-16`, "b.mp4 8-16", "c.mp4 8-16"], ["d.mp4"]]);
});

test("excluded footage is not found, and an example in it, or in a file that has gone, is passed over", async () => {
  await exclude("b.mp4");
  const like = [...GREEN.like, { recording: "b.mp4", time: 12 }, { recording: "gone.mp4", time: 1 }];
  const found = await find({ like });
  expect([spansOf(found), found.notices.join()]).toEqual([
    [`${ODD} 8-16`, "c.mp4 8-16"],
    expect.stringMatching(/gone.mp4.*in b is excluded/),
  ]);
  expect(spansOf(await find({ task: "phase", label: "Dissection" }))).toEqual(["a.mp4 8-16"]);
  await exclude("b.mp4", "remove");
});

test("a reel or a search past its limit is refused", async () => {
  const long = { body: { moments: [{ recording: "a.mp4", from: 0, to: 3601 }] } };
  expect((await send(studio, "api/reels", long)).body.error.message).toContain("60 minutes");
  expect((await send(studio, "api/find", { body: { like: Array(101).fill(GREEN.like[0]) } })).status).toBe(400);
});

test("a reel is no recording, and is cut off and deleted once its footage is excluded", async () => {
  const moments = ["c.mp4", ODD].map((recording) => ({ recording, from: 9, to: 12 }));
  const { id } = await finished(studio, "api/reels", { moments });
  expect((await ok(studio, "api/reels")).reels).toEqual([{ id, moments: 2, seconds: 6, withdrawn: false }]);
  const ticket = () => send(studio, `api/reels/${id}/ticket`, { body: {} });
  expect((await find(GREEN)).notices).toEqual([]);
  const files = () => readdirSync(state, { recursive: true }).filter((name) => name.endsWith(".mp4"));
  expect([(await ok(studio, "api/list/recordings")).total, files().length]).toEqual([5, 1]);

  const address = new URL((await ticket()).body.url, new URL(studio.url).origin);
  await expectCutOff(join(state, files()[0]), address, () => exclude("c.mp4"));
  await soon(files).toEqual([]);
  expect((await ticket()).status).toBe(410);
  expect(await finished(studio, "api/reels", { moments })).toMatchObject({
    state: "failed",
    error: { code: "EXCLUDED_FOOTAGE" },
  });
  await exclude("c.mp4", "remove");
  await ok(studio, `api/reels/${id}`, { method: "DELETE" });
});

test("new labels fill only the time that their author has left open", () => {
  const mark = (from, to, label) => ({ from, to, label, source: "labelled" });
  const track = (author, ...marks) => ({ task: "phase", kind: "person", author, marks });
  const labels = {
    recording: "a.mp4",
    edits: [],
    tracks: [track("Ana", mark(0, 4, "A")), track("Ben", mark(5, 6, "C"))],
  };
  const unsaved = [
    { id: "1", recording: "a.mp4", author: "Ana", changes: [{ task: "phase", before: [], after: [mark(8, 9, "A")] }] },
  ];
  const target = { author: "Ana", task: "phase", label: "B", multiLabel: false };
  expect(newLabels(labels, unsaved, target, { present: [{ from: 2, to: 10 }], absent: [] })).toEqual({
    change: { task: "phase", before: [], after: [mark(4, 8, "B"), mark(9, 10, "B")] },
    kept: 1,
    corrected: 0,
    disputed: 1,
  });
});

describe.skipIf(!executablePath)("the page", () => {
  let [browser, page] = [];
  beforeAll(async () => (browser = await launch()));
  afterAll(() => browser.close());

  const button = (name) => page.getByRole("button", { name, exact: true });
  const tiles = () => page.getByRole("list", { name: "Moments" }).getByRole("listitem");
  const grid = () => tiles().evaluateAll((all) => all.map((tile) => [tile.firstChild.title, tile.dataset.verdict]));

  test("finds more like a frame, keeps its marks in place, and saves those marked yes", async () => {
    page = await openPage(browser, studio, "#find?recordings=a.mp4&t=12", { person: "Ana" });
    await button("More like this").click();
    await button("Index it").click();
    await soon(() => tiles().locator("img").count()).toBe(4);
    const [first, second, third, fourth] = (await grid()).map(([recording]) => recording);
    for (const key of ["y", "y", "n", "u", "ArrowUp", "u"]) await page.keyboard.press(key);
    const marks = [
      [first, "yes"],
      [second, "yes"],
      [third, undefined],
      [fourth, undefined],
    ];
    await soon(grid).toEqual(marks);

    await page.keyboard.press("p");
    await soon(() => new URLSearchParams(page.url().split("?").at(-1)).get("recordings")).toBe(third);
    await soon(() => page.evaluate(() => globalThis.document.activeElement.title)).toBe(third);
    await page.reload();
    await soon(grid).toEqual(marks);
    await expectAccessible(page);

    await button("Save as labels").click();
    await page.getByLabel("Name of the class").fill(MARKUP);
    await expectAccessible(page);
    await button("Save").click();
    await page.getByText(`Saved as ${MARKUP} in 2 operations`).waitFor();
    const saved = async (recording) =>
      (await ok(studio, "api/labels", { query: { recording } })).tracks.filter(({ author }) => author === "Ana");
    const mark = { from: 8, to: 16, label: MARKUP, source: "labelled" };
    expect([await saved(first), await saved(third)]).toMatchObject([[{ marks: [mark] }], []]);
    expect(spansOf(await find({ task: MARKUP, label: MARKUP }))).toEqual([`${first} 8-16`, `${second} 8-16`].sort());
  });

  test("finds by class and cuts a reel, and drops both once their footage is excluded", async () => {
    page = await openPage(browser, studio, "#find?recordings=a.mp4");
    await page.getByLabel("Find by class").selectOption({ label: "Dissection" });
    await button("Yes to the rest").click();
    await button("Make a reel").click();
    const [download] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
    expect(readFileSync(await download.path()).toString("latin1", 4, 8)).toBe("ftyp");

    await exclude("b.mp4");
    await page.getByText("The reel was deleted").waitFor();
    await page.getByText("1 moment marked yes").waitFor();
    expect(
      await tiles()
        .filter({ has: page.getByTitle("b.mp4") })
        .locator("img")
        .count(),
    ).toBe(0);
  });
});
