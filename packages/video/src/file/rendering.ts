// Puts a view of a displayed frame in the terms of native/video/renderer.h, which works on the frame as it is stored.
import type { Rectangle, Size } from "../image/image.js";
import { exifOrientation, orientedSize } from "../image/orientation.js";
import { rectangleOf, regionOf } from "../image/regions.js";
import { planResampling } from "../image/resize.js";
import type { ViewOf } from "../image/view.js";
import type { Rendering } from "../libav/protocol.js";
import type { IndexedFile } from "./planner.js";
import { squareSize, type StoredShape } from "./shape.js";

export interface Wanted {
  viewOf: ViewOf;
  /** What to ask for, of a frame that has this size once it is cropped. */
  yuv?: (size: Size) => Rendering["yuv"];
}

export interface Output extends Size {
  bytes: number;
  rendering: Rendering;
}

export function outputFor({ header, table }: IndexedFile, shape: StoredShape, wanted: Wanted): Output {
  const [{ orientation, hdr }, square] = [header, squareSize(shape)];
  const whole = orientedSize(square, orientation);
  const { masks, crop = { x: 0, y: 0, ...whole }, resizes } = wanted.viewOf(whole);
  const yuv = wanted.yuv?.(crop);
  const stored = (area: Rectangle): Rectangle =>
    rectangleOf(regionOf(area, { size: whole, orientation }), { size: square, orientation: exifOrientation() }, "mask");
  const { width, height } = yuv ?? resizes.at(-1) ?? crop;
  return {
    width,
    height,
    bytes: yuv ? width * height + 2 * Math.ceil(width / 2) * Math.ceil(height / 2) : width * height * 3,
    rendering: {
      stored: shape,
      square,
      deinterlaces: table.isInterlaced,
      hdr,
      masks: masks.map(stored),
      crop: stored(crop),
      orientation,
      resampling: resizes.flatMap((options, i) => planResampling(resizes[i - 1] ?? crop, options)),
      yuv,
    },
  };
}
