import type { TaskOptions } from "@surgkit/base";
import { distinct, groupBy, inputFault } from "@surgkit/base/internal";
import { encodeImage, resize, type Frame } from "@surgkit/video";
import { boxesOn, footageKey, openFootage } from "../records/footage.js";
import type { Box } from "../records/record.js";
import type { Example } from "./inspection.js";

const LONG_SIDE = 448;

export interface Thumbnail {
  jpeg: Uint8Array;
  /** As fractions of this picture, which a manifest may have cropped. */
  boxes: Box[];
}

function encodeThumbnail(frame: Frame): Uint8Array {
  const scale = Math.min(1, LONG_SIDE / Math.max(frame.width, frame.height));
  const [width, height] = [Math.ceil(frame.width * scale), Math.ceil(frame.height * scale)];
  return encodeImage(scale < 1 ? resize(frame, { width, height, filter: "bilinear" }) : frame, "jpeg");
}

/** Decodes each frame once, less what manifests hide. An example that cannot be shown gets the reason instead. */
export async function drawThumbnails(
  examples: readonly Example[],
  { signal, onProgress }: TaskOptions,
): Promise<Map<Example, Thumbnail | string>> {
  const thumbnails = new Map<Example, Thumbnail | string>();
  for (const group of groupBy(examples, ({ record }) => footageKey(record.footage)).values()) {
    const { footage } = group[0]!.record;
    try {
      const recording = await openFootage(footage, { signal });
      // A still image keeps the number in its name as its index.
      const indexOf = ({ index }: Example): number =>
        footage.kind === "image" ? recording.sample(1)[0]!.index : index;
      const indices = distinct(group.map(indexOf)).sort((a, b) => a - b);
      for await (const frame of recording.frames(recording.at(indices), { signal })) {
        const jpeg = encodeThumbnail(frame);
        for (const example of group.filter((example) => indexOf(example) === frame.index)) {
          thumbnails.set(example, { jpeg, boxes: boxesOn(recording, frame.index, example.record) });
        }
        onProgress?.({
          stage: "Drawing the contact sheet",
          done: thumbnails.size,
          total: examples.length,
          unit: "frames",
        });
      }
    } catch (error) {
      const { message } = inputFault(error);
      for (const example of group) if (!thumbnails.has(example)) thumbnails.set(example, message);
    }
  }
  return thumbnails;
}
