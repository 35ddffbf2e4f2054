import { findProgram } from "@surgkit/base/internal";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";

// The headless shell is the same browser without the windows and toolbars, which cost more than our page does.
export const executablePath = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
  .map((name) => findProgram(name))
  .find(Boolean);

export const launch = () => chromium.launch({ executablePath });
export const soon = (read) => expect.poll(read, { timeout: 120_000, interval: 20 });

/** Its tabs share storage and connections, as one person's do. */
export async function newProfile(browser) {
  const profile = await browser.newContext({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce" });
  profile.setDefaultTimeout(120_000);
  return profile;
}

/** A new person's first tab, until the test ends. It fails the test on a script's error, or a request to another host. */
export async function openPage(browser, { page: address }, hash = "", { person } = {}) {
  const [profile, faults] = [await newProfile(browser), []];
  profile.on("weberror", (fault) => faults.push(fault.error().message));
  profile.on("request", (request) => request.url().includes(new URL(address).origin) || faults.push(request.url()));
  profile.on("console", (message) => message.text().includes("Content Security") && faults.push(message.text()));
  // A blank tab has no storage.
  if (person) await profile.addInitScript((name) => location.host && (localStorage.reviewer ??= name), person);
  onTestFinished(async () => {
    await profile.close();
    expect(faults).toEqual([]);
  });
  const page = await profile.newPage();
  await page.goto(address + hash);
  return page;
}

/** When the page asks, as it does once the studio has been started again. */
export async function signIn(page, studio) {
  await page.getByLabel("Token").fill(studio.page);
  await page.keyboard.press("Enter");
}

/** In both themes, one of them on a tablet. */
export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width, height] of [
    ["dark", 820, 1180],
    ["light", 1280, 800],
  ]) {
    await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize({ width, height })]);
    // The footage has no sound to caption.
    const { violations } = await page.evaluate(() =>
      globalThis.axe.run({ rules: { "video-caption": { enabled: false } } }),
    );
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    await expect.poll(() => page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
  }
}

/** What the player shows, as RGB at this size: the still that covers its video, or else the video. Null for nothing. */
export async function pictureOn(page, width, height) {
  const data = await page.locator(".picture").evaluate(
    (picture, size) => {
      const [video, still] = [picture.querySelector("video"), picture.querySelector(".cover:not([hidden])")];
      if (!still && video.readyState < 2) return null;
      const canvas = new OffscreenCanvas(...size).getContext("2d");
      canvas.drawImage(still ?? video, 0, 0, ...size);
      return [...canvas.getImageData(0, 0, ...size).data].filter((_, i) => i % 4 < 3);
    },
    [width, height],
  );
  return data && { width, height, data: Uint8Array.from(data) };
}
