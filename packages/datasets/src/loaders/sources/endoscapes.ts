import { basename, dirname, join } from "node:path";
import { badData, checked, getOrInsert, readJson, type Origin } from "@surgkit/base/internal";
import { z } from "zod";
import type { Footage, Part } from "../../records/record.js";
import { boxFromPixels, numbersIn, partByNumber, partNamed } from "../common.js";
import { Layout } from "../layout.js";
import { creativeCommons, type LoadedRecord, type Loader, type LoaderContext } from "../loader.js";
import { endoscapesOperation } from "../operations.js";
import { countAt, flagAt, tableRows, wordRows } from "../rows.js";
import { Tally } from "../tally.js";

const CRITERIA = ["two_structures", "hepatocystic_triangle", "cystic_plate"];
const COLUMNS = ["C1", "C2", "C3"];
/** The images are a second apart, but are named by their frame in the unpublished video. */
const FPS = 25;
const IMAGE_NAME = /(?:^|\/)(\d+)_(\d+)\.\w+$/;

const cocoSchema = z.object({
  images: z.array(
    z.object({
      id: z.number(),
      file_name: z.string().regex(IMAGE_NAME, "it should be like 7_1250.jpg"),
      width: z.number().positive(),
      height: z.number().positive(),
      ds: z.array(z.number().min(0).max(1)).length(3).nullish(),
      is_ds_keyframe: z.boolean().nullish(),
      is_det_keyframe: z.boolean().nullish(),
    }),
  ),
  annotations: z
    .array(z.object({ image_id: z.number(), category_id: z.number(), bbox: z.array(z.number()).length(4) }))
    .default([]),
  categories: z.array(z.object({ id: z.number(), name: z.string() })).default([]),
});

type Keyframe = Pick<LoadedRecord, "labels" | "scores" | "boxes" | "origin">;

/** What the COCO files and the table say of each frame, joined. */
class Keyframes {
  readonly videos = new Map<number, { folder?: string; frames: Map<number, Keyframe> }>();
  readonly unrated = new Tally();
  readonly disputed = new Tally();

  at(video: number, frame: number, origin: Origin, folder?: string): Keyframe {
    const { frames } = getOrInsert(this.videos, video, () => ({ folder, frames: new Map<number, Keyframe>() }));
    return getOrInsert(frames, frame, () => ({ labels: {}, origin }));
  }

  rate(keyframe: Keyframe, shares: readonly number[], name: string): void {
    const met = CRITERIA.filter((_, i) => shares[i]! >= 0.5);
    if (!keyframe.scores) {
      keyframe.labels.cvs = met;
      keyframe.scores = Object.fromEntries(CRITERIA.map((criterion, i) => [criterion, shares[i]!]));
    } else if (keyframe.labels.cvs!.join() !== met.join()) this.disputed.add(name);
  }
}

async function readCoco(file: string, keyframes: Keyframes, context: LoaderContext): Promise<void> {
  const { images, annotations, categories } = checked(cocoSchema, await readJson(file), { file });
  const hasBoxes = annotations.length > 0 && !/_ds_/i.test(basename(file));
  const names = new Map(categories.map(({ id, name }) => [id, name]));
  if (hasBoxes) context.declare("object", [...names.values()]);
  const boxed = new Map<number, { keyframe: Keyframe; width: number; height: number }>();
  for (const { id, file_name: name, ds, width, height, ...flags } of images) {
    const [, video, frame] = IMAGE_NAME.exec(name)!.map(Number);
    const keyframe = (): Keyframe => keyframes.at(video!, frame!, { file }, dirname(file));
    if (ds && flags.is_ds_keyframe !== false) keyframes.rate(keyframe(), ds, name);
    else if (ds) keyframes.unrated.add(name);
    if (!hasBoxes || flags.is_det_keyframe === false) continue;
    keyframe().labels.object = [];
    boxed.set(id, { keyframe: keyframe(), width, height });
  }
  for (const { image_id: id, category_id: category, bbox } of hasBoxes ? annotations : []) {
    const [image, label] = [boxed.get(id), names.get(category)];
    if (!image || label === undefined) {
      const problem = `A box has image_id ${id} and category_id ${category}, and the file lacks that ${image ? "category" : "keyframe"}.`;
      throw badData({ file }, problem, "Copy the file again.");
    }
    const { keyframe } = image;
    (keyframe.boxes ??= []).push(boxFromPixels(label, bbox, image));
    if (!keyframe.labels.object!.includes(label)) keyframe.labels.object!.push(label);
  }
}

