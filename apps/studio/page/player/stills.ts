// Single frames from the server, which come far sooner than a piece of preview can be cut.
import type { RecordingDetails } from "../../src/schemas.js";
import { address, request } from "../api.js";

/** On the server's own machine, compressing a picture takes longer than sending it whole. */
const FORM = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname) ? "bmp" : "jpeg";

/** By each frame's own time. */
export async function fetchStills(
  { recording, version }: RecordingDetails,
  times: readonly number[],
  width: number,
  signal: AbortSignal,
): Promise<Map<number, ImageBitmap>> {
  const url = address("api/stills", { recording, version, times: times.join(), width, form: FORM });
  const stills = new Map<number, ImageBitmap>();
  for (const [time, file] of await (await request(url, { signal })).formData())
    stills.set(Number(time), await createImageBitmap(file as File));
  signal.throwIfAborted();
  return stills;
}

export function paint(canvas: HTMLCanvasElement, image: ImageBitmap | HTMLVideoElement): void {
  const isVideo = image instanceof HTMLVideoElement;
  canvas.width = isVideo ? image.videoWidth : image.width;
  canvas.height = isVideo ? image.videoHeight : image.height;
  canvas.getContext("2d")!.drawImage(image, 0, 0);
  canvas.hidden = false;
}

export function wipe(canvas: HTMLCanvasElement): void {
  canvas.hidden = true;
  canvas.width = 1;
}
