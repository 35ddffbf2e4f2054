// Cuts moments into one video, each at its real speed above a caption.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { formatElapsed, groupBy, invalidArgument, sum } from "@surgkit/base/internal";
import { openRecording, provenanceOf, writeVideo } from "@surgkit/video";
import type { Frame, FrameRef, Provenance, Recording, ResizeOptions, RgbImage, Size, Span } from "@surgkit/video";
import { countBelow, hasX264, isReel, lacksH264 } from "@surgkit/video/internal";
import type { NamedRecording } from "../../indexing/find-recordings.js";
import type { Found, ReelMoment } from "../moment.js";
import { shownSpansOf } from "../shown.js";
import { Lettering, LINE_DOTS } from "./lettering.js";

export interface WrittenReel {
  path: string;
  seconds: number;
  /** The footage that it shows. `whyWithdrawn` tells when that has been hidden. */
  provenance: Provenance;
}

type Item = Found<ReelMoment>;

const FPS = 25;
/** A shorter moment gets the footage around it, and where there is too little of that, its last frame is held. */
const LEAST_SECONDS = 3;
const [LEAST_WIDTH, LARGEST] = [640, { width: 1280, height: 720 }];
/** From this width, letters are twice as large. */
const WIDE = 800;
const MARGIN_DOTS = 4;
/** Times that are the same may differ by a rounding. */
const SLACK = 1e-5;

/** A reel that cannot be written should fail before the search, and must never take a recording's place. */
export async function checkReelPath(
  path: string,
  recordings: readonly NamedRecording[],
  task: TaskOptions,
): Promise<void> {
  if (!/\.mp4$/i.test(path)) throw invalidArgument(`A reel is an MP4 file, so ${path} must end in ".mp4".`);
  await checkFree(path);
  const folder = recordings.find((own) => resolve(own.path) === dirname(resolve(path)));
  if (folder) throw invalidArgument(`${path} would lie among the frames of ${folder.name}. Choose another folder.`);
  if (!(await hasX264(task.signal))) throw lacksH264();
}

async function checkFree(path: string): Promise<void> {
  if (existsSync(path) && !(await isReel(path)))
    throw invalidArgument(`${path} is there already and is not a reel, so it is not replaced. Choose another name.`);
}

/** The moment with its context, which stops at any gap or exclusion. */
function widened({ from, to, recording }: ReelMoment, shown: readonly Span[]): Span {
  const run = shown.find((span) => span.from <= from + SLACK && to <= span.to + SLACK);
  if (!run)
    throw new SurgkitError("EXCLUDED_FOOTAGE", `Footage of ${recording} has been excluded meanwhile. Run this again.`);
  const length = Math.max(to - from, LEAST_SECONDS);
  const start = Math.max(run.from, Math.min((from + to - length) / 2, run.to - length));
  return { from: start, to: Math.min(run.to, start + length) };
}

const lengthOf = ({ from, to }: Span): number => Math.round(FPS * Math.max(to - from, LEAST_SECONDS));

type Shot = (FrameRef & { repeats: number })[];

/** The frames that a span shows at the reel's rate, each with how often. The first may have begun earlier. */
function resampled(refs: readonly FrameRef[], times: Float64Array, span: Span): Shot {
  const shot: Shot = [];
  for (let tick = 0; tick < lengthOf(span); tick++) {
    const time = Math.min(span.from + (tick + 0.5) / FPS, span.to - SLACK);
    const ref = refs[countBelow(times, Math.max(time, span.from + SLACK)) - 1]!;
    if (shot.at(-1)?.index === ref.index) shot.at(-1)!.repeats++;
    else shot.push({ ...ref, repeats: 1 });
  }
  return shot;
}

const even = (value: number): number => Math.max(2, 2 * Math.round(value / 2));

export function fittedIn(box: Size, { width, height }: Size): Size {
  const scale = Math.min(box.width / width, box.height / height);
  return { width: even(scale * width), height: even(scale * height) };
}

function pictureSizeFor(sizes: readonly Size[]): Size {
  const largest = sizes.reduce((a, b) => (b.width * b.height > a.width * a.height ? b : a));
  const width = even(Math.min(LARGEST.width, Math.max(LEAST_WIDTH, largest.width)));
  const fitted = fittedIn({ ...LARGEST, width }, largest);
  return { width: Math.max(LEAST_WIDTH, fitted.width), height: fitted.height };
}

