import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Extraction } from "@surgkit/features";
import { readNumber } from "../../video/test/numbered.js";

/** Its features spell the numbers that its frames show, so that a store's files can be searched for them. */
export function numberEncoder(frames = 1, padding = 0) {
  const shown: number[] = [];
  const encode = async (window) => {
    const numbers = window.map(readNumber);
    shown.push(...numbers);
    const data = Float32Array.from([...numbers.map((number) => number + 0.1), ...Array(padding).fill(0.3)]);
    return { data, shape: [data.length] };
  };
  return { id: `numbers ${frames} ${padding}`, frames, encode, shown };
}

export async function extract(
  encoder,
  store,
  recording,
  windows = recording.sample(recording.frameCount).map((frame) => [frame]),
) {
  const [job, numbers] = [new Extraction(encoder, store), [] as number[]];
  for await (const { data } of job.of(recording, windows))
    numbers.push(...data.slice(0, encoder.frames).map(Math.floor));
  return { numbers, hits: job.hits, overflow: job.overflow };
}

export const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

/** Which of these numbers any file under `folder` holds the features of, finished or not. */
export function numbersUnder(folder: string, numbers: number[]): number[] {
  const contents = filesUnder(folder).map((file) => readFileSync(file));
  return numbers.filter((number) =>
    contents.some((bytes) => bytes.includes(Buffer.from(Float32Array.of(number + 0.1).buffer))),
  );
}
