import { basename, join } from "node:path";
import { byCodeUnit, getOrInsert } from "@surgkit/base/internal";
import type { Box, Footage } from "../../records/record.js";
import type { Row } from "../../tables/table.js";
import { byFootage } from "../common.js";
import { Layout } from "../layout.js";
import { creativeCommons, type LoadedRecord, type Loader, type LoaderContext } from "../loader.js";
import { simplify } from "../names.js";
import { tableRows } from "../rows.js";
import { Tally } from "../tally.js";
import { frameRate } from "../videos.js";

const CLASSES = [
  "Ampulla of Vater",
  "Angiectasia",
  "Blood - fresh",
  "Blood - hematin",
  "Erosion",
  "Erythema",
  "Foreign body",
  "Ileocecal valve",
  "Lymphangiectasia",
  "Normal clean mucosa",
  "Polyp",
  "Pylorus",
  "Reduced mucosal view",
  "Ulcer",
];
/** The classes that the folds spell otherwise. */
export const RESPELT = new Map([
  ["Normal", "Normal clean mucosa"],
  ["Blood", "Blood - fresh"],
  ["Erythematous", "Erythema"],
  ["Foreign Bodies", "Foreign body"],
  ["Ileo-cecal valve", "Ileocecal valve"],
  ["Reduced Mucosal View", "Reduced mucosal view"],
]);
/** Every frame is this many pixels square. */
const SIDE = 336;

const classKey = (name: string): string => simplify(RESPELT.get(name) ?? name);

type Frame = Pick<LoadedRecord, "boxes" | "fold" | "origin"> & { video: string; frame: number; findings: string[] };

function frameOf(row: Row): { key: string; video: string; frame: number } {
  const [, video, frame] = /^([^_\\/]+)_(\d{1,9})\.\w+$/.exec(row.text("filename")) ?? [];
  if (!video) throw row.error("filename", "is not like 0123456789abcdef_100.jpg", "Correct it.");
  return { key: `${video}_${Number(frame)}`, video, frame: Number(frame) };
}

/** The table gives four corners. */
function boxOf(row: Row, label: string): Box {
  const along = (axis: string): number[] => [1, 2, 3, 4].map((corner) => row.number(`${axis}${corner}`) / SIDE);
  const [xs, ys] = [along("x"), along("y")];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { label, x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

/** The labels come from the full table where there is one, since the folds lack three classes. */
async function readFrames(
  metadata: string | undefined,
  folds: readonly string[],
  context: LoaderContext,
): Promise<Frame[]> {
  const frames = new Map<string, Frame>();
  const repeated = new Tally();
  const spellings = new Map([...CLASSES, ...(metadata ? [] : RESPELT.keys())].map((name) => [simplify(name), name]));
  const findingAt = (row: Row, column: string): string => spellings.get(simplify(row.text(column))) ?? row.text(column);
  const add = (row: Row, finding: string): Frame => {
    const { key, video, frame } = frameOf(row);
    if (frames.has(key)) repeated.add(key);
    const known = getOrInsert(frames, key, () => ({ video, frame, findings: [], origin: row.origin }));
    if (!known.findings.includes(finding)) known.findings.push(finding);
    return known;
  };
  for await (const row of await tableRows(metadata, ["filename", "finding_class"])) {
    const finding = findingAt(row, "finding_class");
    const frame = add(row, finding);
    if (row.optional("x1") === undefined) continue;
    (frame.boxes ??= []).push(boxOf(row, finding));
    context.warn(`The boxes are taken to be on frames of ${SIDE} x ${SIDE} pixels.`);
  }
  for (const file of folds) {
    const fold = Number(/\d+/.exec(basename(file))![0]);
    for await (const row of await tableRows(file, ["filename", "label"])) {
      const frame = metadata ? frames.get(frameOf(row).key) : add(row, findingAt(row, "label"));
      if (!frame) throw row.error("filename", `is not in ${metadata!}`, "Use files from one release.");
      frame.fold ??= fold;
    }
  }
  if (repeated.count > 0)
    context.warn(
      `${repeated.count} rows repeat a frame, such as ${repeated.first}. Such a frame is one record with all its findings.`,
    );
  return [...frames.values()].sort((a, b) => byCodeUnit(a.video, b.video) || a.frame - b.frame);
}

/**
 * Reads each frame's `finding` and boxes from `metadata.csv`, or else the 11 classes of the folds, such as
 * `split_0.csv`. A frame that is listed twice is one record. **Seven videos are in both official folds.**
 */
export const kvasirCapsule: Loader = {
  name: "kvasir-capsule",
  licence: {
    ...creativeCommons("CC-BY-4.0", "Bærum Hospital and Simula (Smedsrud et al., 2021)"),
    terms:
      "Research and education, with credit. Its owners ask for written permission before commercial use or competitions.",
  },
  async *read(path, context) {
    const layout = await Layout.of(path);
    const folds = await layout.find(/^split_\d\.csv$/i);
    const metadata = folds.includes(path) ? undefined : await layout.one(/^metadata\.csv$/i);
    if (!metadata && folds.length === 0) throw layout.lacks("metadata.csv or official_splits/split_0.csv");
    const frames = await readFrames(metadata, folds, context);
    const spellings = new Map(frames.flatMap(({ findings }) => findings.map((name) => [classKey(name), name])));
    context.declare(
      "finding",
      CLASSES.flatMap((name) => spellings.get(classKey(name)) ?? (metadata ? name : [])),
    );
    if (!metadata)
      context.warn(
        "With no metadata.csv, the labels are the folds', which keep 11 of the 14 classes and respell some.",
      );

    const named = await layout.everywhere({ test: (name) => !name.includes(".") && spellings.has(classKey(name)) });
    const folders = new Map(named.filter(({ isFolder }) => isFolder).map(({ name, path }) => [classKey(name), path]));
    const videos = await layout.videosByStem();
    const all = frames.map(({ video, findings, ...rest }): LoadedRecord => {
      // The images are certainly the labelled frames. In a video, that rests on how its frames were counted.
      const folder = folders.get(classKey(findings[0]!));
      const footage: Footage = folder
        ? { path: folder, kind: "frames", prefix: `${video}_` }
        : { path: videos.get(video) ?? join(layout.root, "labelled_videos", `${video}.mp4`), kind: "video" };
      return { operation: `kvasir-capsule/${video}`, footage, labels: { finding: findings }, ...rest };
    });
    for (const records of byFootage(all)) {
      const { footage } = records[0]!;
      if (footage.kind === "video") footage.fps = await frameRate(footage.path, context);
      context.warn(
        footage.fps
          ? "Frames are taken to count from 0 in the videos, which was not verified."
          : "Kvasir-Capsule does not give its frame rate, so frames that are not read from a video have no time.",
      );
      for (const record of records) yield { ...record, footage };
    }
  },
};