function captionOf({ name, label, predicted, score }: ReelMoment, place: string, time: number): string[][] {
  const scored = score === undefined ? [] : [`score ${score.toFixed(2)}`];
  const what = label === undefined ? scored : [...(predicted ? ["PREDICTED"] : []), label];
  return [
    [place, name],
    [formatElapsed(Math.floor(time + 1e-6)), ...what],
  ];
}

/** The caption has a band of its own, so that it hides nothing. */
function compose(frame: Frame, picture: Size, lines: readonly string[][], lettering: Lettering): RgbImage {
  const [{ width }, scale] = [picture, picture.width >= WIDE ? 2 : 1];
  const [margin, line] = [scale * MARGIN_DOTS, scale * (LINE_DOTS + MARGIN_DOTS)];
  const height = picture.height + margin + lines.length * line;
  const image = { width, height, data: new Uint8Array(3 * width * height) };
  const [left, top] = [(width - frame.width) >> 1, (picture.height - frame.height) >> 1];
  for (let y = 0; y < frame.height; y++)
    image.data.set(frame.data.subarray(3 * y * frame.width, 3 * (y + 1) * frame.width), 3 * ((top + y) * width + left));
  for (const [i, fields] of lines.entries())
    lettering.draw(image, fields, {
      x: 2 * margin,
      y: picture.height + margin + i * line,
      width: width - 4 * margin,
      scale,
    });
  return image;
}

/** The file carries its origins, so it is refused once any of its footage is hidden. */
export async function cutReel(path: string, found: readonly Item[], task: TaskOptions): Promise<WrittenReel> {
  const { signal, onProgress } = task;
  const open = ({ moment, fps }: Item): Promise<Recording> => openRecording(moment.recording, { signal, fps });
  const [shots, sizes] = [new Map<Item, Shot>(), [] as Size[]];
  const madeFrom: Provenance[] = [];
  for (const own of groupBy(found, ({ moment }) => moment.recording).values()) {
    const recording = await open(own[0]!);
    const [shown, refs] = [shownSpansOf(recording), recording.sample(recording.frameCount)];
    const times = Float64Array.from(refs, ({ time }) => time);
    for (const one of own) shots.set(one, resampled(refs, times, widened(one.moment, shown)));
    sizes.push({ width: recording.width, height: recording.height });
  }

  const [picture, lettering] = [pictureSizeFor(sizes), await Lettering.load()];
  const resize = (size: Size): ResizeOptions[] => [{ ...fittedIn(picture, size), filter: "bicubic" }];
  const total = sum([...shots.values()].flat().map(({ repeats }) => repeats));
  async function* images(): AsyncGenerator<RgbImage> {
    let [recording, done] = [undefined as Recording | undefined, 0];
    for (const [rank, one] of found.entries()) {
      const [{ moment }, refs] = [one, shots.get(one)!];
      if (recording?.path !== moment.recording) recording = await open(one);
      madeFrom.push(await provenanceOf(recording, refs));
      let taken = 0;
      for await (const frame of recording.frames(refs, { signal, resize })) {
        const image = compose(
          frame,
          picture,
          captionOf(moment, `${rank + 1} of ${found.length}`, frame.time),
          lettering,
        );
        for (let left = refs[taken++]!.repeats; left > 0; left--) {
          onProgress?.({ stage: `Writing ${path}`, done: ++done, total, unit: "frames" });
          yield image;
        }
      }
    }
    await checkFree(path);
  }
  await writeVideo(path, images(), { fps: FPS, madeFrom, isReel: true, signal });
  return { path, seconds: total / FPS, provenance: { origins: madeFrom.flatMap(({ origins }) => origins) } };
}

/**
 * Cuts these moments into an MP4 file, in their order. None may cross a gap or an exclusion. It replaces an earlier reel,
 * and no other file. `fps` is that of a folder's numbering.
 */
export async function writeReel(
  path: string,
  moments: readonly ReelMoment[],
  { fps, ...task }: TaskOptions & { fps?: number } = {},
): Promise<WrittenReel> {
  if (moments.length === 0 || !moments.every(({ from, to }) => from >= 0 && to > from))
    throw invalidArgument("A reel needs one moment or more, each of which ends after it starts.");
  await checkReelPath(
    path,
    moments.map(({ name, recording }) => ({ name, path: recording })),
    task,
  );
  return cutReel(
    path,
    moments.map((moment) => ({ moment, fps })),
    task,
  );
}
