import { copyFileSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ok, scratch } from "./support.js";

export const eventually = (read) => expect.poll(read, { timeout: 120_000, interval: 50 });

/** The board once nothing on it is open, newest first. */
export async function settled(studio) {
  const read = async () => (await ok(studio, "api/jobs")).jobs;
  await eventually(async () => (await read()).some(({ state }) => ["waiting", "running"].includes(state))).toBe(false);
  return read();
}

/** Starts a job, and gives it as it ended. */
export async function run(studio, kind, body = {}) {
  const { id } = await ok(studio, `api/${kind}`, { body });
  return (await settled(studio)).find((job) => job.id === id);
}

/** An encoder that can be made to hold up its process, as a long computation does. */
export function heldEncoder() {
  const folder = scratch();
  for (const name of ["colour-encoder.mjs", "held-encoder.mjs"])
    copyFileSync(join(import.meta.dirname, "fixtures", name), join(folder, name));
  return {
    encoder: join(folder, "held-encoder.mjs"),
    hold: () => writeFileSync(join(folder, "hold"), ""),
    isHeld: () => existsSync(join(folder, "held")),
    release: () => ["hold", "held"].forEach((name) => rmSync(join(folder, name), { force: true })),
  };
}

let edits = 0;

export const edit = (studio, path, body) =>
  ok(studio, path, { body: { id: `learning-${++edits}`, author: "Ada", ...body } });

/** Each mark is `[label, from, to]`. */
export function mark(studio, recording, task, marks, source = "labelled") {
  const after = marks.map(([label, from, to]) => ({ label, from, to, source }));
  return edit(studio, "api/labels", { recording, changes: [{ task, before: [], after }] });
}
