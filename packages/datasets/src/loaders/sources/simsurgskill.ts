import { basename, dirname, join, parse } from "node:path";
import { checked, distinct, groupBy, readJson } from "@surgkit/base/internal";
import { openVideoFile } from "@surgkit/video/internal";
import { z } from "zod";
import { boxFromPixels } from "../common.js";
import { Layout, list } from "../layout.js";
import { restricted, type Loader } from "../loader.js";
import { tryReading } from "../videos.js";

const CLASSES = ["needle", "needle driver"];

/** The box is JSON inside a JSON string. */
function parseInner(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

const pixels = z.union([
  z.number(),
  z
    .string()
    .regex(/^-?[\d.]+$/)
    .transform(Number),
]);
const objectSchema = z.object({
  obj_class: z.string().min(1),
  frame_id: z.int().min(0),
  coordinate: z.preprocess(parseInner, z.object({ x: pixels, y: pixels, w: pixels, h: pixels })),
});

/**
 * Reads each frame's `object` and boxes from `bounding_box_gt/`. Frames count from 0 in its 1 fps videos, and boxes are
 * left out where the frames are absent. Its skill metrics are not read.
 */
export const simSurgSkill: Loader = {
  name: "simsurgskill",
  licence: restricted(
    "SimSurgSkill challenge terms",
    "For use in the challenge only.",
    "Intuitive Surgical (Zia et al., 2022)",
  ),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const folders = await layout.everywhere(/^bounding_box_gt$/i);
    if (folders.length === 0) throw layout.lacks("train_v1/annotations/bounding_box_gt/");
    context.declare("object", CLASSES);
    context.warn(
      "frame_id is taken to count the frames of the 1 fps videos from 0, which was not verified. The skill metrics are not read.",
    );
    for (const folder of folders) {
      const split = dirname(dirname(folder.path));
      const videos = await new Layout(join(split, "videos/fps1")).videosByStem();
      const part = /^train/i.test(basename(split)) ? "train" : /^test/i.test(basename(split)) ? "test" : undefined;
      for (const { name, path: file } of (await list(folder.path)).filter(({ name }) => /\.json$/i.test(name))) {
        const stem = parse(name).name;
        const video = videos.get(stem) ?? join(split, "videos/fps1", `${stem}.mp4`);
        const size = (await tryReading(video, context, () => openVideoFile(video, { signal: context.signal })))?.size;
        if (!size) context.warn("Boxes are in pixels, so those of videos that are absent were left out.");
        const objects = checked(z.record(z.string(), objectSchema), await readJson(file), { file });
        const frames = groupBy(Object.values(objects), ({ frame_id }) => frame_id);
        const footage = { path: video, kind: "video", fps: 1 } as const;
        for (const [frame, shown] of [...frames].sort(([a], [b]) => a - b)) {
          const boxes =
            size &&
            shown.map(({ obj_class, coordinate: { x, y, w, h } }) => boxFromPixels(obj_class, [x, y, w, h], size));
          const labels = { object: distinct(shown.map(({ obj_class }) => obj_class)) };
          yield { operation: `simsurgskill/${stem}`, part, footage, frame, labels, boxes, origin: { file } };
        }
      }
    }
  },
};
