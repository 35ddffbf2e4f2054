import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { append } from "@surgkit/base/internal";
import { encodeImage, resize, type Frame } from "@surgkit/video";
import { boxesOn, footageKey, openFootage } from "../records/footage.js";
import type { Box } from "../records/record.js";
import type { Example } from "./inspection.js";

const LONG_SIDE = 448;

export interface Picture {
  jpeg: Uint8Array;
  /** As fractions of this picture, which a manifest may have cropped. */
  boxes: Box[];
}

function thumbnail(frame: Frame): Uint8Array {
  const scale = Math.min(1, LONG_SIDE / Math.max(frame.width, frame.height));
  const [width, height] = [Math.ceil(frame.width * scale), Math.ceil(frame.height * scale)];
  return encodeImage(scale < 1 ? resize(frame, { width, height, filter: "bilinear" }) : frame, "jpeg");
}

/** Decodes each frame once, less what manifests hide. An example that cannot be shown gets the reason instead. */
export async function takePictures(
  examples: readonly Example[],
  { signal, onProgress }: TaskOptions,
): Promise<Map<Example, Picture | string>> {
  const byFootage = new Map<string, Example[]>();
  for (const example of examples) append(byFootage, footageKey(example.record.footage), example);
  const pictures = new Map<Example, Picture | string>();
  for (const group of byFootage.values()) {
    const { footage } = group[0]!.record;
    try {
      const recording = await openFootage(footage, { signal });
      // A still image keeps the number in its name as its index.
      const indexOf = ({ index }: Example): number =>
        footage.kind === "image" ? recording.sample(1)[0]!.index : index;
      const indices = [...new Set(group.map(indexOf))].sort((a, b) => a - b);
      for await (const frame of recording.frames(recording.at(indices), { signal })) {
        const jpeg = thumbnail(frame);
        for (const example of group.filter((example) => indexOf(example) === frame.index)) {
          pictures.set(example, { jpeg, boxes: boxesOn(recording, frame.index, example.record) });
        }
        onProgress?.({
          stage: "Drawing the contact sheet",
          done: pictures.size,
          total: examples.length,
          unit: "frames",
        });
      }
    } catch (error) {
      if (!(error instanceof SurgkitError) || error.code === "SETUP_REQUIRED") throw error;
      for (const example of group) if (!pictures.has(example)) pictures.set(example, error.message);
    }
  }
  return pictures;
}
