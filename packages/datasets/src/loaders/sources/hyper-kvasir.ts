import { basename, dirname, join, parse } from "node:path";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import type { Row } from "../../tables/table.js";
import { Layout, VIDEO_EXTENSION } from "../layout.js";
import { creativeCommons, type LoadedRecord, type Loader, type LoaderContext } from "../loader.js";
import { countAt, tableRows } from "../rows.js";
import { Tally } from "../tally.js";

/** The archive's own table, and the one in the owners' repository. */
const VIDEO_TABLES = [
  { name: /^video-annotations\.csv$/i, column: "videoID" },
  { name: /^hyper-kvasir-video-metadata\.csv$/i, column: "file-name" },
];

/** `lower-polyps` for a video in `lower-gi-tract/…/polyps/`. */
function folderClass(video: string): string | undefined {
  const tract = /[\\/](lower|upper)-gi-tract[\\/].+[\\/]/i.exec(video)?.[1];
  return tract && `${tract.toLowerCase()}-${basename(dirname(video))}`;
}

async function readFindings(layout: Layout): Promise<Map<string, { row: Row; name: string }>> {
  const rows = new Map<string, { row: Row; name: string }>();
  for (const { name: pattern, column } of VIDEO_TABLES) {
    const file = await layout.one(pattern);
    if (!file || rows.size > 0) continue;
    for await (const row of await tableRows(file, [column, "finding"])) {
      const name = row.text(column);
      const stem = name.replace(VIDEO_EXTENSION, "");
      if (row.cells.length < 2) throw row.error(column, "has no finding beside it", "Add one, or delete the row.");
      if (rows.has(stem)) throw row.error(column, "is listed twice", "Keep one row for each video.");
      rows.set(stem, { row, name: name === stem ? `${stem}.avi` : name });
    }
  }
  return rows;
}

async function* readVideos(layout: Layout, context: LoaderContext): AsyncGenerator<LoadedRecord, void> {
  const [findings, videos] = [await readFindings(layout), await layout.videosByStem()];
  const sorted = [...videos].flatMap(([stem, path]) => (folderClass(path) ? stem : [])).sort();
  if (sorted.length > 0) {
    context.warn(
      "The videos are in class folders, a layout that was not verified. Each takes its tract and folder as its finding.",
    );
  }
  const blank = new Tally();
  for (const stem of new Set([...findings.keys(), ...sorted])) {
    const { row, name = "" } = findings.get(stem) ?? {};
    const path = videos.get(stem) ?? join(layout.root, "videos", name);
    const caption = row?.optional("finding")?.replace(/^none$/i, "") || undefined;
    const finding = folderClass(path) ?? caption;
    if (!finding) blank.add(stem);
    yield {
      operation: `hyper-kvasir/${stem}`,
      footage: { path, kind: "video" },
      labels: finding ? { finding: [finding] } : {},
      caption,
      origin: row?.origin ?? { file: path },
    };
  }
  if (blank.count > 0)
    context.warn(
      `${blank.count} videos, such as ${blank.first}, have the finding "None", which is taken to mean that they were not labelled.`,
    );
}

async function* readImages(layout: Layout, file: string, context: LoaderContext): AsyncGenerator<LoadedRecord, void> {
  context.warn(
    `The images' folds are those of ${basename(file)}. No file says which examination an image is from, so each counts as its own.`,
  );
  // A segmentation mask has the name of its image.
  const found = (await layout.everywhere(IMAGE_EXTENSION)).filter(({ path }) => basename(dirname(path)) !== "masks");
  const images = new Map(found.map(({ name, path }) => [name, path]));
  for await (const row of await tableRows(file, ["file-name", "class-name", "split-index"])) {
    const name = row.text("file-name");
    yield {
      operation: `hyper-kvasir/${parse(name).name}`,
      fold: countAt(row, "split-index"),
      footage: { path: images.get(name) ?? join(layout.root, "labeled-images", name), kind: "image" },
      labels: { image_class: [row.text("class-name")] },
      origin: row.origin,
    };
  }
}

/**
 * Reads each video's `finding`, which is free text, from `video-annotations.csv` or `hyper-kvasir-video-metadata.csv`,
 * where `None` means unlabelled. Each image's `image_class` and fold come from `5_fold_split.csv`, unless you name
 * `2_fold_split.csv`.
 */
export const hyperKvasir: Loader = {
  name: "hyper-kvasir",
  licence: creativeCommons("CC-BY-4.0", "Bærum Hospital and Simula (Borgli et al., 2020)"),
  async *read(path, context) {
    const layout = await Layout.of(path);
    const named = /^\d_fold_split\.csv$/i.test(basename(path)) ? path : undefined;
    if (!named) yield* readVideos(layout, context);
    const folds = named ?? (layout.root === path ? (await layout.find(/^\d_fold_split\.csv$/i)).at(-1) : undefined);
    if (folds) yield* readImages(layout, folds, context);
  },
};
