import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { openTable } from "../../tables/table.js";
import { byFootage } from "../common.js";
import { Layout, VIDEO_EXTENSION } from "../layout.js";
import { restricted, type LoadedRecord, type Loader } from "../loader.js";
import { checkWidth, countAt, wordRows } from "../rows.js";

const FPS = 30;

/** `pretrain/train.csv` names its clips from the folder above it. */
function locate(list: string, listed: string): string {
  const [above, beside] = [resolve(dirname(list), "..", listed), resolve(dirname(list), listed)];
  return existsSync(beside) ? beside : above;
}

/** Reads the unlabelled clips of `pretrain/train.csv` and spans of `sun_seg.txt`. */
export const endoFm: Loader = {
  name: "endo-fm",
  licence: restricted(
    "mixed",
    "Each clip keeps the terms of the dataset that it was cut from, and the lists do not say which that is.",
    "Wang et al., 2023, and the makers of each source",
  ),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const [clips, sunSeg] = [await layout.find(/^train\.csv$/i), await layout.one(/^sun_seg\.txt$/i)];
    if (clips.length === 0 && !sunSeg) throw layout.lacks("pretrain/train.csv or sun_seg.txt");
    const records: LoadedRecord[] = [];
    for (const file of clips) {
      context.warn(
        "These clips have no labels, and do not name their operations. They reuse Colonoscopic, LDPolypVideo, Hyper-Kvasir, " +
          "Kvasir-Capsule and CholecT50, so audit them by their pixels before testing on any of those.",
      );
      for await (const row of (await openTable(file, { header: false })).rows) {
        const listed = row.text(0);
        if (!VIDEO_EXTENSION.test(listed))
          throw row.error(0, "is not a video's path", "Write rows like pretrain/00001.mp4,-1.");
        if (row.integer(1) !== -1)
          throw row.error(1, "is not -1", "Give the pretraining list, whose clips have no label.");
        const footage = { path: locate(file, listed), kind: "video" } as const;
        records.push({
          operation: `endo-fm/${listed.replace(VIDEO_EXTENSION, "")}`,
          footage,
          labels: {},
          origin: row.origin,
        });
      }
    }
    for await (const row of sunSeg ? wordRows(sunSeg) : []) {
      context.warn(
        `SUN-SEG's frames are taken to be numbered as its list counts them, at ${FPS} a second. Neither was verified.`,
      );
      checkWidth(row, 4);
      const [folder, start, count] = [row.text(0), countAt(row, 1), countAt(row, 2, 1)];
      records.push({
        // `case7_1` and `case7_2` are pieces of one case.
        operation: `sun-seg/${basename(folder).replace(/_\d+$/, "")}`,
        footage: { path: locate(sunSeg!, folder), kind: "frames", fps: FPS },
        span: { from: start / FPS, to: (start + count) / FPS },
        labels: {},
        origin: row.origin,
      });
    }
    yield* byFootage(records).flat();
  },
};
