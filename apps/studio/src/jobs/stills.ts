// Single pictures of a recording, by time.
import type { FrameRef, Resizing } from "@surgkit/video";
import type { OpenRecording } from "./recording-cache.js";

/** A time that was rounded down to the millisecond still names its frame. */
const REACH = 0.99e-3;

/** Never larger than the footage, but for a thumbnail. */
export const toWidth =
  (wanted: number, { enlarges = false } = {}): Resizing =>
  (size) => {
    const width = enlarges ? wanted : Math.min(wanted, size.width);
    return [{ width, height: Math.ceil((width * size.height) / size.width), filter: "bilinear" }];
  };

/** The frame that lasts through `time`. Undefined where that is excluded. */
export function frameAt({ info, pieces }: OpenRecording, time: number): FrameRef | undefined {
  const reach = time + REACH;
  const piece = pieces.findLast(([first]) => first!.time <= reach) ?? pieces[0];
  const frame = piece?.findLast((own) => own.time <= reach) ?? piece?.[0];
  return info.hidden.some(({ from, to }) => from <= reach && reach < to) ? undefined : frame;
}
