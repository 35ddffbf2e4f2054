// Burns random overlays into real clips. They are stand-ins for what recorders and camera systems draw.
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { digestJson, invalidArgument, randomUniform } from "@surgkit/base/internal";
import { openRecording, type Size, type Span } from "@surgkit/video";
import { execa } from "execa";

export interface Overlay {
  text: string;
  /** Of drawtext: what it draws and where, and how that looks. */
  shape: string;
  look: string;
  /** Without it, all the time. */
  shown?: Span;
}

const [SECONDS, OVERLAYS] = [5, 6];
/** A camera that does not move at all: one frame, with a sensor's noise. */
const STILL = ["trim=start=2", "loop=-1:1", "setpts=N/FRAME_RATE/TB", "noise=alls=4:allf=t"];
const FONTS = ["Sans", "Sans:bold", "Mono", "Mono:bold", "Serif", "Sans:condensed", "Sans:italic"];
const COLOURS = ["white", "white", "white", "yellow", "0x00ff00", "0xb0b0b0", "black", "white@0.5"];
const SURNAMES = ["Okafor", "Lindqvist", "Nguyen", "Moreau", "Kowalski", "Haddad", "Wu", "Schäfer", "Vaz", "Tanaka"];
const FORENAMES = ["Ada", "Jorge", "Mei", "William", "Yusuf", "Ingrid", "Tom", "Rosa"];

/** One in each of several bands of the picture, so that none lies on another. */
function drawOverlays(frame: Size, seed: number, purpose: string): Overlay[] {
  return Array.from({ length: OVERLAYS }, (_, band) => {
    const draws = [...randomUniform({ seed, purpose, sample: band }, 64)];
    const between = (from: number, to: number): number => Math.floor(from + draws.pop()! * (to - from));
    const pick = <T>(choices: readonly T[]): T => choices[between(0, choices.length)]!;
    const [name, id] = [`${pick(SURNAMES)}, ${pick(FORENAMES)}`, `${between(1e6, 1e8)}`];
    const date = `${between(10, 29)}.0${between(1, 10)}.${between(1940, 2030)}`;
    const clock = `%{pts:gmtime:${between(1e9, 2e9)}:%T}`;
    const size = Math.round((10 * 3.6 ** (draws.pop()! ** 1.5) * frame.height) / 480);
    const lines = size < frame.height / 24 ? [`${name}\nID ${id}\n${date}`] : [];
    const text = pick([
      name,
      name.toUpperCase(),
      `ID: ${id}`,
      date,
      clock,
      `${date} ${clock}`,
      `${name}  ${id}`,
      ...lines,
    ]);
    const x = pick(["8", "8", "w-tw-8", `(w-tw)*${draws.pop()!.toFixed(2)}`, "(w-tw)/2"]);
    const y = band === OVERLAYS - 1 ? "h-th-6" : `${Math.round((band * frame.height) / OVERLAYS) + between(4, 12)}`;
    const colour = pick(COLOURS);
    const behind = colour === "black" ? "white" : "black";
    const trims = [
      `:borderw=${Math.ceil(size / 16)}:bordercolor=${behind}`,
      `:box=1:boxborderw=3:boxcolor=${behind}@${pick([0.5, 1])}`,
    ];
    // Plain black would be invisible on the border, and nobody's recorder draws it there.
    const trim = pick(colour === "black" && !x.includes("(") ? trims : ["", "", ...trims]);
    const from = draws.pop()! * (SECONDS - 2);
    const shown = draws.pop()! < 0.35 ? { from, to: from + 1 + draws.pop()! } : undefined;
    const shape = `font='${pick(FONTS).replace(":", "\\:")}':fontsize=${size}:line_spacing=3:x=${x}:y=${y}`;
    return { text, shape, look: `fontcolor=${colour}${trim}`, shown };
  });
}

const ffmpeg = async (folder: string, ...args: string[]): Promise<Uint8Array> =>
  (await execa("ffmpeg", ["-v", "error", "-y", ...args], { cwd: folder, encoding: "buffer", maxBuffer: 1e9 })).stdout;

/** A clip with overlays, and the pixels that each one's text ever touches, which come from drawing it alone on black. */
export async function burnOverlays(
  clip: string,
  out: string,
  seed: number,
  isStill = false,
): Promise<{ path: string; overlays: (Overlay & { pixels: number[] })[] }> {
  const { width, height, id } = await openRecording(clip);
  const overlays = drawOverlays({ width, height }, seed, id);
  const folder = join(out, digestJson([id, overlays, isStill]).slice(0, 16));
  await mkdir(folder, { recursive: true });
  await Promise.all(overlays.map(({ text }, i) => writeFile(join(folder, `${i}.txt`), text)));
  const drawn = (i: number, look: string): string => `drawtext=textfile=${i}.txt:${overlays[i]!.shape}:${look}`;
  const path = join(folder, "burnt.mp4");
  if (!existsSync(path)) {
    const filters = overlays.map(({ look, shown }, i) =>
      drawn(i, shown ? `${look}:enable='between(t,${shown.from},${shown.to})'` : look),
    );
    const codec = ["-c:v", "libx264", "-preset", "veryfast", "-crf", `${23 + (seed % 2) * 5}`, "-g", "50"];
    await ffmpeg(
      folder,
      "-i",
      clip,
      "-t",
      `${SECONDS}`,
      "-an",
      "-vf",
      [...(isStill ? STILL : []), ...filters].join(),
      ...codec,
      "partial.mp4",
    );
    await rename(join(folder, "partial.mp4"), path);
  }
  const black = `color=black:s=${width}x${height}:r=1:d=${SECONDS},format=gray`;
  const graph = overlays.map(
    (_, i) => `${black},${drawn(i, "fontcolor=white")},lagfun=1,trim=start=${SECONDS - 1},setpts=0[${i}t]`,
  );
  const joined = `${graph.join(";")};${overlays.map((_, i) => `[${i}t]`).join("")}vstack=${OVERLAYS}`;
  const truth = await ffmpeg(
    folder,
    "-filter_complex",
    joined,
    "-frames:v",
    "1",
    "-pix_fmt",
    "gray",
    "-f",
    "rawvideo",
    "-",
  );
  const pixelsOf = (i: number): number[] => {
    const pixels: number[] = [];
    for (let at = 0; at < width * height; at++) if (truth[i * width * height + at]! > 32) pixels.push(at);
    if (pixels.length === 0) throw invalidArgument("ffmpeg drew no text. Install a font, such as DejaVu.");
    return pixels;
  };
  return { path, overlays: overlays.map((overlay, i) => ({ ...overlay, pixels: pixelsOf(i) })) };
}
