import type { Rectangle, RgbImage, Size } from "@surgkit/video";
import { edgesOf, MeanEdges, type Edges } from "./edges.js";
import { textInFrame, textInMean, textInPair } from "./judge.js";
import { heightOf, type Line } from "./lines.js";

/** A padded line of text, with the first and last moment at which it was seen. */
export interface Sighting extends Rectangle {
  first: number;
  last: number;
}

const areaOf = ({ width, height }: Rectangle): number => width * height;

function around(a: Sighting, b: Sighting): Sighting {
  const [x, y] = [Math.min(a.x, b.x), Math.min(a.y, b.y)];
  const [width, height] = [Math.max(a.x + a.width, b.x + b.width) - x, Math.max(a.y + a.height, b.y + b.height) - y];
  return { x, y, width, height, first: Math.min(a.first, b.first), last: Math.max(a.last, b.last) };
}

/** Adds one to the list, joined with those that it touches, unless that would hide much besides them. */
export function addSighting(sightings: Sighting[], added: Sighting): void {
  const at = sightings.findIndex((other) => {
    const both = around(other, added);
    const [across, down] = [other.width + added.width - both.width, other.height + added.height - both.height];
    return across >= 0 && down >= 0 && areaOf(both) <= 1.25 * (areaOf(other) + areaOf(added) - across * down);
  });
  if (at < 0) sightings.push(added);
  else addSighting(sightings, around(sightings.splice(at, 1)[0]!, added));
}

/** Room for accents, descenders, outlines and ringing, and at either end for letters that showed no stroke. */
function padded({ whole }: Line): Rectangle {
  const { left, right, top } = whole;
  const height = heightOf(whole);
  const [across, down] = [2 * height + 4, 0.65 * height + 3];
  return { x: left - across, y: top - down, width: right - left + 1 + 2 * across, height: height + 2 * down };
}

export interface Look {
  /** Frames are shrunk until their shorter side is no longer than this. */
  side: number;
  /** For footage with so few frames a second that text may be in only one. */
  singly: boolean;
}

const FEWEST_FOR_MEAN = 8;

/** The text in these frames, as it lies on a picture of `size`. Its moments are the frames' ranks. */
export async function sightText(frames: AsyncIterable<RgbImage>, size: Size, look: Look): Promise<Sighting[]> {
  const sightings: Sighting[] = [];
  const note = (lines: readonly Line[], within: Size, first: number, last: number): void => {
    const [across, down] = [size.width / within.width, size.height / within.height];
    for (const { x, y, width, height } of lines.map(padded))
      addSighting(sightings, { x: x * across, y: y * down, width: width * across, height: height * down, first, last });
  };
  /** The frames so far that are of one size. */
  let run: { first: number; last: number; latest: Edges; mean: MeanEdges } | undefined;
  const endRun = (): void => {
    if (!run) return;
    const [{ first, last, latest, mean }, count] = [run, run.last - run.first + 1];
    if (count === 1) note(textInPair(latest, latest), latest, first, last);
    if (count >= FEWEST_FOR_MEAN) note(textInMean(mean.over(count), count, latest), latest, first, last);
  };
  let rank = 0;
  for await (const frame of frames) {
    const edges = edgesOf(frame, Math.ceil(Math.min(frame.width, frame.height) / look.side));
    if (run?.latest.width === edges.width && run.latest.height === edges.height) {
      note(textInPair(run.latest, edges), edges, rank - 1, rank);
      run = { ...run, last: rank, latest: edges };
    } else {
      endRun();
      run = { first: rank, last: rank, latest: edges, mean: new MeanEdges(edges) };
    }
    run.mean.add(edges);
    if (look.singly) note(textInFrame(edges), edges, rank, rank);
    rank++;
  }
  endRun();
  return sightings;
}
