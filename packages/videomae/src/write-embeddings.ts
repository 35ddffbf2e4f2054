import type { Engine } from "@surgkit/core";
import { writeSafetensors } from "@surgkit/core/weights";
import type { RecordingEmbeddings } from "./videomae.js";

/** Writes a `.safetensors` file with `embeddings` [steps, width] and `spans` [steps, 2]. Its metadata names the footage. */
export async function writeEmbeddings(
  file: string,
  { spans, embeddings: rows, footage }: Omit<RecordingEmbeddings, "notices">,
  engine: Engine,
): Promise<void> {
  const values = new Float32Array(rows.length * rows[0]!.length);
  rows.forEach((row, i) => values.set(row, i * row.length));
  const ends = spans.flatMap(({ from, to }) => [from, to]);
  using embeddings = engine.tensor(values, [rows.length, rows[0]!.length], "float32");
  using times = engine.tensor(ends, [spans.length, 2], "float32");
  await writeSafetensors(file, { embeddings, spans: times }, { footage: JSON.stringify(footage) });
}
