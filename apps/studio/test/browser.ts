import { findProgram } from "@surgkit/base/internal";
import { chromium } from "playwright-core";
import { expect } from "vitest";

// The headless shell is the same browser without the windows and toolbars, which cost more than our page does.
export const executablePath = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
  .map((name) => findProgram(name))
  .find(Boolean);

export const launch = () => chromium.launch({ executablePath });
export const soon = (read) => expect.poll(read, { timeout: 120_000, interval: 20 });

/** Its tabs share storage and connections, as one person's do. */
export async function newProfile(browser) {
  const profile = await browser.newContext({ viewport: { width: 1366, height: 768 }, reducedMotion: "reduce" });
  profile.setDefaultTimeout(120_000);
  return profile;
}
