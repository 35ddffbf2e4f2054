import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { encodeImage, writeVideo } from "@surgkit/video";
import { openDataset } from "../../src/index.js";

export const grey = (level, width = 32, height = 16) => ({
  width,
  height,
  data: new Uint8Array(width * height * 3).fill(level),
});
export const png = (level = 0, width, height) => encodeImage(grey(level, width, height), "png");
export const lines = (...rows) => `${rows.join("\n")}\n`;

/** Writes files by their relative paths into a new folder. An object is written as JSON. */
export function layout(files) {
  const root = mkdtempSync(join(tmpdir(), "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(
      join(root, name),
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
  }
  return root;
}

export const addVideo = (root, name, frames, fps) =>
  writeVideo(
    join(root, name),
    Array.from({ length: frames }, (_, i) => grey(2 * i)),
    { fps },
  );

export async function load(name, path) {
  const dataset = await openDataset(name, path);
  const records = [];
  for await (const record of dataset.records()) records.push(record);
  return { records, classes: dataset.classes, warnings: dataset.warnings.join("\n") };
}

const numbered = (...names) => Object.fromEntries(names.entries());

/** A CholecT50 label file. A row is a triplet's id, with its instrument's box, or null for an idle frame. */
export function tripletFile(frames) {
  const row = (entry) => {
    if (entry === null) return [...Array(14).fill(-1), 1];
    const [id, box = [-1, -1, -1, -1]] = entry;
    return [id, id === 2 ? 1 : 0, 1, ...box, id, 0, 1, -1, -1, -1, -1, 0];
  };
  return {
    fps: 1,
    categories: {
      phase: numbered("preparation", "carlot-triangle-dissection"),
      instrument: numbered("grasper", "hook", "clipper"),
      verb: numbered("grasp", "retract", "dissect"),
      target: numbered("gallbladder"),
      triplet: numbered("grasper,grasp,gallbladder", "grasper,retract,gallbladder", "hook,dissect,gallbladder"),
    },
    annotations: Object.fromEntries(Object.entries(frames).map(([frame, rows]) => [frame, rows.map(row)])),
  };
}
