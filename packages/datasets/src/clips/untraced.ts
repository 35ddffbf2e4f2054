// Clips of version 1 record no id. Their recording is found by its name, or by what their build's journal says of it.
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { groupBy, keysAtHand } from "@surgkit/base/internal";
import { listExclusions, openRecording, resize, type Recording, type RgbImage } from "@surgkit/video";
import { IMAGE_EXTENSION, openVideoFile, timelineOf } from "@surgkit/video/internal";
import { isHidden, unlessUnreadable } from "../footage.js";
import { foldersNear } from "../nearby.js";
import { reveal } from "../pseudonyms.js";
import { readCuts } from "./folder.js";
import type { Clip } from "./manifest.js";
import { digest } from "./names.js";

export type Verdict = "excluded" | "masked" | "unchecked" | undefined;

interface Place {
  path: string;
  prefix?: string;
}

/** A recording that a clip may be from. It has no `recording` where every frame is excluded. */
interface Candidate {
  recording?: Recording;
  /** Its marks with nothing hidden, and as it is now. */
  marks: string[];
}

/** The build's folder. */
export const buildOf = (clipFile: string): string => dirname(dirname(dirname(clipFile)));

/** What a journal of version 1 hashed of a recording. Sizes and times outlast a rename or a move. */
function markOf(recording: Recording, { whole }: { whole: boolean }): string {
  const hash = createHash("sha256");
  for (const { source, place, allowed, masks, crop } of timelineOf(recording).parts) {
    const rules = whole ? [[{ start: 0, end: source.times.length }], [], undefined] : [allowed, masks, crop];
    hash.update(JSON.stringify([{ start: place.start, firstIndex: place.firstIndex }, source.duration, ...rules]));
    for (const path of source.names?.map((name) => join(source.path, name)) ?? [source.path]) {
      const { size, mtimeMs } = statSync(path);
      hash.update(`${size} ${Math.floor(mtimeMs / 1000)},`);
    }
  }
  return hash.digest("hex");
}

async function candidateAt({ path, prefix }: Place, signal?: AbortSignal): Promise<Candidate | undefined> {
  try {
    const recording = await openRecording(path, { prefix, signal });
    return { recording, marks: [true, false].map((whole) => markOf(recording, { whole })) };
  } catch (error) {
    if (isHidden(error)) return { marks: [] };
    unlessUnreadable(error);
    return undefined;
  }
}

/** Where `source` would be, in each of the folders. Its last part may be a still, or a prefix in a folder of frames. */
function placesOf(source: string, folders: ReadonlyMap<string, readonly string[]>): Place[] {
  const first = source.split("/")[0]!;
  return [...folders].flatMap(([folder, names]): Place[] => {
    if (first !== ".." && !names.includes(first)) return [];
    const path = join(folder, source);
    if (existsSync(path) && !IMAGE_EXTENSION.test(path)) return [{ path }];
    const prefix = basename(path);
    return folders.get(dirname(path))?.some((name) => name.startsWith(prefix)) ? [{ path: dirname(path), prefix }] : [];
  });
}

/** Another recording of the same name is unlikely to have the clip's frames at the clip's times. */
function fits(recording: Recording, { sourceFrames, sourceSpan }: Clip): boolean {
  const partOf = (index: number): ReturnType<typeof timelineOf>["parts"][number] | undefined =>
    timelineOf(recording).parts.find((part) => part.positionOf(index) !== undefined);
  const part = partOf(sourceFrames.first);
  if (!part || !partOf(sourceFrames.last)) return false;
  // A folder's rate may have come from its dataset.
  if (part.source.names) return true;
  return Math.abs(part.place.start + part.source.times[part.positionOf(sourceFrames.first)!]! - sourceSpan.from) < 1e-3;
}

function isExcluded(recording: Recording, { sourceFrames: { first, last } }: Clip): boolean {
  return timelineOf(recording).parts.some((part) => {
    const edges = [0, ...part.allowed.flatMap(({ start, end }) => [start, end]), part.source.times.length];
    const gaps = edges.flatMap((start, i) => (i % 2 === 0 && start < edges[i + 1]! ? [[start, edges[i + 1]!]] : []));
    return gaps.some(([start, end]) => part.indexAt(start!) <= last && part.indexAt(end! - 1) >= first);
  });
}

/** Of 255. Encoding leaves black darker than this, and a picture nearer than this to its original. */
const [BLACK, ALIKE] = [48, 12];

async function firstOf(images: AsyncIterable<RgbImage>): Promise<RgbImage | undefined> {
  for await (const image of images) return image;
  return undefined;
}

