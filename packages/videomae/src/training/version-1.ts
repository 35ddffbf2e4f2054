// Runs of version 1 knew their clips by their bytes, and by those of the manifests beside them.
import { createHash, type Hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { distinct } from "@surgkit/base/internal";
import type { TrainingRun } from "@surgkit/core/training";
import { listSources, openRecording, readExclusions } from "@surgkit/video";
import { IMAGE_EXTENSION } from "@surgkit/video/internal";
import type { VideoClip } from "../data/clip.js";
import { digestRows } from "../data/identify-clips.js";

async function addFile(hash: Hash, file: string): Promise<Hash> {
  for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  return hash;
}

async function bytesOf(video: string, manifests: Map<string, string[]>): Promise<string> {
  const [hash, sources] = [createHash("sha256"), await listSources(video)];
  const namesIn = async (folder: string, pattern: RegExp): Promise<string[]> =>
    (await readdir(folder)).filter((name) => pattern.test(name)).sort();
  if (!sources.includes(video)) await addFile(hash, video);
  for (const source of sources) {
    for (const place of distinct([join(await realpath(dirname(source)), basename(source)), await realpath(source)])) {
      const folder = dirname(place);
      if (!manifests.has(folder)) manifests.set(folder, await namesIn(folder, /\.surgkit\.json$/i));
      for (const name of manifests.get(folder)!) (await addFile(hash, join(folder, name))).update(basename(place));
    }
    if (!(await stat(source)).isDirectory()) await addFile(hash, source);
    else
      for (const name of await namesIn(source, IMAGE_EXTENSION)) await addFile(hash.update(name), join(source, name));
  }
  return hash.digest("hex");
}

/** What such a run recorded as its data. */
export async function digestInVersion1(
  lists: readonly (readonly VideoClip[])[],
  { step, totalSteps }: TrainingRun,
  signal?: AbortSignal,
): Promise<string> {
  const [contents, manifests] = [new Map<string, string>(), new Map<string, string[]>()];
  const contentOf = async (video: string): Promise<string> => {
    // The steps so far did not heed exclusions from manifests elsewhere.
    const isAsItWas = step === totalSteps || (await readExclusions(await openRecording(video))).remembered.length === 0;
    return isAsItWas ? bytesOf(video, manifests) : "excluded since";
  };
  for (const video of distinct(lists.flat().map(({ video }) => video))) {
    signal?.throwIfAborted();
    contents.set(video, await contentOf(video).catch(() => ""));
  }
  return digestRows(lists, contents);
}
