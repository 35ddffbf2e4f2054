import type { TaskOptions } from "@surgkit/base";
import { unreadable } from "../errors.js";
import { inputArguments, REPAIR, type Stream } from "../file/input.js";
import { Program } from "../program.js";
import { digestPicture } from "./picture-digest.js";

/** Stream, decoding time, showing time, duration and size. */
const ROW = /^0, *-?\d+, *-?\d+, *-?\d+, *(\d+), 0x/;

/** The digests of a stream's pictures, end to end, from its first keyframe on. It reads the file once, and decodes nothing. */
export async function scanPictures(stream: Stream, fileBytes: number, task: TaskOptions): Promise<Buffer> {
  const { path, codec, streamIndex } = stream;
  const copy = ["-map", `0:${streamIndex}`, "-c", "copy", "-flush_packets", "1"];
  // The packets come end to end on standard output, and their sizes among the log's lines.
  const outputs = [...copy, "-f", "framecrc", "pipe:2", ...copy, "-f", "rawvideo", "pipe:1"];
  const [sizes, digests]: [number[], Buffer[]] = [[], []];
  const onLog = (line: string): void => {
    const size = Number(ROW.exec(line)?.[1]);
    if (size > 0) sizes.push(size);
  };
  const args = ["-nostdin", "-nostats", ...inputArguments(path, codec), ...outputs];
  await using ffmpeg = new Program("ffmpeg", args, { signal: task.signal, logLevel: "error", onLog });

  let [chunks, held, done]: [Buffer[], number, number] = [[], 0, 0];
  const digestWholePackets = (): void => {
    if (!(held >= sizes[digests.length]!)) return;
    let rest = chunks.length > 1 ? Buffer.concat(chunks) : chunks[0]!;
    for (let size; (size = sizes[digests.length]) !== undefined && size <= rest.length; done += size) {
      digests.push(digestPicture(codec, rest.subarray(0, size)));
      rest = rest.subarray(size);
      if (digests.length % 5000 === 0)
        task.onProgress?.({ stage: `Identifying ${path}`, done, total: fileBytes, unit: "bytes" });
    }
    [chunks, held] = [[rest], rest.length];
  };
  for await (const chunk of ffmpeg.output()) {
    chunks.push(chunk);
    held += chunk.length;
    digestWholePackets();
  }
  const succeeded = await ffmpeg.succeeded();
  digestWholePackets();
  if (succeeded && held === 0 && digests.length > 0) return Buffer.concat(digests);
  throw unreadable(path, `its pictures cannot be listed (${ffmpeg.complaint}). ${REPAIR}`);
}
