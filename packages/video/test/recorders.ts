// Files as recorders and archives write them.
import { execFileSync } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { H264, makeVideo } from "./numbered.js";

export const PATIENT = "Doe^Jane";
export const NOISY = "-vf noise=alls=20:allf=t";
export const FRAGMENTED = "-movflags frag_keyframe+empty_moov";
export const HAS_XVID = execFileSync("ffmpeg", ["-v", "error", "-encoders"]).includes(" libxvid ");
export const PACKED = "-c:v libxvid -q:v 3 -bf 2 -g 12 -vtag DX50";
export const INTERLACED = "-flags +ildct+ilme";
export const tagsOfHdr = (transfer: string): string =>
  `-color_trc ${transfer} -color_primaries bt2020 -colorspace bt2020nc -color_range tv`;

const UNDEFINED = 0xffffffff;

function words(...values: number[]): Buffer {
  return Buffer.from(Uint16Array.from(values).buffer);
}
const long = (value: number): Buffer => words(value % 65536, value >>> 16);
const even = (bytes: Buffer): Buffer => Buffer.concat([bytes, Buffer.alloc(bytes.length % 2)]);
const marker = (element: number, length: number): Buffer => Buffer.concat([words(0xfffe, element), long(length)]);
const item = (bytes: Buffer): Buffer => Buffer.concat([marker(0xe000, even(bytes).length), even(bytes)]);

function text(group: number, element: number, representation: string, value: string): Buffer {
  const bytes = even(Buffer.from(value));
  return Buffer.concat([words(group, element), Buffer.from(representation), words(bytes.length), bytes]);
}

function sequence(group: number, element: number, representation: string, items: Buffer[]): Buffer {
  const head = [words(group, element), Buffer.from(representation), words(0), long(UNDEFINED)];
  return Buffer.concat([...head, ...items, marker(0xe0dd, 0)]);
}

const openItem = (bytes: Buffer): Buffer => Buffer.concat([marker(0xe000, UNDEFINED), bytes, marker(0xe00d, 0)]);
const pixelData = (fragments: Buffer[]): Buffer =>
  sequence(0x7fe0, 0x10, "OB", [Buffer.alloc(0), ...fragments].map(item));

/** Before its video come a patient's name, a private sequence with implicit elements, and an icon with pixels of its own. */
export function wrapInDicom(video: Buffer, syntax = "1.2.840.10008.1.2.4.102.1", fragmentBytes = 1000): Buffer {
  const fragments: Buffer[] = [];
  for (let at = 0; at < video.length; at += fragmentBytes) fragments.push(video.subarray(at, at + fragmentBytes));
  return Buffer.concat([
    Buffer.alloc(128),
    Buffer.from("DICM"),
    text(2, 0x10, "UI", syntax),
    text(0x10, 0x10, "PN", PATIENT),
    sequence(0x11, 0x1001, "UN", [openItem(Buffer.concat([words(0x10, 0x10), long(8), Buffer.from(PATIENT)]))]),
    sequence(0x88, 0x200, "SQ", [openItem(pixelData([Buffer.from("an icon")]))]),
    pixelData(fragments),
  ]);
}

/** Small files that between them reach every part of the reader. */
export async function makeSeeds(folder: string): Promise<string[]> {
  await mkdir(folder, { recursive: true });
  const kinds: [name: string, args: string, frames?: number][] = [
    ["plain.mp4", H264],
    ["indexed.mp4", `${H264} -s 48x16 -movflags +faststart`, 320],
    ["fragmented.mp4", `${H264} ${FRAGMENTED}`],
    ["hevc.mp4", "-c:v libx265 -preset ultrafast -pix_fmt yuv420p -x265-params log-level=none:keyint=10"],
    [
      "hdr-stereo.mkv",
      `-c:v ffv1 -s 48x16 -pix_fmt yuv420p10le ${tagsOfHdr("smpte2084")} -metadata:s:v stereo_mode=left_right`,
    ],
    ["interlaced.ts", `${H264} -vf setfield=tff ${INTERLACED}`],
    ["program.vob", "-c:v mpeg2video -bf 2"],
    ["packed.avi", HAS_XVID ? PACKED : "-c:v mpeg4 -bf 2"],
    ["mjpeg.avi", "-c:v mjpeg -s 50x18"],
    ["live.webm", "-c:v libvpx -g 10 -live 1"],
    ["flash.flv", H264],
    ["raw.h264", H264],
  ];
  const paths = await Promise.all(
    kinds.map(([name, args, frames = 30]) => makeVideo(join(folder, name), args, { frames })),
  );
  await writeFile(join(folder, "wrapped.dcm"), wrapInDicom(await readFile(paths[0]!)));
  return [...paths, join(folder, "wrapped.dcm")];
}
