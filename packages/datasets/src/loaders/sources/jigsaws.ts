import { basename, join } from "node:path";
import { badData, byCodeUnit, distinct } from "@surgkit/base/internal";
import type { Footage } from "../../records/record.js";
import type { Row } from "../../tables/table.js";
import { Layout, list } from "../layout.js";
import { restricted, type LoadedRecord, type Loader } from "../loader.js";
import { checkWidth, countAt, namedClass, scoresAt, wordRows } from "../rows.js";
import { frameRate } from "../videos.js";

const GESTURES = Array.from({ length: 15 }, (_, i) => `G${i + 1}`);
/** Self-rated: novice, intermediate and expert. */
const LEVELS = ["N", "I", "E"];
const SCORES = [
  "total",
  "respect_for_tissue",
  "needle_handling",
  "time_and_motion",
  "flow",
  "overall",
  "final_product",
];
/** The letter is the surgeon. */
const TRIAL = /^(?:Suturing|Knot_Tying|Needle_Passing)_([A-Z])\d{3}$/;
const FPS = 30;

async function readRatings(layout: Layout): Promise<Map<string, Row>> {
  const ratings = new Map<string, Row>();
  for (const { path } of await layout.everywhere(/^meta_file_\w+\.txt$/i)) {
    for await (const row of wordRows(path)) {
      if (!TRIAL.test(row.text(0))) throw row.error(0, "is not a trial, such as Suturing_B001", "Correct it.");
      if (ratings.has(row.text(0))) throw row.error(0, "is rated twice", "Keep one row, in one copy of the dataset.");
      ratings.set(row.text(0), row);
    }
  }
  return ratings;
}

/** By their folder, since the kinematics have the same names. */
async function findTranscriptions(layout: Layout): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const folder of await layout.everywhere(/^transcriptions$/i)) {
    for (const { name, path } of await list(folder.path)) {
      const trial = basename(name, ".txt");
      if (!TRIAL.test(trial))
        throw badData({ file: path }, "It is not named after a trial, as Suturing_B001.txt is.", "Rename or move it.");
      files.set(trial, path);
    }
  }
  return files;
}

/**
 * Reads `gesture` spans from `transcriptions/`, and each trial's scores and self-rated `skill` from
 * `meta_file_Suturing.txt` and so on. Frames count from 0, ends are inclusive, and the left camera is used. The
 * kinematics and official folds are not read.
 */
export const jigsaws: Loader = {
  name: "jigsaws",
  licence: restricted(
    "JIGSAWS terms",
    "Academic research, on application to its owners, with the citations that they name.",
    "Johns Hopkins University and Intuitive Surgical (Gao et al., 2014)",
  ),
  async *read(path, context): AsyncGenerator<LoadedRecord, void> {
    const layout = await Layout.of(path);
    const [transcriptions, ratings] = [await findTranscriptions(layout), await readRatings(layout)];
    if (transcriptions.size + ratings.size === 0) throw layout.lacks("Suturing/transcriptions/Suturing_B001.txt");
    context.declare("gesture", GESTURES);
    if (ratings.size > 0) context.declare("skill", LEVELS);
    context.warn(
      "JIGSAWS does not say whether frames count from 0 or 1. They are taken to count from 0, and the left camera is used.",
    );
    const [gestureAt, levelAt] = [namedClass(GESTURES), namedClass(LEVELS)];
    const videos = await layout.videosByStem();
    for (const trial of distinct([...transcriptions.keys(), ...ratings.keys()]).sort(byCodeUnit)) {
      const [left, right] = [videos.get(`${trial}_capture1`), videos.get(`${trial}_capture2`)];
      if (!left && right) context.warn(`${trial} has no video from the left camera, so the right one is used.`);
      const video = left ?? right ?? join(layout.root, "video", `${trial}_capture1.avi`);
      const fps = (await frameRate(video, context)) ?? FPS;
      const footage: Footage = { path: video, kind: "video", fps };
      const shared = { operation: `jigsaws/${trial}`, surgeon: `jigsaws/${TRIAL.exec(trial)![1]!}`, footage };
      const rating = ratings.get(trial);
      if (rating) {
        yield {
          ...shared,
          labels: { skill: [levelAt(rating, 1)] },
          scores: scoresAt(rating, SCORES, 2),
          origin: rating.origin,
        };
      }
      const file = transcriptions.get(trial);
      for await (const row of file ? wordRows(file) : []) {
        checkWidth(row, 3);
        const [start, last] = [countAt(row, 0), countAt(row, 1)];
        if (last < start) throw row.error(1, "is before the gesture's start", "Correct it.");
        const span = { from: start / fps, to: (last + 1) / fps };
        yield { ...shared, span, labels: { gesture: [gestureAt(row, 2)] }, origin: row.origin };
      }
    }
  },
};
