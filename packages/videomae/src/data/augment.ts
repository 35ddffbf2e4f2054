// What is drawn once for a training clip, and done alike to each of its frames.
import type { RgbImage } from "@surgkit/video";
import type { Size } from "@surgkit/video/internal";
import { randomNormal } from "d3-random";
import { oneOf, type Random } from "../random.js";
import type { FinetuningSettings } from "../training/settings.js";
import { fixedAreas, frameOf, inPixels, randomArea, scaledArea, type Area, type Framing } from "./framing.js";
import { applyCurve, autoContrast, enhance, equalize, mirror, rotate, warp } from "./image-operations.js";

/** The settings that apply to one clip. Mixup and cutmix apply to a batch. */
export type Augmentation = Omit<FinetuningSettings["augmentation"], "mixup" | "cutmix">;

export const NO_AUGMENTATION: Augmentation = { crop: "none", operations: 0, magnitude: 0, flip: false, erase: 0 };

type Edit = (image: RgbImage) => Uint8Array;
/** `level` is from -1 to 1. Operations that have no direction take its size. */
type Operation = (image: RgbImage, level: number) => Uint8Array;

/** RandAugment (Cubuk et al., 2020), in the form where every operation grows with the magnitude. */
const OPERATIONS: Operation[] = [
  autoContrast,
  equalize,
  (image) => applyCurve(image, (value) => 255 - value),
  (image, level) => applyCurve(image, (value) => value & (-16 << Math.trunc(4 * Math.abs(level)))),
  (image, level) => applyCurve(image, (value) => (value < 256 * (1 - Math.abs(level)) ? value : 255 - value)),
  (image, level) => applyCurve(image, (value) => (value < 128 ? value + 110 * Math.abs(level) : value)),
  ...(["colour", "contrast", "brightness", "sharpness"] as const).map(
    (quality): Operation =>
      (image, level) =>
        enhance(image, quality, 1 + 0.9 * level),
  ),
  (image, level) => rotate(image, 30 * level),
  (image, level) => warp(image, [1, 0.3 * level, 0, 0, 1, 0]),
  (image, level) => warp(image, [1, 0, 0, 0.3 * level, 1, 0]),
  (image, level) => warp(image, [1, 0, 0.45 * level * image.width, 0, 1, 0]),
  (image, level) => warp(image, [1, 0, 0, 0, 1, 0.45 * level * image.height]),
];

function randAugment({ operations, magnitude }: Augmentation, random: Random): Edit[] {
  const strength = randomNormal.source(random)(magnitude, 0.5);
  return Array.from({ length: operations }).flatMap((): Edit[] => {
    const operation = oneOf(random, OPERATIONS);
    const level = (oneOf(random, [-1, 1]) * Math.min(Math.max(strength(), 0), 10)) / 10;
    return random() < 0.5 ? [(image) => operation(image, level)] : [];
  });
}

/** Random erasing (Zhong et al., 2020), with noise of about an ordinary picture's mean and spread. */
function erase(area: Area, random: Random): Edit {
  const noise = randomNormal.source(random)(115, 58);
  return (image) => {
    const [{ x, y, width, height }, result] = [inPixels(area, image), Uint8ClampedArray.from(image.data)];
    for (let row = y; row < y + height; row++) {
      const start = 3 * (row * image.width + x);
      for (let i = start; i < start + 3 * width; i++) result[i] = noise();
    }
    return new Uint8Array(result.buffer);
  };
}

function areaFor({ crop }: Augmentation, size: Size, framing: Framing, random: Random): Area {
  if (crop === "scales") return scaledArea(size, framing, random);
  const aspect = framing === "whole" ? 1 : size.width / size.height;
  return (crop === "random" && randomArea(aspect, [0.08, 1], 4 / 3, random)) || fixedAreas(size, framing, 1)[0]!;
}

/** Returns the function that turns a frame of `size` into one of `side` pixels. */
export function drawAugmentation(
  augmentation: Augmentation,
  { size, framing, side }: { size: Size; framing: Framing; side: number },
  random: Random,
): Edit {
  const area = areaFor(augmentation, size, framing, random);
  const edits = randAugment(augmentation, random);
  if (augmentation.flip && random() < 0.5) edits.push(mirror);
  const erased = random() < augmentation.erase && randomArea(1, [0.02, 1 / 3], 10 / 3, random);
  if (erased) edits.push(erase(erased, random));
  return (frame) => edits.reduce((image, edit) => ({ ...image, data: edit(image) }), frameOf(frame, area, side)).data;
}
