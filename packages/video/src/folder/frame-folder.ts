import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { byCodeUnit } from "@surgkit/base/internal";
import { throwFileError, unreadable, unsupported } from "../errors.js";
import { digestImage, identifyImages, originsOfImages } from "../identity/images.js";
import { IMAGE_EXTENSION, MAX_SIDE } from "../image/image.js";
import { exifOrientation } from "../image/orientation.js";
import { applyView } from "../image/view.js";
import { foldName } from "../manifest/finder.js";
import { MANIFEST_SUFFIX, type SourcePath } from "../manifest/manifest.js";
import type { Source } from "../source.js";
import { MAX_FRAMES } from "../time.js";
import { readImage } from "./read-image.js";

/** Left behind by file managers. */
const CLUTTER = /^(\..*|thumbs\.db|desktop\.ini)$/i;

/** The number is the last one in the name, as in `video01_000250.png`. */
const NUMBERED = /^(|.*\D)(\d{1,15})(\D*)$/s;

/** A folder's images may differ in size, and a mask covers the same pixels of each. */
const DISPLAY = { size: { width: MAX_SIDE, height: MAX_SIDE }, orientation: exifOrientation() };

interface FrameFile {
  name: string;
  number: number;
  /** The name without its number and extension. */
  series: string;
}

export function parseName(name: string): FrameFile | undefined {
  const match = IMAGE_EXTENSION.test(name) && NUMBERED.exec(name.replace(IMAGE_EXTENSION, ""));
  return match ? { name, number: Number(match[2]), series: `${match[1]!}/${match[3]!}`.toLowerCase() } : undefined;
}

/** What the names of all the images in this one's series start with. */
export const headOf = (name: string): string => parseName(name)?.series.split("/")[0] ?? name;

function seriesOf(first: FrameFile, names: readonly string[]): FrameFile[] {
  if (!first.series) return [first];
  const head = headOf(first.name);
  const files = names.flatMap((name) => (name.toLowerCase().startsWith(head) && parseName(name)) || []);
  return files
    .filter(({ series }) => series === first.series)
    .sort((a, b) => a.number - b.number || byCodeUnit(a.name, b.name));
}

/** The frames among `names`, in order, and the names that are not frames. */
function sortFrameFiles(path: string, names: readonly string[]): { files: FrameFile[]; others: string[] } {
  const files: FrameFile[] = [];
  const others: string[] = [];
  for (const name of names.filter((name) => !CLUTTER.test(name)).sort()) {
    const file = parseName(name);
    if (file) files.push(file);
    else others.push(name);
  }
  files.sort((a, b) => a.number - b.number);
  for (let i = 1; i < files.length; i++) {
    const [previous, file] = [files[i - 1]!, files[i]!];
    const pair = `"${previous.name}" and "${file.name}"`;
    if (file.series !== previous.series) {
      throw unreadable(path, `${pair} are not of one numbered series. Keep one operation in a folder, with no copies.`);
    }
    if (file.number === previous.number) throw unreadable(path, `${pair} are both frame ${file.number}. Remove one.`);
  }
  return { files, others };
}

function pickFrameFiles({ path, prefix }: SourcePath, names: readonly string[]): ReturnType<typeof sortFrameFiles> {
  if (!prefix) return sortFrameFiles(path, names);
  if (IMAGE_EXTENSION.test(prefix) && names.includes(prefix)) {
    // It keeps its number, if it has one, so that an excluded frame cannot be reached by its name.
    return { files: [parseName(prefix) ?? { name: prefix, number: 0, series: "" }], others: [] };
  }
  const start = foldName(prefix);
  const matching = names.filter((name) => foldName(name).startsWith(start));
  const picked = sortFrameFiles(path, matching);
  if (picked.files.length > 0) return picked;
  throw unreadable(path, `it holds no numbered image whose name starts with "${prefix}". Check the prefix.`);
}

export async function openFrameFolder(
  place: SourcePath,
  fps: number,
  signal: AbortSignal | undefined,
): Promise<Source> {
  const { path } = place;
  const names = await readdir(path).catch(throwFileError("read", path));
  if (names.length > MAX_FRAMES) throw unsupported(path, `it holds over ${MAX_FRAMES} files. Split it.`);
  const { files, others } = pickFrameFiles(place, names);
  if (files.length === 0) {
    throw unreadable(
      path,
      "it holds no numbered images, such as 000001.png. Give a folder of frames, or a video file.",
    );
  }
  const misplaced = names.find((name) => MANIFEST_SUFFIX.test(name) && !name.startsWith("._"));
  if (misplaced !== undefined) {
    throw unreadable(
      path,
      `the manifest "${misplaced}" is inside it. Move that beside the folder, as FOLDER.surgkit.json.`,
    );
  }
  const { width, height } = await readImage(join(path, files[0]!.name), signal);
  const indices = files.map(({ number }) => number);
  const ignored = `${path}: ignored what is not a numbered image (${others.length} in all), such as "${others[0] ?? ""}".`;
  const series = place.prefix ? seriesOf(files[0]!, names) : files;
  const [own, all] = [files.map(({ name }) => name), series.map(({ name }) => name)];
  const { id, samples } = await identifyImages(path, own);
  const picked = new Set(own);
  return {
    path,
    id,
    series: {
      ...(all.length === own.length ? { id, samples } : await identifyImages(path, all)),
      names: all,
      numbers: series.map(({ number }) => number),
    },
    pictures: all.flatMap((name, picture) => (picked.has(name) ? picture : [])),
    origins: await originsOfImages(path, own, samples),
    display: DISPLAY,
    decoding: [],
    async digests(positions) {
      const found: string[] = [];
      for (const position of positions) found.push((await digestImage(join(path, own[position]!))).toString("hex"));
      return found;
    },
    indices,
    names: own,
    times: Float64Array.from(indices, (index) => index / fps),
    duration: (indices.at(-1)! + 1) / fps,
    size: { width, height },
    notices: others.length > 0 ? [ignored] : [],
    async *read(positions, signal, viewOf) {
      for (const position of positions) {
        const image = await readImage(join(path, files[position]!.name), signal);
        yield viewOf ? applyView(image, viewOf(image)) : image;
      }
    },
  };
}
