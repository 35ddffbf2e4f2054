import { distinct } from "@surgkit/base/internal";
import { encodeImage, provenanceOf, type Provenance, type RgbImage } from "@surgkit/video";
import { boxesOn, isHidden, openFootage } from "../../records/footage.js";
import type { Box, DataRecord } from "../../records/record.js";
import { plainName, term } from "../phrases.js";

/** Named, for the legend. Red, pink and brown are left out, since tissue has them. */
const COLOURS = Object.entries({
  green: [0, 255, 0],
  blue: [0, 64, 255],
  yellow: [255, 255, 0],
  cyan: [0, 255, 255],
  purple: [160, 0, 255],
  white: [255, 255, 255],
});

/** A frame for the generator. It is held in memory and sent, and no file of the set has it. */
export interface Keyframe {
  jpeg: Uint8Array;
  /** Such as `green: cystic duct`. */
  legend: string[];
  provenance: Provenance;
}

function outline(image: RgbImage, box: Box, colour: readonly number[]): void {
  const { width, height, data } = image;
  const [left, right] = [Math.round(box.x * width), Math.round((box.x + box.width) * width)];
  const [top, bottom] = [Math.round(box.y * height), Math.round((box.y + box.height) * height)];
  const thickness = Math.ceil(height / 120);
  for (let y = Math.max(0, top); y < Math.min(height, bottom); y++) {
    for (let x = Math.max(0, left); x < Math.min(width, right); x++) {
      if (Math.min(x - left, right - 1 - x, y - top, bottom - 1 - y) < thickness) data.set(colour, (y * width + x) * 3);
    }
  }
}

/** A build may take hours, so the footage is opened for each keyframe. There is none if it has been excluded meanwhile. */
export async function drawKeyframe(record: DataRecord, signal?: AbortSignal): Promise<Keyframe | undefined> {
  const recording = await openFootage(record.footage, { signal }).catch((error: unknown) => {
    if (!isHidden(error)) throw error;
  });
  const refs = recording?.sample(recording.frameCount).filter(({ index }) => index === record.frame) ?? [];
  if (!recording || refs.length === 0) return undefined;
  for await (const frame of recording.frames(refs, { signal })) {
    const boxes = boxesOn(recording, frame.index, record);
    const labels = distinct(boxes.map(({ label }) => label)).slice(0, COLOURS.length);
    const legend = labels.map((label, i) => {
      const [name, colour] = COLOURS[i]!;
      for (const box of boxes) if (box.label === label) outline(frame, box, colour);
      return `${name}: ${term(plainName(label))}`;
    });
    return { jpeg: encodeImage(frame, "jpeg"), legend, provenance: await provenanceOf(recording, refs) };
  }
  return undefined;
}
