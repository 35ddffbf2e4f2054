// Pictures that stand in for footage from outside the body: scikit-image's photographs and faces, as a scope might show them.
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { runSetupStep } from "@surgkit/base/internal";
import type { RgbImage, Size } from "@surgkit/video";
import { execa } from "execa";
import { cachedPython } from "../bench/peer.js";

const PACKAGE = "scikit-image==0.26.0";
/** The detector was developed on others, but for the astronaut, who is the only person in colour. */
const PHOTOGRAPHS = [
  "astronaut.png",
  "camera.png",
  "chelsea.png",
  "clock_motion.png",
  "coins.png",
  "motorcycle_left.png",
  "rocket.jpg",
  "text.png",
];
/** Of the 100 grey faces of 25 by 25 pixels, which are float64 after a header. */
const FACES = { first: 50, count: 8, side: 25 };

const CIRCLE =
  "vignette=angle=0.6,geq=lum='lum(X,Y)*lt(hypot(X-W/2,Y-H/2),H*0.6)':cb='if(lt(hypot(X-W/2,Y-H/2),H*0.6),cb(X,Y),128)':cr='if(lt(hypot(X-W/2,Y-H/2),H*0.6),cr(X,Y),128)'";
const LOOKS = {
  plain: "null",
  dim: "colorchannelmixer=rr=0.2:gg=0.2:bb=0.2",
  scope: `gblur=sigma=4,colorchannelmixer=gg=0.7:bb=0.6,format=yuvj444p,${CIRCLE}`,
  bloody: `gblur=sigma=10,colorchannelmixer=gg=0.5:bb=0.45,format=yuvj444p,${CIRCLE}`,
};

export interface StandIn {
  name: string;
  draw(size: Size): Promise<RgbImage>;
}

/** Every picture in every look. */
export async function standIns(): Promise<StandIn[]> {
  const python = await cachedPython("scikit-image's pictures", PACKAGE, (own) =>
    runSetupStep("fetch the stand-ins", [own, "-m", "pip", "install", "--no-deps", "-t", dirname(own), PACKAGE], {}),
  );
  const at = (name: string): string => join(dirname(python), "skimage", "data", name);
  const npy = await readFile(at("lfw_subset.npy"));
  const [pictures, pixels] = [new Map<string, Buffer>(), FACES.side ** 2];
  for (const name of PHOTOGRAPHS) pictures.set(name, await readFile(at(name)));
  for (let face = FACES.first; face < FACES.first + FACES.count; face++) {
    const start = 10 + npy.readUInt16LE(8) + 8 * face * pixels;
    const levels = Uint8Array.from({ length: pixels }, (_, i) => 255 * npy.readDoubleLE(start + 8 * i));
    pictures.set(`face ${face}`, Buffer.concat([Buffer.from(`P5\n${FACES.side} ${FACES.side}\n255\n`), levels]));
  }
  return [...pictures].flatMap(([name, input]) =>
    Object.entries(LOOKS).map(([look, filter]) => ({
      name: `${name}, ${look}`,
      async draw({ width, height }: Size): Promise<RgbImage> {
        const graph = `scale=${width}:${height},format=rgb24,${filter},format=rgb24`;
        const args = ["-v", "error", "-i", "pipe:0", "-vf", graph, "-f", "rawvideo", "pipe:1"];
        return { width, height, data: (await execa("ffmpeg", args, { input, encoding: "buffer" })).stdout };
      },
    })),
  );
}
