import { dirname, join } from "node:path";
import type { Footage, Part } from "../../record.js";
import { FrameLabels } from "../frame-labels.js";
import { Layout } from "../layout.js";
import { creativeCommons } from "../licences.js";
import type { LoadedRecord, Loader, LoaderContext } from "../loader.js";
import { classAt, countAt, eachNumberRow } from "../rows.js";
import type { Row } from "../../tables/table.js";
import { frameRate, videoNamed } from "../videos.js";

const PHASES = [
  "Preparation",
  "Dividing Ligament and Peritoneum",
  "Dividing Uterine Vessels and Ligament",
  "Transecting the Vagina",
  "Specimen Removal",
  "Suturing",
  "Washing",
];
const MOTIONS = ["Static", "Up", "Down", "Left", "Right", "Zoom-in", "Zoom-out"];
const FPS = 25;

const partOf = (number: number, lastTrain: number, lastVal: number): Part =>
  number <= lastTrain ? "train" : number <= lastVal ? "val" : "test";

async function readRows(file: string): Promise<Row[]> {
  const rows: Row[] = [];
  await eachNumberRow(file, (row) => rows.push(row));
  return rows;
}

/** The number of the first phase. One file cannot tell, since an operation may lack the first phase or the last. */
async function firstPhase(files: Iterable<string>): Promise<number> {
  for (const file of files) if ((await readRows(file)).some((row) => row.integer(1) === 0)) return 0;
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
  for (const [video, file] of files) {
    const name = String(video).padStart(2, "0");
    const source = videos.get(video) ?? join(dirname(file), "../videos", `${name}.mp4`);
    const fps = (await frameRate(source, context)) ?? FPS;
    const labels = new FrameLabels();
    for (const row of await readRows(file)) {
      // The column is headed "Frame", but counts seconds, from 1.
      labels.add(row.origin, Math.round((countAt(row, 0, 1) - 1) * fps), "phase", [classAt(row, 1, PHASES, first)]);
    }
    const footage: Footage = { path: source, kind: "video", fps };
    yield* labels.records({ operation: `autolaparo/${name}`, part: partOf(video, 10, 14), footage });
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
  const seen = new Set<number>();
  for (const row of await readRows(file)) {
    const clip = countAt(row, 0, 1);
    if (seen.has(clip)) throw row.error(0, "is listed twice", "Keep one row for each clip.");
    seen.add(clip);
    const name = String(clip).padStart(3, "0");
    yield {
      operation: `autolaparo-motion/${name}`,
      part: partOf(clip, 170, 227),
      footage: { path: clips.get(clip) ?? join(dirname(file), "clips", `${name}.mp4`), kind: "video" },
      labels: { motion: [classAt(row, 1, MOTIONS)] },
      origin: row.origin,
    };
  }
}

export const autoLaparo: Loader = {
  name: "autolaparo",
  licence: creativeCommons("CC-BY-NC-SA-4.0", "The Chinese University of Hong Kong (Wang et al., 2022)"),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const phases = await layout.numbered(/^label_(\d+)\.txt$/i);
    const motions = await layout.one(/^laparoscope_motion_label\.txt$/i);
    if (phases.size === 0 && !motions) throw layout.lacks("labels/label_01.txt or laparoscope_motion_label.txt");
    if (phases.size > 0) yield* readPhases(layout, phases, context);
    if (motions) yield* readMotions(layout, motions, context);
  },
};
