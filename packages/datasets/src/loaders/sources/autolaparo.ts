import { dirname, join } from "node:path";
import type { Footage } from "../../records/record.js";
import type { Row } from "../../tables/table.js";
import { partByNumber } from "../common.js";
import { onImages } from "../frame-folders.js";
import { FrameLabels } from "../frame-labels.js";
import { Layout, videoNamed } from "../layout.js";
import { creativeCommons, type LoadedRecord, type Loader, type LoaderContext } from "../loader.js";
import { simplify } from "../names.js";
import { pad } from "../operations.js";
import { classAt, countAt, eachNumberRow } from "../rows.js";
import { frameRate } from "../videos.js";

export const PHASES = [
  "Preparation",
  "Dividing Ligament and Peritoneum",
  "Dividing Uterine Vessels and Ligament",
  "Transecting the Vagina",
  "Specimen Removal",
  "Suturing",
  "Washing",
];
export const MOTIONS = ["Static", "Up", "Down", "Left", "Right", "Zoom-in", "Zoom-out"];
const FPS = 25;

/** `id` and `label` are the columns that have these names or, since headers vary, the first two. */
async function readRows(file: string, names = ["frame", "phase"]): Promise<{ rows: Row[]; id: number; label: number }> {
  const rows: Row[] = [];
  const header = (await eachNumberRow(file, (row) => rows.push(row))).map(simplify);
  const found = names.map((name) => header.indexOf(name));
  const [id = 0, label = 1] = found.includes(-1) ? [] : found;
  return { rows, id, label };
}

/** The number of the first phase. One file cannot tell, since an operation may lack the first phase or the last. */
async function firstPhase(files: Iterable<string>): Promise<number> {
  for (const file of files) {
    const { rows, label } = await readRows(file);
    if (rows.some((row) => row.integer(label) === 0)) return 0;
  }
  return 1;
}

/** Task 1: whole operations. */
async function* readPhases(
  layout: Layout,
  files: ReadonlyMap<number, string>,
  context: LoaderContext,
): AsyncGenerator<LoadedRecord, void> {
  context.declare("phase", PHASES);
  const first = await firstPhase(files.values());
  if (first === 0)
    context.warn("This copy has a phase 0, so its phases are taken to run from 0 to 6, not from 1 to 7.");
  const videos = await layout.numbered(videoNamed("(\\d\\d?)"));
  const folders = videos.size > 0 ? new Map<number, string>() : await layout.numbered(/^(\d\d?)$/);
  for (const [video, file] of files) {
    const name = pad(video, 2);
    const source = videos.get(video) ?? join(dirname(file), "../videos", `${name}.mp4`);
    const fps = (await frameRate(source, context)) ?? FPS;
    const labels = new FrameLabels();
    const { rows, id, label } = await readRows(file);
    for (const row of rows) {
      // The column is headed "Frame", but counts seconds, from 1.
      labels.add(row.origin, Math.round((countAt(row, id, 1) - 1) * fps), "phase", [
        classAt(row, label, PHASES, first),
      ]);
    }
    const folder = folders.get(video);
    const footage: Footage = folder ? { path: folder, kind: "frames", fps: 1 } : { path: source, kind: "video", fps };
    const records = labels.records({ operation: `autolaparo/${name}`, part: partByNumber(video, 10, 14), footage });
    yield* folder ? await onImages([...records], FPS, context) : records;
  }
}

/** Task 2: clips of 10 s. */
async function* readMotions(layout: Layout, file: string, context: LoaderContext): AsyncGenerator<LoadedRecord, void> {
  context.declare("motion", MOTIONS);
  context.warn(
    "Each motion label covers its whole 10 s clip, though the motion comes at second 5. The files do not say which " +
      "operation a clip is from, so each counts as its own: prefer the official split.",
  );
  const clips = await layout.numbered(videoNamed("(\\d{3})"));
  // The owners' script keeps 16 frames of a clip's first half, each under its number in the clip.
  const folders = clips.size > 0 ? new Map<number, string>() : await layout.numbered(/^(\d{3})$/);
  const seen = new Set<number>();
  const { rows, id, label } = await readRows(file, ["clip", "label"]);
  for (const row of rows) {
    const clip = countAt(row, id, 1);
    if (seen.has(clip)) throw row.error(id, "is listed twice", "Keep one row for each clip.");
    seen.add(clip);
    const name = pad(clip, 3);
    yield {
      operation: `autolaparo-motion/${name}`,
      part: partByNumber(clip, 170, 227),
      footage: folders.has(clip)
        ? { path: folders.get(clip)!, kind: "frames", fps: FPS }
        : { path: clips.get(clip) ?? join(dirname(file), "clips", `${name}.mp4`), kind: "video" },
      labels: { motion: [classAt(row, label, MOTIONS)] },
      origin: row.origin,
    };
  }
}

/**
 * Reads `label_01.txt` and so on as the task `phase`, and `laparoscope_motion_label.txt` as the `motion` of each clip.
 * A row of phases labels the first frame of a second, counted from 1, although its column is headed `Frame`. Phases
 * count from 1, unless a file has a 0. The folders of frames that the owners' scripts write may stand for the videos.
 */
export const autoLaparo: Loader = {
  name: "autolaparo",
  licence: creativeCommons("CC-BY-NC-SA-4.0", "The Chinese University of Hong Kong (Wang et al., 2022)"),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const phases = await layout.numbered(/^label_(\d+)\.txt$/i);
    const motions = await layout.one(/^(laparoscope|camera)_motion_label\.txt$/i);
    if (phases.size === 0 && !motions) throw layout.lacks("labels/label_01.txt or laparoscope_motion_label.txt");
    if (phases.size > 0) yield* readPhases(layout, phases, context);
    if (motions) yield* readMotions(layout, motions, context);
  },
};
