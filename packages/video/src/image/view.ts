import { crop, paintBlack, type Rectangle, type RgbImage, type Size } from "./image.js";
import { resize, type ResizeOptions } from "./resize.js";

/** What is done to a frame as displayed, in this order. Resizing any earlier would smear what is hidden. */
export interface View {
  masks: readonly Rectangle[];
  crop?: Rectangle;
  resizes: readonly ResizeOptions[];
}

/** The view of a frame of this size. It throws if such a frame may not be shown. */
export type ViewOf = (size: Size) => View;

/** It may change `image`. */
export function applyView(image: RgbImage, view: View): RgbImage {
  for (const mask of view.masks) paintBlack(image, mask);
  return view.resizes.reduce((from, options) => resize(from, options), view.crop ? crop(image, view.crop) : image);
}
