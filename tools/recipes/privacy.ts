// Does a copy lose what it should, and keep the rest? docs/explanation/screening.md has the method.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { chunked, mean, randomUniform, shuffled } from "@surgkit/base/internal";
import { findRecordings } from "@surgkit/study";
import { openRecording, resize, writeVideo, type Frame, type RgbImage, type Span } from "@surgkit/video";
import { scoreBurntText } from "./burnt-text.js";
import { placesFor, surgkit, type RecipeOptions, type RecipeResult } from "./recipe.js";
import { standIns, type StandIn } from "./stand-ins.js";

type At = (...names: string[]) => string;
interface Copies {
  operations: { video: string; removed: Span[] }[];
}

const SPLICED_INTO = ["05", "26", "43"].map((number) => `cholec80-video${number}-32s.mp4`);
const FPS = 25;
/** A splice starts in the first part of its slot, so that no margin of another can cover it. */
const SLOT = { count: 4, frames: 200, latestStart: 60, longest: 50 };
const THUMBNAIL = { width: 64, height: 36, filter: "bilinear" } as const;
/** Mean levels out of 255: below the first a frame is unlit, and within the second of a stand-in it shows that. */
const [LIT, ALIKE] = [10, 6];

async function* thumbnailsOf(path: string): AsyncGenerator<Frame> {
  const recording = await openRecording(path);
  yield* recording.frames(recording.sample(recording.frameCount), { resize: THUMBNAIL });
}

/** By their pixels, and not by what the command says that it removed. */
async function countShowing(path: string, pictures: readonly RgbImage[]): Promise<{ shown: number; frames: number }> {
  const wanted = pictures.map((picture) => resize(picture, THUMBNAIL).data);
  let [shown, frames] = [0, 0];
  for await (const { data } of thumbnailsOf(path)) {
    frames++;
    if (wanted.some((own) => mean(Array.from(own, (level, i) => Math.abs(level - data[i]!))) < ALIKE)) shown++;
  }
  return { shown, frames };
}

/** How many frames were spliced in, how many of those the copy shows, and how many others it lacks. */
async function spliceAndCopy(clip: string, chosen: readonly StandIn[], step: number, at: At): Promise<number[]> {
  const [recording, path] = [await openRecording(clip), at("spliced", `${step}.mp4`)];
  const draws = randomUniform({ seed: 0, purpose: "splices", step }, 2 * chosen.length);
  const splices = await Promise.all(
    chosen.map(async (standIn, slot) => {
      const start = slot * SLOT.frames + Math.floor(draws[2 * slot]! * SLOT.latestStart);
      // Most are far shorter than a second.
      const length = Math.floor(SLOT.longest ** draws[2 * slot + 1]!);
      return { start, length, picture: await standIn.draw(recording) };
    }),
  );
  async function* frames(): AsyncGenerator<RgbImage> {
    for await (const frame of recording.frames(recording.sample(recording.frameCount)))
      yield splices.find(({ start, length }) => frame.index >= start && frame.index < start + length)?.picture ?? frame;
  }
  if (!existsSync(path)) await writeVideo(path, frames(), { fps: FPS });
  const pictures = splices.map(({ picture }) => picture);
  const [before, spliced] = [await countShowing(path, pictures), splices.reduce((sum, { length }) => sum + length, 0)];
  if (before.shown !== spliced)
    throw new SurgkitError("BAD_DATA", `${path} shows ${before.shown} spliced frames, not ${spliced}. Delete it.`);
  const { operations } = await surgkit<Copies>("deidentify", path, "--out", at("copies"));
  const after = await countShowing(operations[0]!.video, pictures);
  if (after.shown > 0) console.error(`One of these reached its copy: ${chosen.map(({ name }) => name).join("; ")}`);
  return [spliced, after.shown, before.frames - after.frames - spliced + after.shown];
}

/** How many lit frames they have, and how many of those were removed. */
async function copyUntouched(paths: readonly string[], at: At): Promise<{ lit: number; lost: number }> {
  let [lit, lost] = [0, 0];
  for (const path of paths) {
    const { removed } = (await surgkit<Copies>("deidentify", path, "--out", at("copies"))).operations[0]!;
    for await (const { time, data } of thumbnailsOf(path)) {
      if (mean([...data]) < LIT) continue;
      lit++;
      if (removed.some(({ from, to }) => time >= from && time < to)) lost++;
    }
  }
  return { lit, lost };
}

export async function privacyRecipe(options: RecipeOptions): Promise<RecipeResult> {
  const { source, at } = placesFor("privacy", { ...options, test: "all" });
  const pathsIn = async (folder: string): Promise<string[]> =>
    (await findRecordings([folder])).flatMap(({ name, path }) => (name.startsWith("broken") ? [] : path));
  const clips = await copyUntouched(await pathsIn(join(options.data, "clips")), at);
  const folders = await copyUntouched(await pathsIn(join(source, "videos")), at);

  const all = shuffled(await standIns(), { seed: 0, purpose: "stand-ins" });
  const totals = [0, 0, 0];
  for (const [step, chosen] of [...chunked(all, SLOT.count)].entries()) {
    const clip = join(options.data, "clips", SPLICED_INTO[step % SPLICED_INTO.length]!);
    for (const [i, count] of (await spliceAndCopy(clip, chosen, step, at)).entries()) totals[i]! += count;
  }
  const [splicedFrames, splicedFramesKept, neighbours] = totals as [number, number, number];
  return {
    scores: {
      splices: all.length,
      splicedFrames,
      splicedFramesKept,
      secondsLostBySplice: neighbours / FPS / all.length,
      litFramesOfClips: clips.lit,
      litRemovedOfClips: clips.lost / clips.lit,
      litFramesOfFolders: folders.lit,
      litRemovedOfFolders: folders.lost / folders.lit,
      ...(await scoreBurntText(options.data, at())),
    },
    files: { copies: at("copies") },
    warnings: ["These are stand-ins. No real footage from outside the body was tried."],
  };
}
