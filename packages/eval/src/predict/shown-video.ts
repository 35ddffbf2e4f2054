import { SurgkitError, type TaskOptions } from "@surgkit/base";
import type { Frame } from "@surgkit/video";
import type { Footage } from "../predictions/row.js";
import type { ShownVideo } from "./answerer.js";
import { openClip } from "./footage.js";
import { shuffledOrder, type KeyedJob, type ClipQuestions } from "./plan.js";

export interface VideoSettings {
  frames: number;
  seed: number;
  /** As each clip was when the run began. */
  footage: ReadonlyMap<ClipQuestions, Footage>;
}

type OpenClip = Pick<ShownVideo, "recording" | "frames"> & { decode(): Promise<Frame[]> };

/** Returns a function that gives each job its video. Jobs come clip by clip, so only the latest stays open. */
export function createVideoLoader(
  { frames: count, seed, footage }: VideoSettings,
  { signal }: TaskOptions,
): (job: KeyedJob) => Promise<ShownVideo | null> {
  let latest: { clip: ClipQuestions; opened: Promise<OpenClip> } | undefined;

  async function open(clip: ClipQuestions): Promise<OpenClip> {
    const { recording, frames, digest } = await openClip(clip, count, { signal });
    if (digest !== footage.get(clip)!.digest) {
      const problem = `${clip[0].video}, or what is excluded from it, has changed since this run began.`;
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

  return async ({ clip, control }) => {
    if (!clip) return null;
    if (latest?.clip !== clip) latest = { clip, opened: open(clip) };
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
