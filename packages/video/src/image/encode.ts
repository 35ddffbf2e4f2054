import { checkChoice } from "@surgkit/base/internal";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { checkImage, type RgbImage } from "./image.js";

const JPEG_QUALITY = 85;
const PNG_RGB = 2;
const PNG_PAETH_FILTER = 4;

/** The bytes of an image file, with no metadata. PNG is lossless. */
export function encodeImage(image: RgbImage, format: "png" | "jpeg"): Uint8Array {
  checkImage("encodeImage", image);
  checkChoice("encodeImage: format", format, ["png", "jpeg"]);
  return format === "png" ? encodePng(image) : encodeJpeg(image);
}

function encodePng({ width, height, data }: RgbImage): Uint8Array {
  const png = Object.assign(new PNG(), { width, height, data: Buffer.from(data) });
  // Trying every filter on every row takes several times as long, and on camera footage Paeth nearly always wins.
  const options = { colorType: PNG_RGB, inputColorType: PNG_RGB, filterType: PNG_PAETH_FILTER } as const;
  return PNG.sync.write(png, { ...options, inputHasAlpha: false });
}

function encodeJpeg({ width, height, data }: RgbImage): Uint8Array {
  const rgba = new Uint8Array(width * height * 4);
  for (let from = 0, to = 0; from < data.length; from += 3, to += 4) {
    rgba[to] = data[from]!;
    rgba[to + 1] = data[from + 1]!;
    rgba[to + 2] = data[from + 2]!;
  }
  return jpeg.encode({ width, height, data: rgba }, JPEG_QUALITY).data;
}
