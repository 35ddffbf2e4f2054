// The page's shell, in a real browser.
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { executablePath, expectAccessible, launch, openPage, pictureOn, soon } from "./browser.js";
import { drawnFolder, MARKUP, scratch, start } from "./support.js";

/** The brightest channel of what the player is showing. */
async function colourOn(page) {
  const picture = await pictureOn(page, 4, 1);
  return picture && ["red", "green", "blue"].find((_, i) => picture.data[9 + i] > 130);
}
const shows = (page, text) => page.getByText(text).first().waitFor();

describe.skipIf(!executablePath)("the page", () => {
  let [folder, studio, browser] = [];

  beforeAll(async () => {
    folder = await drawnFolder();
    [studio, browser] = await Promise.all([start(folder), launch()]);
  });
  afterAll(() => Promise.all([browser.close(), studio.close()]));

  test("folds its list away once a recording is chosen, never scrolls, and hands the keys to the view", async () => {
    const page = await openPage(browser, studio, "#exclude", { person: "Dr Adaeze Okafor-Lindqvist" });
    await page.getByRole("link", { name: "old.avi" }).press("Enter");
    await soon(() => colourOn(page)).toBe("red");
    expect(await page.getByRole("link", { name: "old.avi" }).count()).toBe(0);
    await page.keyboard.press("Shift+ArrowRight");
    await soon(() => colourOn(page)).toBe("green");
    expect((await page.getByRole("banner").boundingBox()).height).toBeLessThan(50);
    expect(await page.locator("main").evaluate((main) => main.scrollHeight - main.clientHeight)).toBe(0);

    await page.getByRole("button", { name: "Switch operation" }).press("Enter");
    await page.getByRole("link", { name: MARKUP }).waitFor();
    await expectAccessible(page);
    await page.getByRole("link", { name: MARKUP }).click();
    await page.getByRole("button", { name: `${MARKUP}.mp4 Switch operation`, expanded: false }).waitFor();
    await soon(() => colourOn(page)).toBe("red");
    await page.getByRole("button", { name: "Skip to the content" }).press("Enter");
    expect(await page.locator("main:focus").evaluate((main) => getComputedStyle(main).outlineStyle)).toBe("none");
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    expect(await page.locator(".panel :focus").count()).toBe(1);
  });

  test("keeps what it has loaded while the server is out of reach, and not once the server refuses it", async () => {
    const page = await openPage(browser, studio, "#exclude");
    const entry = page.getByRole("link", { name: "old.avi" });
    await entry.waitFor();
    const reloadWith = async (answer) => {
      await page.route("**/api/list/**", answer);
      await page.evaluate(() => dispatchEvent(new Event("visibilitychange")));
    };
    await reloadWith((route) => route.abort());
    await shows(page, "The studio is not answering");
    expect(await entry.count()).toBe(1);
    const error = { code: "EXCLUDED_FOOTAGE", message: "It has been withdrawn." };
    await reloadWith((route) => route.fulfill({ status: 410, json: { error } }));
    await shows(page, error.message);
    expect(await entry.count()).toBe(0);
    await reloadWith((route) => route.abort());
    await shows(page, "The studio is not answering");
    expect(await entry.count()).toBe(0);
  });

  test("signs in by its address, keeps the token from the address bar and other ports, and signs in again", async () => {
    const own = await drawnFolder();
    const first = await start(own, { classifier: undefined });
    const page = await openPage(browser, { page: first.url }, "#exclude?recordings=old.avi&t=9");
    const from = page.getByLabel("From", { exact: true });
    await from.fill("0:03");
    await soon(() => colourOn(page)).toBe("green");
    const { origin, port } = new URL(first.url);
    expect(page.url()).toBe(`${origin}/#exclude?recordings=old.avi&t=9`);
    expect(JSON.stringify(await page.context().storageState())).not.toContain(first.token);

    const neighbour = createServer((request, response) => response.end(request.headers.cookie ?? "No cookie"));
    await new Promise((resolve) => neighbour.listen(0, "127.0.0.1", resolve));
    expect(await (await page.request.get(`http://127.0.0.1:${neighbour.address().port}/`)).text()).toBe("No cookie");
    neighbour.close();

    await first.close();
    await shows(page, "The studio is not answering");
    await soon(() => colourOn(page)).toBeNull();
    await using second = await start(own, { classifier: undefined, port: Number(port) });
    await page.getByLabel("Token").fill(second.page);
    await page.getByLabel("Token").press("Enter");
    await soon(() => colourOn(page)).toBe("green");
    expect(await from.inputValue()).toBe("0:03");
  });

  test("asks for its token, and says what an empty folder lacks", async () => {
    const token = "a token that is long enough";
    await using locked = await start(scratch(), { token });
    const page = await openPage(browser, locked, "#exclude?recordings=absent.mp4");
    await page.getByLabel("Token").fill(token);
    await expectAccessible(page);
    await page.keyboard.press("Enter");
    await shows(page, "There is no absent.mp4");
    await page.getByRole("button", { name: "Switch operation" }).click();
    await shows(page, "Put video files");
    await expectAccessible(page);
  });
});
