// Scores the masks that are suggested for burnt-in text: on real clips with drawn overlays, and on untouched footage.
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { distinct, mean } from "@surgkit/base/internal";
import { suggestMasks } from "@surgkit/study";
import { openRecording, type Recording } from "@surgkit/video";
import { burnOverlays } from "./overlays.js";

/** The finder was tuned on seeds below 100, and not on the first two clips. The third is the only one at 1080p. */
const CLIPS = [
  { name: "cholec80-video43-32s.mp4", moving: [100, 101, 102, 103, 104], still: [105, 106] },
  { name: "02_0.0_5.0_preparation.mp4", moving: [100, 101, 102, 103, 104], still: [105, 106] },
  { name: "autolaparo-zoom-in-1080p.mp4", moving: [100, 101], still: [] },
];

async function* untouchedIn(data: string): AsyncGenerator<Recording, void> {
  const within = async (folder: string): Promise<string[]> =>
    (await readdir(join(data, folder))).map((name) => join(data, folder, name));
  const clips = (await within("clips")).filter((path) => path.endsWith(".mp4") && !path.includes("broken"));
  for (const path of [...clips, ...(await within("cholect50-val/videos"))]) yield openRecording(path);
  const folder = join(data, "endoscapes-seg50", "test");
  const prefixes = (await readdir(folder)).flatMap((name) => /^\d+_/.exec(name) ?? []);
  for (const prefix of distinct(prefixes)) yield openRecording(folder, { prefix });
}

/**
 * Shares from 0 to 1, but for the counts. An overlay is covered only if every pixel of its text is. `data` holds the
 * real footage, and the clips with overlays are kept in `out`.
 */
export async function scoreBurntText(data: string, out: string): Promise<Record<string, number>> {
  const cache = { directory: join(out, "text-store") };
  await rm(cache.directory, { recursive: true, force: true });
  async function hiddenOf(recording: Recording, thorough: boolean): Promise<Uint8Array> {
    const hidden = new Uint8Array(recording.width * recording.height);
    for (const { x, y, width, height } of await suggestMasks(recording, { thorough, cache })) {
      for (let row = y; row < y + height; row++)
        hidden.fill(1, row * recording.width + x, row * recording.width + x + width);
    }
    return hidden;
  }

  const results: { isStill: boolean; isBrief: boolean; quickly: boolean; thoroughly: boolean }[] = [];
  for (const { name, moving, still } of CLIPS) {
    for (const seed of [...moving, ...still]) {
      const isStill = !moving.includes(seed);
      const { path, overlays } = await burnOverlays(join(data, "clips", name), join(out, "overlays"), seed, isStill);
      const recording = await openRecording(path);
      const [quick, thorough] = [await hiddenOf(recording, false), await hiddenOf(recording, true)];
      for (const { pixels, shown } of overlays) {
        const covers = (hidden: Uint8Array): boolean => pixels.every((pixel) => hidden[pixel]);
        results.push({ isStill, isBrief: shown !== undefined, quickly: covers(quick), thoroughly: covers(thorough) });
      }
    }
  }
  const needless: number[] = [];
  for await (const recording of untouchedIn(data)) {
    const hidden = await hiddenOf(recording, true);
    needless.push(hidden.reduce((count, pixel) => count + pixel, 0) / hidden.length);
  }

  const covered = (some: typeof results): number => mean(some.map(({ thoroughly }) => Number(thoroughly)));
  const lasting = results.filter(({ isBrief }) => !isBrief);
  return {
    overlays: results.length,
    overlaysCovered: covered(results),
    lastingOverlaysCovered: covered(lasting),
    briefOverlaysCovered: covered(results.filter(({ isBrief }) => isBrief)),
    overlaysCoveredWithStillCamera: covered(results.filter(({ isStill }) => isStill)),
    lastingOverlaysCoveredByIndex: mean(lasting.map(({ quickly }) => Number(quickly))),
    untouchedRecordings: needless.length,
    untouchedRecordingsMasked: needless.filter((share) => share > 0).length,
    untouchedPictureMasked: mean(needless),
  };
}
