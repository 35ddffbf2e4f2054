import { basename, dirname, join } from "node:path";
import { badData, checked, distinct, readJson } from "@surgkit/base/internal";
import { z } from "zod";
import type { Box, Footage } from "../../records/record.js";
import { Layout } from "../layout.js";
import { creativeCommons, type LoadedRecord, type Loader } from "../loader.js";
import { cholecOperation } from "../operations.js";

const VAL = [8, 12, 29, 50, 78];
const TEST = [6, 10, 14, 32, 42, 51, 73, 74, 80, 111];
const FOLDS = [
  [79, 2, 51, 6, 25, 14, 66, 23, 50, 111],
  [80, 32, 5, 15, 40, 47, 26, 48, 70, 96],
  [31, 57, 36, 18, 52, 68, 10, 8, 73, 103],
  [42, 29, 60, 27, 65, 75, 22, 49, 12, 110],
  [78, 43, 62, 35, 74, 1, 56, 4, 13, 92],
];

/** A video's operation, and its place in the standard split and the official folds, if it has one. */
export function tripletVideo(video: number): Pick<LoadedRecord, "operation" | "part" | "fold"> {
  const operation = cholecOperation(video);
  const fold = FOLDS.findIndex((videos) => videos.includes(video)) + 1;
  if (fold === 0) return { operation };
  return { operation, fold, part: TEST.includes(video) ? "test" : VAL.includes(video) ? "val" : "train" };
}

export const TRIPLET_LICENCE = creativeCommons(
  "CC-BY-NC-SA-4.0",
  "Surgeons of the University Hospital of Strasbourg, and CAMMA (Nwoye et al., 2022)",
);

/** Where each task's class is, among a row's 15 numbers. */
const COLUMNS = { phase: 14, instrument: 1, verb: 7, target: 8, triplet: 0 };
type Task = keyof typeof COLUMNS;
const TASKS = Object.keys(COLUMNS) as Task[];
const BOXES = [
  ["instrument", 3],
  ["target", 10],
] as const;
const ABSENT = -1;

const fileSchema = z.object({
  categories: z.looseRecord(z.enum(TASKS), z.record(z.string(), z.string().trim())),
  fps: z.coerce.number().positive().default(1),
  annotations: z.record(z.string().regex(/^\d+$/), z.array(z.array(z.number()).length(15))),
});

function describeFrame(
  rows: readonly number[][],
  nameOf: (task: Task, id: number) => string,
): Pick<LoadedRecord, "labels" | "boxes"> {
  const labels: LoadedRecord["labels"] = {};
  for (const task of TASKS) {
    const ids = distinct(rows.map((row) => row[COLUMNS[task]]!)).filter((id) => id !== ABSENT);
    // An operation is always in some phase, so a frame with none is one that nobody labelled.
    if (ids.length > 0 || task !== "phase") labels[task] = ids.map((id) => nameOf(task, id));
  }
  const boxes = new Map<string, Box>();
  for (const row of rows) {
    for (const [task, at] of BOXES) {
      const [x, y, width, height] = row.slice(at, at + 4) as [number, number, number, number];
      const id = row[COLUMNS[task]]!;
      // An instrument that takes part in two triplets has its box in both rows.
      if (width > 0 && height > 0 && id !== ABSENT) {
        boxes.set([task, id, x, y, width, height].join(), { label: nameOf(task, id), x, y, width, height });
      }
    }
  }
  return boxes.size > 0 ? { labels, boxes: [...boxes.values()] } : { labels };
}

/** Reads `VID01.json` and so on, as CholecT45's tasks and splits with each frame's `phase` and boxes. */
export const cholecT50: Loader = {
  name: "cholect50",
  licence: TRIPLET_LICENCE,
  async *read(path, context) {
    const layout = await Layout.of(path);
    const files = await layout.numbered(/^VID(\d+)\.json$/i);
    if (files.size === 0) throw layout.lacks("labels/VID01.json");
    const folders = await layout.numbered(/^VID(\d+)$/i);
    for (const [video, file] of files) {
      const origin = { file };
      const { categories, fps, annotations } = checked(fileSchema, await readJson(file), origin);
      for (const task of TASKS) {
        context.declare(
          task,
          Object.entries(categories[task]).flatMap(([id, name]) => (Number(id) >= 0 ? name : [])),
        );
      }
      const usual = join(dirname(file), "../videos", basename(file).replace(/\.json$/i, ""));
      const footage: Footage = { path: folders.get(video) ?? usual, kind: "frames", fps };
      const shared = { ...tripletVideo(video), footage, origin };
      for (const [key, rows] of Object.entries(annotations).sort(([a], [b]) => Number(a) - Number(b))) {
        const nameOf = (task: Task, id: number): string => {
          const name = categories[task][id];
          if (name !== undefined) return name;
          throw badData(origin, `Frame ${key} has ${task} ${id}, which "categories" lacks.`, "Copy the file again.");
        };
        yield { ...shared, frame: Number(key), ...describeFrame(rows, nameOf) };
      }
    }
  },
};