/** Whether the clip's first frame shows what a mask or crop now hides. */
async function lacksMasks(recording: Recording, clip: Clip, signal?: AbortSignal): Promise<boolean> {
  const { masks, crop, size } = timelineOf(recording).locate(clip.sourceFrames.first).part;
  if ((masks.length === 0 && !crop) || !existsSync(clip.video)) return false;
  const shown = await firstOf((await openVideoFile(clip.video, { signal })).read([0], signal));
  const now = await firstOf(recording.frames([{ index: clip.sourceFrames.first }], { signal }));
  if (!shown || !now) return false;
  const { width, height, data } = shown;
  // Each side of a clip is rounded to an even number.
  if (Math.abs(width * size.height - height * size.width) > 2 * Math.max(size.width, size.height)) return true;
  const wanted = resize(now, { width, height, filter: "bicubic" }).data;
  if (data.reduce((sum, value, i) => sum + Math.abs(value - wanted[i]!), 0) > ALIKE * data.length) return true;
  return masks.some((mask) => {
    // Scaling blurs a mask's edge by two pixels, of the source or of the clip.
    const inside = (from: number, length: number, scale: number, side: number): [number, number] => [
      Math.max(0, Math.ceil(from * scale + 2 * Math.max(1, scale))),
      Math.min(side, Math.floor((from + length) * scale - 2 * Math.max(1, scale))),
    ];
    const [left, right] = inside(mask.x - (crop?.x ?? 0), mask.width, width / size.width, width);
    const [top, bottom] = inside(mask.y - (crop?.y ?? 0), mask.height, height / size.height, height);
    for (let y = top; y < bottom; y++)
      for (let x = left; x < right; x++) if (data[(y * width + x) * 3 + 1]! > BLACK) return true;
    return false;
  });
}

/** `mark` is the one that the journal has for these clips, where the candidate has it too. */
async function judge(
  clips: readonly Clip[],
  { recording, marks }: Candidate,
  mark: string | undefined,
  signal?: AbortSignal,
): Promise<Verdict[]> {
  if (!recording) return clips.map(() => "excluded");
  if (mark !== undefined && mark === marks[1]) return clips.map(() => undefined);
  const excluded = clips.map((clip) => isExcluded(recording, clip));
  const sample = clips.find((clip, i) => !excluded[i] && existsSync(clip.video));
  const hides = timelineOf(recording).parts.some(({ masks, crop }) => masks.length > 0 || crop);
  const isMasked = hides && (mark !== undefined || (sample && (await lacksMasks(recording, sample, signal))));
  return excluded.map((is) => (is ? "excluded" : isMasked ? "masked" : undefined));
}

/** What today's exclusions say of each clip. One whose recording cannot be found is `unchecked`. */
export async function checkUntraced(
  clips: readonly Clip[],
  { key, signal }: { key?: string | true } & TaskOptions,
): Promise<Map<Clip, Verdict>> {
  const verdicts = new Map<Clip, Verdict>();
  if (clips.length === 0) return verdicts;
  const keys = await keysAtHand(key);
  const remembered = await rememberedPlaces(signal);
  const opened = new Map<string, Candidate | undefined>();
  const open = async (places: readonly Place[]): Promise<Candidate[]> => {
    const names = new Map(places.map((place) => [`${place.path}\0${place.prefix ?? ""}`, place]));
    for (const [name, place] of names) if (!opened.has(name)) opened.set(name, await candidateAt(place, signal));
    return [...names.keys()].flatMap((name) => opened.get(name) ?? []);
  };
  for (const [build, built] of groupBy(clips, ({ video }) => buildOf(video))) {
    const [folders, { shortSide, cuts }] = [await foldersNear(build), await readCuts(build)];
    for (const own of groupBy(built, ({ video, source }) => `${dirname(video)}\0${source}`).values()) {
      const { source, video } = reveal(own[0]!, keys);
      const cutFrom = cuts.get(digest(relative(build, video)));
      const markIn = ({ marks }: Candidate): string | undefined =>
        marks.find((mark) => digest([mark, shortSide]) === cutFrom);
      const namesakes = remembered.filter(({ path }) => path.endsWith(`/${source.replace(/^(\.\.\/)+/, "")}`));
      const named = await open([...placesOf(source, folders), ...namesakes]);
      const certain = named.find(markIn) ?? (cutFrom && (await open(remembered)).find(markIn));
      const likely = named.filter(({ recording }) => !recording || own.every((clip) => fits(recording, clip)));
      const found: Verdict[][] = [];
      for (const candidate of certain ? [certain] : likely)
        found.push(await judge(own, candidate, markIn(candidate), signal));
      for (const [i, clip] of own.entries())
        verdicts.set(clip, found.length === 0 ? "unchecked" : found.map((each) => each[i]).find(Boolean));
    }
  }
  return verdicts;
}

/** The recordings that have exclusions, and the manifests that gave them, which may join several files. */
async function rememberedPlaces(signal?: AbortSignal): Promise<Place[]> {
  const paths = (await listExclusions({ signal })).flatMap(({ path, manifest }) => [path, manifest]);
  return [...new Set(paths)].map((path) => ({ path }));
}
