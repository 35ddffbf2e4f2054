import { SurgkitError, type TaskOptions } from "@surgkit/base";
import type { Frame } from "@surgkit/video";
import type { Footage } from "../predictions/row.js";
import type { ShownVideo } from "./answerer.js";
import { openScene } from "./footage.js";
import { shuffledOrder, type Job, type Scene } from "./plan.js";

export interface StageSettings {
  frames: number;
  seed: number;
  /** As each scene was when the run began. */
  footage: ReadonlyMap<Scene, Footage>;
}

type Opened = Pick<ShownVideo, "recording" | "frames"> & { decode(): Promise<Frame[]> };

/** Returns a function that gives each job its video. Jobs come scene by scene, so only the latest is kept. */
export function createStage(
  { frames: count, seed, footage }: StageSettings,
  { signal }: TaskOptions,
): (job: Job) => Promise<ShownVideo | null> {
  let latest: { scene: Scene; opened: Promise<Opened> } | undefined;

  async function open(scene: Scene): Promise<Opened> {
    const { recording, frames, digest } = await openScene(scene, count, { signal });
    if (digest !== footage.get(scene)!.digest) {
      const problem = `${scene[0].video}, or what is excluded from it, has changed since this run began.`;
      throw new SurgkitError("BAD_DATA", `${problem} The answers so far are saved. Run this again to go on.`);
    }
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
