import { SurgkitError } from "@surgkit/base";
import { formatSeconds } from "@surgkit/base/internal";
import type { Track } from "@surgkit/features";
import type { Span } from "@surgkit/video";

export const spanOf = ({ times, ends }: Track, step: number): Span => ({ from: times[step]!, to: ends[step]! });

export const vectorAt = ({ vectors, width }: Track, step: number): Float32Array =>
  vectors.subarray(step * width, (step + 1) * width);

export function withoutSteps(track: Track, isLeftOut: readonly boolean[]): Track {
  if (!isLeftOut.includes(true)) return track;
  const kept = (values: Float64Array): Float64Array => values.filter((_, step) => !isLeftOut[step]);
  const times = kept(track.times);
  const vectors = new Float32Array(times.length * track.width);
  let row = 0;
  isLeftOut.forEach((is, step) => is || vectors.set(vectorAt(track, step), track.width * row++));
  return { ...track, times, ends: kept(track.ends), vectors };
}

/** Refuses a track that is unsound, or has another width or pace than `like`. */
export function checkTrack(
  track: Track,
  operation: string,
  like: Pick<Track, "width" | "every"> & { whose: string },
): void {
  const { times, ends, vectors, width, every } = track;
  const refuse = (problem: string): never => {
    throw new SurgkitError("BAD_DATA", `The features of ${operation} ${problem}`);
  };
  if (width !== like.width)
    refuse(
      `are ${width} wide, and ${like.whose} are ${like.width}. Make them all with one encoder, with a row for each second.`,
    );
  if (every !== like.every)
    refuse(`are ${every} s apart, and ${like.whose} are ${like.every} s apart. Make them alike.`);
  if (times.length === 0 || ends.length !== times.length || vectors.length !== times.length * width)
    refuse("need at least one step, and a time, an end and a vector for each.");
  if (times.some((time, step) => !(ends[step]! > time && ends[step]! < Infinity) || time <= times[step - 1]!))
    refuse("have steps that are out of order, or that do not end after they start.");
  for (let i = 0; i < vectors.length; i++) {
    if (!Number.isFinite(vectors[i]))
      refuse(`hold NaN or infinity at ${formatSeconds(times[Math.floor(i / width)]!)}. Make them again.`);
  }
}
