// Masks and crops are measured on a frame as displayed, and copies of one footage may be turned or stretched differently.
import { z } from "zod";
import type { Rectangle, Size } from "./image.js";
import type { Orientation } from "./orientation.js";

export const regionSchema = z.tuple([z.number(), z.number(), z.number(), z.number()]);
/** Left, top, right and bottom, as shares of the picture as it is stored. */
export type Region = [left: number, top: number, right: number, bottom: number];

export interface Display {
  size: Size;
  orientation: Orientation;
}

/** Far less than a pixel, and far more than rounding. */
const SLACK = 1e-9;

function flipped([left, top, right, bottom]: Region, { flipX, flipY }: Orientation): Region {
  return [flipX ? 1 - right : left, flipY ? 1 - bottom : top, flipX ? 1 - left : right, flipY ? 1 - top : bottom];
}

const transposed = ([left, top, right, bottom]: Region, { transpose }: Orientation): Region =>
  transpose ? [top, left, bottom, right] : [left, top, right, bottom];

export function regionOf({ x, y, width, height }: Rectangle, { size, orientation }: Display): Region {
  const shares = [x / size.width, y / size.height, (x + width) / size.width, (y + height) / size.height];
  return transposed(flipped(shares.map((share) => Math.min(1, share)) as Region, orientation), orientation);
}

/** A pixel that the region only touches is hidden: a mask takes it in, and a crop leaves it out. */
export function rectangleOf(region: Region, { size, orientation }: Display, kind: "mask" | "crop"): Rectangle {
  const [left, top, right, bottom] = flipped(transposed(region, orientation), orientation);
  const down = (share: number, side: number): number => Math.max(0, Math.floor((share + SLACK) * side));
  const up = (share: number, side: number): number => Math.max(0, Math.ceil((share - SLACK) * side));
  const [near, far] = kind === "mask" ? [down, up] : [up, down];
  const [x, y] = [near(left, size.width), near(top, size.height)];
  return { x, y, width: far(right, size.width) - x, height: far(bottom, size.height) - y };
}

const hasArea = ([left, top, right, bottom]: Region): boolean => right - left > SLACK && bottom - top > SLACK;

function without([left, top, right, bottom]: Region, hole: Region): Region[] {
  const [from, to] = [Math.max(top, hole[1]), Math.min(bottom, hole[3])];
  if (!hasArea([Math.max(left, hole[0]), from, Math.min(right, hole[2]), to])) return [[left, top, right, bottom]];
  const around: Region[] = [
    [left, top, right, from],
    [left, to, right, bottom],
    [left, from, hole[0], to],
    [hole[2], from, right, to],
  ];
  return around.filter(hasArea);
}

/** What a crop hides. */
export const outside = (crop: Region): Region[] => without([0, 0, 1, 1], crop);

export function isCovered(region: Region, covers: readonly Region[]): boolean {
  return !covers.reduce((left, cover) => left.flatMap((piece) => without(piece, cover)), [region]).some(hasArea);
}