async function readMetadata(file: string, keyframes: Keyframes): Promise<void> {
  for await (const row of await tableRows(file, ["vid", "frame", ...COLUMNS, "is_ds_keyframe"])) {
    const [video, frame] = [countAt(row, "vid"), countAt(row, "frame")];
    if (!flagAt(row, "is_ds_keyframe")) {
      keyframes.unrated.add(`${video}_${frame}`);
      continue;
    }
    const shares = COLUMNS.map((column) => row.number(column));
    const stray = shares.findIndex((share) => share < 0 || share > 1);
    if (stray >= 0) throw row.error(COLUMNS[stray]!, "is not a share of raters, from 0 to 1", "Correct it.");
    keyframes.rate(keyframes.at(video, frame, row.origin), shares, `${video}_${frame}`);
  }
}

/** The lists hold floats, such as 1.620000000000000000e+02. */
async function readParts(layout: Layout): Promise<Map<number, Part>> {
  const parts = new Map<number, Part>();
  for (const file of await layout.find(/^(train|val|test)_vids\.txt$/i)) {
    for await (const row of wordRows(file)) {
      const video = Number(row.text(0));
      if (!Number.isInteger(video)) throw row.error(0, "is not a video's number", "Correct it.");
      parts.set(video, partNamed(basename(file).split("_")[0]!)!);
    }
  }
  return parts;
}

/**
 * Reads each keyframe's `cvs`, `object` and boxes from `annotation_ds_coco.json`, `annotation_coco.json` and
 * `all_metadata.csv`. C1 to C3 are taken to be two structures, hepatocystic triangle and cystic plate. A criterion is
 * met when at least half the raters say so, and `scores` keeps the share. Scores that were filled in between keyframes
 * are left out.
 */
export const endoscapes: Loader = {
  name: "endoscapes",
  licence: creativeCommons("CC-BY-NC-SA-4.0", "CAMMA and IHU Strasbourg (Murali et al., 2023)"),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const found = await layout.find(/^annotation_(ds_)?coco\.json$/i);
    // The folders `all` and `*_seg` repeat frames of the three main ones.
    const main = found.filter((file) => partNamed(basename(dirname(file))));
    const table = await layout.one(/^all_metadata\.(csv|xlsx)$/i);
    if (found.length === 0 && !table) throw layout.lacks("train/annotation_ds_coco.json or all_metadata.csv");
    context.declare("cvs", CRITERIA);
    context.warn(
      "C1, C2 and C3 are taken to be two structures, hepatocystic triangle and cystic plate. No file names them.",
    );
    const keyframes = new Keyframes();
    for (const file of main.length > 0 ? main : found) await readCoco(file, keyframes, context);
    if (table) await readMetadata(table, keyframes);
    const { unrated, disputed } = keyframes;
    if (unrated.count > 0)
      context.warn(`Left out ${unrated.count} filled-in scores of frames that nobody rated, such as ${unrated.first}.`);
    if (disputed.count > 0)
      context.warn(
        `The files disagree on the scores of ${disputed.count} frames, such as ${disputed.first}. The first read was kept.`,
      );

    const shared = numbersIn(keyframes.videos).filter((video) => endoscapesOperation(video).startsWith("cholec/"));
    if (shared.length > 0) {
      const pairs = shared.map((video) => `${video} is ${endoscapesOperation(video)}`);
      context.warn(`Operations that are also in Cholec80 or CholecT50 take their ids there: ${pairs.join(", ")}.`);
    }
    const parts = await readParts(layout);
    for (const [video, { folder, frames }] of [...keyframes.videos].sort(([a], [b]) => a - b)) {
      const part = parts.get(video) ?? partByNumber(video, 120, 161);
      const footage: Footage = {
        path: folder ?? join(dirname(table!), part),
        kind: "frames",
        fps: FPS,
        prefix: `${video}_`,
      };
      for (const [frame, keyframe] of [...frames].sort(([a], [b]) => a - b)) {
        yield { operation: endoscapesOperation(video), part, footage, frame, ...keyframe };
      }
    }
  },
};
