import { once } from "node:events";
import { truncateSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { Decisions } from "@surgkit/study/privacy";
import { openRecording, writeVideo } from "@surgkit/video";
import { expect } from "vitest";
import { drawFrame } from "../../../packages/videomae/test/support.js";
import { ok, start } from "./support.js";

export const startScreening = (folder, more) =>
  start(folder, {
    classifier: undefined,
    encoder: join(import.meta.dirname, "fixtures/blue-outside-encoder.mjs"),
    ...more,
  });

let seed = 5000;

/** 24 s with pictures of its own. It is blue for two seconds from 3, 11 and 19, so 2 to 6, 10 to 14 and 18 to 22 are suggested. */
export function drawSpliced(path) {
  const frames = Array.from({ length: 24 }, (_, i) => drawFrame([3, 4].includes(i % 8) ? "blue" : "red", seed++));
  return writeVideo(path, frames, { fps: 1 });
}

export const TEXT = { x: 2, y: 2, width: 8, height: 4, seen: { from: 0, to: 24 } };

/** The frames are too small to hold text. */
export async function suggestText(folder, name) {
  const decisions = new Decisions(join(folder, ".surgkit/screenings"));
  await decisions.suggest(
    await openRecording(join(folder, name)),
    { outside: [], masks: [TEXT] },
    { caveat: "Untested." },
  );
}

/** Makes `file` more than a socket's buffers hold, and calls `hide` while it is being fetched. */
export async function expectCutOff(file, address, hide) {
  truncateSync(file, 2 ** 33);
  const request = get(address);
  const [response] = await once(request, "response");
  const outcome = Promise.race([once(response, "end"), once(request, "error")]).catch((error) => [error]);
  request.on("error", () => undefined);
  await hide();
  const trickle = setInterval(() => response.read(), 1);
  expect(await outcome.finally(() => clearInterval(trickle))).toMatchObject([{ code: "ECONNRESET" }]);
}

export async function finished(studio, route, body) {
  const { id } = await ok(studio, route, { body });
  const read = async () => (await ok(studio, "api/jobs")).jobs.find((job) => job.id === id);
  await expect.poll(async () => (await read()).state, { timeout: 120_000, interval: 30 }).toMatch(/done|failed/);
  return read();
}
