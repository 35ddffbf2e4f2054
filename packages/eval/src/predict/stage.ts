import type { TaskOptions } from "@surgkit/base";
import { openRecording, type Frame } from "@surgkit/video";
import type { ShownVideo } from "./answerer.js";
import { shuffledOrder, type Job, type Scene } from "./plan.js";

type Opened = Pick<ShownVideo, "recording" | "frames"> & { decode(): Promise<Frame[]> };

/** Returns a function that gives each job its video. Jobs come scene by scene, so only the latest is kept. */
export function createStage(
  { frames: count, seed }: { frames: number; seed: number },
  { signal }: TaskOptions,
): (job: Job) => Promise<ShownVideo | null> {
  let latest: { scene: Scene; opened: Promise<Opened> } | undefined;

  async function open([{ video, span }]: Scene): Promise<Opened> {
    const recording = await openRecording(video, { ...span, signal });
    const frames = recording.sample(count);
    let decoded: Promise<Frame[]> | undefined;
    const decodeAll = async (): Promise<Frame[]> => {
      const images: Frame[] = [];
      for await (const image of recording.frames(frames, { signal })) images.push(image);
      return images;
    };
    return { recording, frames, decode: () => (decoded ??= decodeAll()) };
  }

  return async ({ scene, control }) => {
    if (!scene) return null;
    if (latest?.scene !== scene) latest = { scene, opened: open(scene) };
    const opened = await latest.opened;
    const { recording, frames } = opened;
    const order = control === "shuffled" ? shuffledOrder(frames.length, seed) : [...frames.keys()];
    const images = async (): Promise<Frame[]> => {
      const decoded = await opened.decode();
      return order.map((frame, place) => ({ ...decoded[frame]!, ...frames[place] }));
    };
    return { recording, frames, order, images };
  };
}
