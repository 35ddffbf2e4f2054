// Which part of a frame a model is given. Areas are shares of the frame, which may change size within a recording.
import { resize, type RgbImage } from "@surgkit/video";
import { crop, type Rectangle, type Size } from "@surgkit/video/internal";
import { between, oneOf, type Random } from "../random.js";

export type Area = Rectangle;

/** `crop` takes squares, as VideoMAE does. `whole` squeezes the frame, so that nothing at its sides is missed. */
export type Framing = "crop" | "whole";

const WHOLE: Area = { x: 0, y: 0, width: 1, height: 1 };
const SCALES = [1, 0.875, 0.75, 0.66];
/** VideoMAE's 13 places for a crop, in quarters of the room that it leaves across and down. */
const PLACES = ["00", "40", "04", "44", "22", "02", "42", "24", "20", "11", "31", "13", "33"];

/** `across` and `down` are shares of the room that the area leaves. */
const areaAt = (width: number, height: number, across: number, down: number): Area => ({
  x: across * (1 - width),
  y: down * (1 - height),
  width,
  height,
});

/** The largest area that `framing` shows without more stretching. */
function largestArea({ width, height }: Size, framing: Framing): Size {
  const side = Math.min(width, height);
  return framing === "whole" ? WHOLE : { width: side / width, height: side / height };
}

/** Up to `count` areas along the long edge. One alone is in the middle. */
export function fixedAreas(size: Size, framing: Framing, count: number): Area[] {
  const { width, height } = largestArea(size, framing);
  const places = count === 1 || width === height ? [0.5] : Array.from({ length: count }, (_, i) => i / (count - 1));
  return places.map((place) => areaAt(width, height, place, place));
}

/** Pretraining's crop: each side has one of four scales, at most one step from the other's. */
export function scaledArea(size: Size, framing: Framing, random: Random): Area {
  const pairs = SCALES.flatMap((wide, i) =>
    SCALES.filter((_, j) => Math.abs(i - j) <= 1).map((tall) => ({ wide, tall })),
  );
  const { width, height } = largestArea(size, framing);
  const [{ wide, tall }, place] = [oneOf(random, pairs), oneOf(random, PLACES)];
  return areaAt(wide * width, tall * height, Number(place[0]) / 4, Number(place[1]) / 4);
}

/** An area of `shares` of the frame, whose sides are in a ratio of at most `ratio`. Undefined if none is found. */
export function randomArea(
  aspect: number,
  shares: readonly [number, number],
  ratio: number,
  random: Random,
): Area | undefined {
  for (let attempt = 0; attempt < 10; attempt++) {
    const [share, shape] = [between(random, ...shares), ratio ** between(random, -1, 1) / aspect];
    const [width, height] = [Math.sqrt(share * shape), Math.sqrt(share / shape)];
    if (width <= 1 && height <= 1) return areaAt(width, height, random(), random());
  }
  return undefined;
}

export function inPixels(area: Area, size: Size): Rectangle {
  const along = (start: number, length: number, pixels: number): [number, number] => {
    const extent = Math.max(1, Math.round(length * pixels));
    return [Math.min(Math.round(start * pixels), pixels - extent), extent];
  };
  const [[x, width], [y, height]] = [along(area.x, area.width, size.width), along(area.y, area.height, size.height)];
  return { x, y, width, height };
}

export function frameOf(image: RgbImage, area: Area, side: number): RgbImage {
  return resize(crop(image, inPixels(area, image)), { width: side, height: side, filter: "bilinear" });
}
