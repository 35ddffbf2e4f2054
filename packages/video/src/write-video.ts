import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { encodeStream } from "./cut/stream.js";
import type { Provenance } from "./derived/provenance.js";
import { checkImage, formatSize, sameSize, type RgbImage, type Size } from "./image/image.js";

export interface WriteVideoOptions extends TaskOptions {
  fps: number;
  /**
   * The `provenanceOf` any footage that the frames show. The file carries it, and is refused once that footage is
   * hidden. The list is read when the frames have ended, so it may grow as they are made.
   */
  madeFrom?: readonly Provenance[];
  /** Marks it as a reel of search results, which a later reel may replace and a search passes over. */
  isReel?: boolean;
}

type Images = Iterable<RgbImage> | AsyncIterable<RgbImage>;

function checkFrame(image: RgbImage, size: Size, index: number): void {
  checkImage("writeVideo", image);
  if (!sameSize(image, size)) {
    throw invalidArgument(
      `writeVideo: frame ${index} is ${formatSize(image)}, not ${formatSize(size)} like the first.`,
    );
  }
  if (image.width % 2 !== 0 || image.height % 2 !== 0) {
    throw invalidArgument(`writeVideo: players need an even width and height, not ${formatSize(image)}. Resize first.`);
  }
}

async function* checked(images: Images): AsyncGenerator<RgbImage, void> {
  let [size, index]: [Size | undefined, number] = [undefined, 0];
  for await (const image of images) {
    size ??= { width: image.width, height: image.height };
    checkFrame(image, size, index++);
    yield image;
  }
}

/** Saves images of one even size as an MP4 file, with no tags or dates. The file appears whole or not at all. */
export async function writeVideo(path: string, frames: Images, options: WriteVideoOptions): Promise<void> {
  const { fps, madeFrom = [], signal, onProgress } = options;
  if (!(fps >= 0.01 && fps <= 1000)) throw invalidArgument(`writeVideo: fps must be from 0.01 to 1000, not ${fps}.`);
  if (!/\.mp4$/i.test(path)) throw invalidArgument(`writeVideo writes MP4 files, so ${path} must end in ".mp4".`);
  const images = checked(frames);
  async function* bytesFrom(first: RgbImage): AsyncGenerator<Uint8Array> {
    let done = 1;
    yield first.data;
    for await (const { data } of images) {
      onProgress?.({ stage: `Writing ${path}`, done: done++, unit: "frames" });
      yield data;
    }
    onProgress?.({ stage: `Writing ${path}`, done, unit: "frames" });
  }
  try {
    const first = (await images.next()).value;
    if (!first) throw invalidArgument(`writeVideo: there are no frames to write to ${path}. Give at least one.`);
    const shape = { width: first.width, height: first.height, format: "rgb24", timing: { rate: String(fps) } } as const;
    const origins = (): Provenance["origins"] => madeFrom.flatMap(({ origins }) => origins);
    await encodeStream(path, { ...shape, frames: bytesFrom(first), origins, isReel: options.isReel }, signal);
  } finally {
    await images.return();
  }
}
