import { basename, dirname, join, parse } from "node:path";
import { badData } from "@surgkit/base/internal";
import { parseFrameName, readImage } from "@surgkit/video/internal";
import type { Footage } from "../../records/record.js";
import type { Row } from "../../tables/table.js";
import { boxFromPixels } from "../common.js";
import { Layout, list, VIDEO_EXTENSION, type Entry } from "../layout.js";
import { restricted, type LoadedRecord, type Loader, type LoaderContext } from "../loader.js";
import { checkWidth, countAt, wordRows } from "../rows.js";
import { tryReading } from "../videos.js";

const [WITHOUT, WITH] = ["no polyp", "polyp"];

/** A count of polyps, then a row of corners for each. */
async function readPolyps(file: string): Promise<number[][]> {
  const rows: Row[] = [];
  for await (const row of wordRows(file)) rows.push(row);
  const [count, ...boxes] = rows;
  if (!count) throw badData({ file }, "It is empty.", "Write 0 in it if the frame shows no polyp.");
  if (countAt(count, 0) !== boxes.length) {
    throw count.error(0, `is the number of polyps, but ${boxes.length} boxes follow`, "Correct one or the other.");
  }
  return boxes.map((row) => {
    checkWidth(row, 4);
    return [0, 1, 2, 3].map((column) => row.number(column));
  });
}

/** The folder of that name, under any sibling of `Annotations`, that holds images. */
async function findImages(sequence: Entry): Promise<{ folder: string; first?: string }> {
  const split = dirname(dirname(sequence.path));
  for (const sibling of await list(split)) {
    const folder = join(sibling.path, sequence.name);
    const first = (await list(folder)).find(({ name }) => parseFrameName(name));
    if (first) return { folder, first: first.path };
  }
  return { folder: join(split, "Images", sequence.name) };
}

async function* readSequence(
  sequence: Entry,
  operation: string,
  context: LoaderContext,
): AsyncGenerator<LoadedRecord, void> {
  const split = basename(dirname(dirname(sequence.path)));
  const part = /train/i.test(split) ? "train" : /test/i.test(split) ? "test" : undefined;
  const { folder, first } = await findImages(sequence);
  const size = first && (await tryReading(first, context, (image) => readImage(image, context.signal)));
  if (!size) context.warn("Boxes are in pixels, so those of sequences whose images are absent were left out.");
  const footage: Footage = { path: folder, kind: "frames" };
  const files = (await list(sequence.path)).map(({ name, path }) => {
    const number = /^(?:.*\D)?(\d{1,9})\.txt$/i.exec(name)?.[1];
    if (number === undefined && !parseFrameName(name))
      context.warn(`${path} is not named like 0001.txt, and was passed over.`);
    return { frame: Number(number), file: path };
  });
  for (const { frame, file } of files.filter(({ frame }) => frame >= 0).sort((a, b) => a.frame - b.frame)) {
    const polyps = (await readPolyps(file)) as [number, number, number, number][];
    const boxes = size
      ? polyps.map(([left, top, right, bottom]) => boxFromPixels(WITH, [left, top, right - left, bottom - top], size))
      : undefined;
    const labels = { finding: [polyps.length > 0 ? WITH : WITHOUT] };
    yield { operation, part, footage, frame, labels, boxes, origin: { file } };
  }
}

/**
 * Reads each frame's `finding` and boxes from `Annotations/`, and each video's from `videos_with_polyps/` and
 * `videos_without_polyps/`. Boxes are in pixels, so they are left out where the frames are absent.
 */
export const ldPolypVideo: Loader = {
  name: "ldpolypvideo",
  licence: restricted(
    "unknown",
    "Its owners state no licence. Ask them before passing anything on.",
    "Ma et al., 2021",
  ),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const sequences: Entry[] = [];
    for (const folder of await layout.everywhere(/^Annotations$/i)) {
      sequences.push(...(await list(folder.path)).filter(({ isFolder }) => isFolder));
    }
    const classFolders = await layout.everywhere(/^videos_with(out)?_polyps$/i);
    if (sequences.length + classFolders.length === 0)
      throw layout.lacks("Test/Annotations/101/0001.txt or videos_with_polyps/");
    context.declare("finding", [WITHOUT, WITH]);
    if (sequences.length > 0) {
      context.warn(
        'The folders\' names were not verified: one with "train" or "test" in its name is taken to be that part. No frame rate is known, so frames have no time.',
      );
    }
    for (const sequence of sequences) {
      const repeats = sequences.some((other) => other !== sequence && other.name === sequence.name);
      const name = repeats ? `${basename(dirname(dirname(sequence.path)))}-${sequence.name}` : sequence.name;
      yield* readSequence(sequence, `ldpolypvideo/${name}`, context);
    }
    for (const folder of classFolders) {
      for (const { name, path: file } of await list(folder.path)) {
        if (!VIDEO_EXTENSION.test(name)) continue;
        yield {
          operation: `ldpolypvideo/${parse(name).name}`,
          footage: { path: file, kind: "video" },
          labels: { finding: [/without/i.test(folder.name) ? WITHOUT : WITH] },
          origin: { file },
        };
      }
    }
  },
};
