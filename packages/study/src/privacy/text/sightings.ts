import type { Rectangle, RgbImage } from "@surgkit/video";
import { commonEdges, edgesOf, MeanEdges, type Edges } from "./edges.js";
import { findLines, type Line } from "./lines.js";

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

/** Room for accents, descenders, outlines and ringing, and at either end for a letter with no upright stroke. */
function padded({ left, right, top, bottom }: Line): Rectangle {
  const height = bottom - top + 1;
  const [across, down] = [2 * height + 4, 0.65 * height + 3];
  return { x: left - across, y: top - down, width: right - left + 1 + 2 * across, height: height + 2 * down };
}

/** The text in these frames, in pixels of a picture of `size`. Its moments are the frames' ranks. */
export async function sightText(
  frames: AsyncIterable<RgbImage>,
  size: { width: number; height: number },
  count: number,
  mostRows: number,
): Promise<Sighting[]> {
  const sightings: Sighting[] = [];
  const note = (edges: Edges, faintest: number, least: number, first: number, last: number): void => {
    const [across, down] = [size.width / edges.width, size.height / edges.height];
    for (const { x, y, width, height } of findLines(edges, faintest, least).map(padded))
      addSighting(sightings, { x: x * across, y: y * down, width: width * across, height: height * down, first, last });
  };
  let [rank, previous, mean] = [0, undefined as Edges | undefined, undefined as MeanEdges | undefined];
  for await (const frame of frames) {
    const edges = edgesOf(frame, Math.ceil(Math.min(frame.width, frame.height) / mostRows));
    if (previous?.width === edges.width && previous.height === edges.height)
      note(commonEdges(previous, edges), 8, 7, rank - 1, rank);
    else mean = new MeanEdges(edges);
    if (count === 1) note(edges, 8, 10, 0, 0);
    mean!.add(edges);
    [previous, rank] = [edges, rank + 1];
  }
  if (count >= 12) note(mean!.edges, 4, 7, 0, count - 1);
  return sightings;
}
