// Review and Compare in a real browser.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { readQuestionSet, readReviews, saveReviews } from "@surgkit/datasets";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { executablePath, expectAccessible, launch, openPage, soon } from "./browser.js";
import { drawnFolder, MARKUP, ok, start } from "./support.js";

const button = (page, name) => page.getByRole("button", { name, exact: typeof name === "string" });
const shows = (page, text) => page.getByRole("main").getByText(text).first().waitFor();
const saved = (page) => page.getByRole("status").getByText("Saved", { exact: true }).waitFor();
const expectPlayerInSight = async (page) => {
  const { y, height } = await page.locator("video").boundingBox();
  expect([y > 0, y + height < page.viewportSize().height]).toEqual([true, true]);
};

/** The keys come before the list of pairs does. */
async function reloadAndType(page, keys) {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route("**/api/reviews/queue*", (route) => held.then(() => route.continue()));
  await page.reload();
  await shows(page, "Reading the set");
  await page.keyboard.type(keys);
  release();
}

describe.skipIf(!executablePath)("the page", () => {
  let [folder, studio, browser] = [];

  beforeAll(async () => {
    folder = await drawnFolder();
    for (const set of ["keys", "tabs", "golden", "dispute"])
      cpSync(join(folder, "qa"), join(folder, set), { recursive: true });
    [studio, browser] = await Promise.all([start(folder), launch()]);
  });
  afterAll(() => Promise.all([browser.close(), studio.close()]));

  async function begin(set, person, job = "Rate the set's answers") {
    const page = await openPage(browser, studio, `#review?sets=${set}`);
    await page.getByLabel("Your name").fill(person);
    await page.keyboard.press("Enter");
    await button(page, job).click();
    await shows(page, /^Pair \d of 4/);
    return page;
  }
  const reviewsOf = (set) => readReviews(join(folder, set));

  test("gives each key to its own pair and dimension, while the server answers nothing", async () => {
    const page = await begin("keys", "Quick");
    await soon(() => page.url()).toContain("pair=1");
    await reloadAndType(page, "5555a12");
    await shows(page, "Pair 2 of 4");
    let release;
    const held = new Promise((resolve) => (release = resolve));
    await page.route("**/api/reviews/**", (route) => held.then(() => route.continue()).catch(() => undefined));
    await page.keyboard.type("34a54321cA joke\nreIt is lime.\na");
    await shows(page, "Saving…");
    release();
    await saved(page);
    const ratings = (accuracy, clarity, language, consistency) => ({ accuracy, clarity, language, consistency });
    expect(await reviewsOf("keys")).toMatchObject([
      { verdict: "accept", ratings: ratings(5, 5, 5, 5) },
      { verdict: "accept", ratings: ratings(1, 2, 3, 4) },
      { verdict: "reject", ratings: ratings(5, 4, 3, 2), comment: "A joke" },
      { verdict: "edit", edit: { reference: "It is lime." } },
    ]);
    await page.keyboard.type("kk");
    await button(page, /^Accept/).click();
    await shows(page, `It is ${MARKUP}.`);
    await button(page, /^Accept/).dispatchEvent("click", { detail: 2 });
    await saved(page);
    expect((await reviewsOf("keys")).map(({ verdict }) => verdict)).toEqual(["accept", "accept", "accept", "edit"]);
  });

  test("keeps drafts and failed saves through a reload, and an older tab changes only what is touched in it", async () => {
    const page = await begin("tabs", "Two");
    const older = await page.context().newPage();
    await older.goto(page.url());
    await shows(older, "It is red.");
    await older.route("**/api/reviews/{marks,shown}*", (route) => route.abort());
    await page.keyboard.type("r");
    await saved(page);
    await older.keyboard.type("3");
    await soon(() => reviewsOf("tabs")).toMatchObject([{ verdict: "reject", ratings: { accuracy: 3 } }]);
    await older.close();

    await page.route("**/api/reviews/changes", (route) => route.abort());
    await page.keyboard.type("aeIt is");
    await page.locator("video").click();
    await page.keyboard.type(" a dark blue");
    await page.keyboard.press("Escape");
    await page.keyboard.type("cUnsure");
    await page.reload();
    await page.getByRole("alert").getByText("Not saved").waitFor();
    await shows(page, "Pair 3 of 4");
    expect(await page.getByLabel("Comment").inputValue()).toBe("Unsure");
    await page.keyboard.type("e");
    expect(await page.getByLabel("Corrected answer").inputValue()).toBe("It is a dark blue");
    await expectAccessible(page);
    await page.keyboard.press("Enter");
    await shows(page, "Not saved");
    await page.unrouteAll();
    await saved(page);
    expect((await reviewsOf("tabs")).slice(1)).toMatchObject([
      { verdict: "accept" },
      { edit: { reference: "It is a dark blue" }, comment: "Unsure" },
    ]);
  });

  test("takes every letter of a golden answer as text, and offers none whose reference Compare showed", async () => {
    const page = await begin("golden", "Blind", "Write golden answers");
    await page.keyboard.type("It looks");
    await page.keyboard.press("Escape");
    await page.keyboard.type("p like");
    await page.locator("video").click();
    await page.keyboard.type(" pink\nJust k");
    await reloadAndType(page, "hak");
    await shows(page, "Pair 2 of 4");
    await page.keyboard.type("i\n");
    await saved(page);
    expect(await page.locator("main").textContent()).not.toContain("It is");
    expect((await reviewsOf("golden")).map(({ golden }) => golden)).toEqual(["It looks like pink", "Just khaki"]);

    const review = page.url();
    await page.goto(`${studio.page}#compare?runs=runs/blue.jsonl`);
    await page.getByLabel("Beside").selectOption("runs/red.jsonl");
    await page.getByLabel("Task").selectOption("late");
    await page.getByLabel("At least").fill("99");
    await page.reload();
    await soon(() => page.locator("dd").allTextContents()).toEqual(["It is blue.", "It is blue.", "It is red."]);
    await button(page, "Scores by task").click();
    await page
      .getByRole("table", { name: "early" })
      .getByRole("row", { name: /^red 2/ })
      .waitFor();
    await expectPlayerInSight(page);
    await expectAccessible(page);
    await page.goto(review);
    await shows(page, "you can no longer answer it blind");
  });

  test("settles a dispute and applies it, and finds a pair by filter, search and number", async () => {
    const set = join(folder, "dispute");
    const [, , pair] = await readQuestionSet(set);
    await saveReviews(set, "First", [{ pair, verdict: "edit", edit: { reference: MARKUP } }]);
    await saveReviews(set, "Second", [{ pair, verdict: "reject", comment: "Too dark" }]);
    const page = await begin("dispute", "Third", "Settle disputes");
    await shows(page, "It is blue.");
    expect(await page.locator("main").textContent()).not.toContain("Too dark");
    await button(page, "Show the verdicts, and settle it").click();
    await shows(page, "Too dark");
    await expectPlayerInSight(page);
    await expectAccessible(page);
    await button(page, "Use this wording, by First").click();
    await shows(page, "Settled by Third");
    await button(page, "Apply reviews").click();
    await shows(page, "The set has 1 verified, 0 rejected and 0 disputed");
    expect((await readQuestionSet(set))[2]).toMatchObject({ reference: MARKUP, verified: true });

    await page.getByLabel("Show", { exact: true }).selectOption("All");
    await page.getByLabel("Search the questions").fill("part 1");
    await page.getByLabel("Go to pair").fill("4");
    await page.keyboard.press("Enter");
    await page.reload();
    await shows(page, "Pair 4 of 4");
    await soon(() => page.getByRole("list", { name: "Pairs" }).textContent()).toBe("2Which colour is part 1?");
  });

  // Last, since it excludes footage that the others play.
  test("says when a pair's clip is partly or wholly excluded", async () => {
    await ok(studio, "api/exclusions", {
      body: { recording: "cases/frames", add: { exclude: [{ from: 6, to: 16 }] } },
    });
    const page = await begin("qa", "A");
    await shows(page, "Part of this clip is excluded, and is passed over: 0:06 to 0:08.");
    await page.keyboard.press("j");
    await shows(page, "All of this clip, 0:08 to 0:16, is excluded");
    expect(await page.locator("video").count()).toBe(0);
  });
});
