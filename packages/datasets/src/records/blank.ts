// Equal ids mean the same footage, except where there is nothing to see: any two black stills may have equal bytes.
import type { Recording, RgbImage } from "@surgkit/video";

const FRAMES_SAMPLED = 32;
/** Of 255: what encoding adds to one colour. */
const NOISE = 8;

export const isOneColour = ({ data }: RgbImage, colour: Uint8Array = data): boolean =>
  data.every((value, i) => Math.abs(value - colour[i % 3]!) <= NOISE);

/** Whether it shows one colour throughout. Of real footage, this decodes one frame. */
export async function isBlank(recording: Recording, signal?: AbortSignal): Promise<boolean> {
  const refs = recording.sample(FRAMES_SAMPLED);
  let colour: Uint8Array | undefined;
  for await (const frame of recording.frames(refs, { signal }))
    if (!isOneColour(frame, (colour ??= frame.data))) return false;
  return true;
}
