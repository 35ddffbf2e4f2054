// Plain JavaScript, so that the release tests can run it on the built package under a memory cap and the sanitizers.
import { createHash } from "node:crypto";
import { readFile, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

const SECONDS_A_FILE = 30;
const EXTREMES = [0, 1, 0x2001, 0x7fff, 0xffff, 0x7fffffff, 0x80000000, 0xffffffff];

/** The same number always gives the same damage. Half of it falls near the ends, where headers and indexes are. */
export function mutate(original, number) {
  const random = createHash("shake128", { outputLength: 400 }).update(String(number)).digest();
  let drawn = 0;
  const below = (limit) => random.readUInt32BE(4 * drawn++) % limit;
  let bytes = Buffer.from(original);
  for (let edits = 1 + below(6); edits > 0 && bytes.length > 8; edits--) {
    const room = bytes.length - 4;
    const near = below(Math.min(room, 1200));
    const at = [near, room - near, below(room), below(room)][below(4)];
    const kind = below(16);
    if (kind < 7) bytes[at] ^= 1 << below(8);
    else if (kind < 10) bytes[at] = below(256);
    else if (kind < 13) bytes[below(2) ? "writeUInt32BE" : "writeUInt32LE"](EXTREMES[below(EXTREMES.length)], at);
    else if (kind === 13) bytes.fill(below(2) * 255, at, Math.min(bytes.length, at + below(300)));
    else if (kind === 14) bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(below(room))]);
    else bytes = bytes.subarray(0, at);
  }
  return bytes;
}

async function readSome({ openRecording }, path, number) {
  const signal = AbortSignal.timeout(1000 * SECONDS_A_FILE);
  const recording = await openRecording(path, { signal });
  const resize = number % 2 ? { width: 21, height: 13, filter: "lanczos" } : undefined;
  const refs = recording.sample(number % 3 ? 5 : 30);
  for await (const { width, height, data } of recording.frames(refs, { signal, resize }))
    if (data.length !== 3 * width * height) throw new Error("A frame has the wrong length.");
}

/** A fault is anything but frames, or one error that names the file and blames it. */
export async function tryMutations(video, seeds, first, count) {
  const outcomes = { read: 0, refused: 0, faults: [] };
  for (let number = first; number < first + count; number++) {
    const seed = seeds[number % seeds.length];
    const path = join(dirname(seed), `${number}-${basename(seed)}`);
    await writeFile(path, mutate(await readFile(seed), number));
    try {
      await readSome(video, path, number);
      outcomes.read++;
    } catch (error) {
      if (["UNREADABLE_VIDEO", "UNSUPPORTED_FORMAT"].includes(error.code) && error.message.includes(path))
        outcomes.refused++;
      else outcomes.faults.push(`${basename(path)}: ${error.stack}`);
    }
    await rm(path);
  }
  return outcomes;
}
