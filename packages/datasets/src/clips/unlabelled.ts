import { basename, dirname, relative, sep } from "node:path";
import { groupBy } from "@surgkit/base/internal";
import { isFolder, Layout, VIDEO_EXTENSION } from "../loaders/layout.js";
import { restricted, type Loader } from "../loaders/loader.js";
import { sourceOfPath } from "../loaders/source-of-path.js";
import type { Dataset } from "../records/record.js";
import { openDataset } from "../registry/registry.js";
import type { DropCounter } from "./drop-counter.js";
import type { ClipSource } from "./plan.js";

const loader: Loader = {
  name: "unlabelled",
  licence: restricted("unknown", "No terms were given. Ask its owners before passing anything on.", "Not stated"),
  async *read(path) {
    const isMany = await isFolder(path);
    const videos = isMany ? await new Layout(path).everywhere(VIDEO_EXTENSION) : [];
    for (const file of videos.length > 0 ? videos.map((video) => video.path) : [path]) {
      const name = [basename(dirname(path)), ...relative(dirname(path), file).split(sep)].join("/");
      // A public source's file is known by its name, so that a copy of a test operation stays out of pretraining.
      const { operation = `unlabelled/${name}`, patient, surgeon } = sourceOfPath(file) ?? {};
      const kind = isMany && file === path ? "frames" : "video";
      yield { operation, patient, surgeon, footage: { path: file, kind }, labels: {}, origin: { file } };
    }
  },
};

/** Each path is a video, a recording's manifest, a folder of videos at any depth, or a folder of frames. */
export const openUnlabelled = (paths: readonly string[]): Promise<Dataset[]> =>
  Promise.all(paths.map((path) => openDataset(loader, path)));

/** Leaves out unlabelled recordings that would be cut twice, as when their folder also holds the labelled ones. */
export function withoutRepeats(sources: readonly ClipSource[], drops: DropCounter): ClipSource[] {
  const kinds = groupBy(sources, ({ dataset }) => dataset === loader.name);
  const taken = new Set(kinds.get(false)?.flatMap(({ files }) => files));
  const repeats = new Set<ClipSource>();
  for (const source of kinds.get(true) ?? []) {
    if (source.files.every((file) => taken.has(file))) repeats.add(source);
    for (const file of source.files) taken.add(file);
  }
  drops.add(loader.name, "already in a dataset", repeats.size);
  return sources.filter((source) => !repeats.has(source));
}
