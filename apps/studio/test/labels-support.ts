import { randomUUID } from "node:crypto";
import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { drawVideo, ok, scratch, send } from "./support.js";

export const PHASE = { name: "phase", multiLabel: false, classes: ["Red", "Green", "Blue"] };
export const TOOLS = { name: "Tools", multiLabel: true, classes: ["Hook", "Clipper"] };

export const mark = (from, to, label, source = "labelled") => ({ from, to, label, source });
export const COLOURED = [mark(0, 8, "Red"), mark(8, 16, "Green"), mark(16, 24, "Blue")];
export const brief = (marks) => marks.map(({ from, to, label }) => `${label} ${from}-${to}`).join(", ");

export async function folderOf(...names) {
  const folder = realpathSync(scratch());
  for (const name of names) mkdirSync(dirname(join(folder, name)), { recursive: true });
  await Promise.all(names.map((name) => drawVideo(join(folder, name))));
  return folder;
}

/** As a child process is told it. */
export const configOf = (folder, more) => ({
  folder,
  state: join(folder, ".surgkit"),
  encoder: join(import.meta.dirname, "fixtures/colour-encoder.mjs"),
  dtype: "float32",
  cache: { directory: scratch() },
  ...more,
});

export const editOf = (recording, author, task, after, before = []) => ({
  id: randomUUID(),
  recording,
  author,
  changes: [{ task, before, after }],
});

/** The routes for labels, as a page uses them. */
export function clientOf(studio) {
  const read = (recording) => ok(studio, "api/labels", { query: { recording } });
  const tryTasks = (change) => send(studio, "api/tasks", { body: { id: randomUUID(), author: "Ann", change } });
  return {
    read,
    tryTasks,
    tasks: (change) => ok(studio, "api/tasks", change && { body: { id: randomUUID(), author: "Ann", change } }),
    edit: (...given) => ok(studio, "api/labels", { body: editOf(...given) }),
    /** By "task author". */
    tracks: async (recording) =>
      Object.fromEntries((await read(recording)).tracks.map((own) => [`${own.task} ${own.author}`, brief(own.marks)])),
  };
}
