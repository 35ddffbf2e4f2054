// What `VIDEO@TIME` stands for, and where else the same footage is.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { formatClock, idKey, invalidArgument, some } from "@surgkit/base/internal";
import type { StoredTrack } from "@surgkit/features/internal";
import { openRecording, parseTime, type Span } from "@surgkit/video";
import { countBelow, timesOfSamePicture } from "@surgkit/video/internal";
import type { NamedRecording } from "../indexing/find-recordings.js";
import type { ExampleStep } from "./likeness.js";

/** A time in a recording, which is a path or the name of one of the study's. As text, `case3.mp4@12:30`. */
export type Example = string | { recording: string; time: number | string };

export interface PlacedExample extends NamedRecording {
  time: number;
}

function split(text: string): { recording: string; time: string } {
  const at = text.lastIndexOf("@");
  if (at > 0 && !existsSync(text)) return { recording: text.slice(0, at), time: text.slice(at + 1) };
  throw invalidArgument(`${JSON.stringify(text)} is not an example. Write VIDEO@TIME, as in case3.mp4@12:30.`);
}

function recordingNamed(given: string, recordings: readonly NamedRecording[]): NamedRecording {
  const [whole, named] = [resolve(given), recordings.find(({ name }) => name === given)];
  if (existsSync(given))
    return recordings.find(({ path }) => resolve(path) === whole) ?? named ?? { name: given, path: given };
  const isCalled = ({ name, path }: NamedRecording): boolean =>
    [name, basename(path)].some((own) => idKey(own) === idKey(given));
  const matches = named ? [named] : recordings.filter(isCalled);
  if (matches.length === 1) return matches[0]!;
  const names = some((matches.length > 0 ? matches : recordings).map(({ name }) => name));
  throw invalidArgument(
    `The example's ${given} is no file, and names no one recording. Give its path, or one of ${names}.`,
  );
}

export function placeExample(example: Example, recordings: readonly NamedRecording[]): PlacedExample {
  const { recording, time: given } = typeof example === "string" ? split(example) : example;
  const time = typeof given === "string" ? parseTime(given) : given;
  if (typeof recording !== "string" || !(time >= 0 && time < Infinity))
    throw invalidArgument("An example needs a recording, and a time in seconds from 0.");
  return { ...recordingNamed(recording, recordings), time };
}

const describe = ({ name, time }: PlacedExample): string => `The example at ${formatClock(time, 3)} of ${name}`;

export function checkExample(example: PlacedExample, { duration, hidden }: { duration: number; hidden: Span[] }): void {
  if (example.time >= duration)
    throw invalidArgument(
      `${describe(example)} is past its end, at ${formatClock(duration, 3)}. Choose an earlier time.`,
    );
  if (hidden.some(({ from, to }) => from <= example.time && example.time < to))
    throw invalidArgument(`${describe(example)} is excluded. Choose another time.`);
}

/** The last step that has begun by then, or -1. */
const stepBy = ({ times }: StoredTrack, time: number): number => countBelow(times, time + 1e-6) - 1;

export function stepOf(example: PlacedExample, track: StoredTrack): ExampleStep {
  const step = stepBy(track, example.time);
  if (step >= 0 && example.time < track.ends[step]!) return { track, step };
  const near = [step, step + 1].flatMap((own) => track.times[own] ?? []).map((time) => formatClock(time, 3));
  throw invalidArgument(`${describe(example)} falls where there is no frame. Choose ${near.join(" or ")}.`);
}

/** The steps of a track that show the examples themselves, also where it is a copy, a clip or a longer cut of their footage. */
export async function stepsShowing(
  examples: readonly ExampleStep[],
  track: StoredTrack,
  options: TaskOptions & { fps?: number },
): Promise<number[]> {
  const { sourceIds, fingerprint } = track.listing;
  const steps: number[] = [];
  for (const { track: own, step } of examples) {
    if (own.listing.fingerprint === fingerprint) steps.push(step);
    else if (own.listing.sourceIds.some((id) => sourceIds.includes(id))) {
      const [from, to] = [await openRecording(own.path, options), await openRecording(track.path, options)];
      steps.push(...timesOfSamePicture(from, own.times[step]!, to).map((time) => stepBy(track, time)));
    }
  }
  return steps;
}
