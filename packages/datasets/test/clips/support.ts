import { existsSync } from "node:fs";
import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { openDataset, readClips } from "@surgkit/datasets";
import { count, ffmpeg, makeVideo, readNumber } from "../../../video/test/numbered.js";

export const SMALL = { shortSide: 32, jobs: 1 };
export const OPEN = { name: "CC-BY-4.0", terms: "Any use, with credit.", credit: "Nobody", redistributable: true };

/** Each record needs only `path`, `operation` and `labels`. */
export function datasetOf(folder, records, { name = "mine", licence = OPEN } = {}) {
  async function* read() {
    for (const { path, kind = "video", fps, ...rest } of records) {
      yield { footage: { path, kind, fps }, origin: { file: path }, ...rest };
    }
  }
  return openDataset({ name, licence, read }, folder);
}

export const sidesOf = (parts) => ({ partOf: (operation) => parts[operation] });

export async function videoAt(folder, name, options) {
  await mkdir(folder, { recursive: true });
  return makeVideo(join(folder, name), undefined, options);
}

export async function rowsIn(out, names = ["train", "val", "test"]) {
  const files = names.map((name) => join(out, `${name}.jsonl`)).filter(existsSync);
  return (await Promise.all(files.map((file) => readClips(file)))).flat();
}

/** Each clip's frames, as ffmpeg alone decodes them. */
export async function play(clips, folder) {
  const [width, height] = [96, 32];
  const raw = (i) => join(folder, `${i}.rgb`);
  await ffmpeg([
    ...clips.map(({ video }) => ["-threads", "1", "-i", video]),
    ...clips.flatMap((_, i) => [`-map ${i} -s ${width}x${height} -pix_fmt rgb24 -f rawvideo`, [raw(i)]]),
  ]);
  const size = width * height * 3;
  const split = (pixels) =>
    count(pixels.length / size).map((i) => ({ width, height, data: pixels.subarray(i * size) }));
  return Promise.all(clips.map(async (_, i) => split(await readFile(raw(i)))));
}

export const numbersIn = async (clips, folder) => (await play(clips, folder)).map((frames) => frames.map(readNumber));

/** Every file of a build but its journal, by its path within it. */
export async function contentsOf(out) {
  const names = (await readdir(out, { recursive: true })).filter(
    (name) => /\.\w+$/.test(name) && !name.startsWith(".build"),
  );
  return Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await readFile(join(out, name), "latin1")])),
  );
}

export const droppedIn = ({ dropped }) => Object.fromEntries(dropped.map(({ reason, count }) => [reason, count]));
