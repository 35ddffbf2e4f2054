// What `--fast` loses, on real frames. In each case, the peer is the exact encoding.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Engine } from "@surgkit/core";
import { openDataset } from "@surgkit/datasets";
import { scoreClassification, scoreOverlap } from "@surgkit/eval";
import { loadSurgTemp, type EncodedVideo } from "@surgkit/surgtemp";
import { REAL_DATA } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { JOB } from "./first-answer.js";
import { showProgress } from "./progress.js";

const [TRAIN, TEST] = [
  ["VID68", "VID74", "VID75"],
  ["VID70", "VID73"],
];

interface Example {
  phase: string;
  values: Float32Array;
}

function meanOf(rows: readonly Float32Array[]): Float32Array {
  return rows[0]!.map((_, i) => rows.reduce((sum, row) => sum + row[i]!, 0) / rows.length);
}

/** Each labelled frame's mean token. */
function examplesIn({ frames, tokens: { data, shape } }: EncodedVideo, phases: ReadonlyMap<number, string>): Example[] {
  const [patches, width] = [shape[1] * shape[2], shape[3]];
  return frames.flatMap(({ index }, frame) => {
    const tokens = Array.from({ length: patches }, (_, i) =>
      data.subarray((frame * patches + i) * width, (frame * patches + i + 1) * width),
    );
    return phases.has(index) ? { phase: phases.get(index)!, values: meanOf(tokens) } : [];
  });
}

/** The balanced error, in percent, of the nearest class mean on standardised values. It has nothing to tune. */
function probeError(train: readonly Example[], test: readonly Example[]): number {
  const centre = meanOf(train.map(({ values }) => values));
  const variance = meanOf(train.map(({ values }) => values.map((value, i) => (value - centre[i]!) ** 2)));
  const phases = [...new Set(train.map(({ phase }) => phase))];
  const means = phases.map((phase) => meanOf(train.flatMap((own) => (own.phase === phase ? [own.values] : []))));
  const rows = test.map(({ phase, values }) => {
    const distances = means.map((mean) =>
      mean.reduce((sum, value, i) => sum + (value - values[i]!) ** 2 / variance[i]!, 0),
    );
    return { reference: phase, prediction: phases[distances.indexOf(Math.min(...distances))]! };
  });
  return 100 - scoreClassification(rows).balancedAccuracy!;
}

export async function costOfFast(engine: Engine, answers: { fast: string; exact: string }): Promise<BenchResult> {
  const { metrics } = await scoreOverlap([{ prediction: answers.fast, references: [answers.exact] }]);
  const change = { name: "answer's change, 100 - ROUGE-L", ours: 100 - metrics.rougeL, peer: 0, unit: "%", target: 0 };
  const [source, name] = [join(REAL_DATA, "cholect50-val"), "phase probe's error"];
  if (!existsSync(source))
    return {
      cases: [change],
      skipped: [{ name, reason: "set SURGKIT_TEST_DATA to a folder that holds cholect50-val" }],
    };

  const phases = new Map([...TRAIN, ...TEST].map((own) => [join(source, "videos", own), new Map<number, string>()]));
  for await (const { footage, frame, labels } of (await openDataset("cholect50", source)).records()) {
    if (labels.phase?.[0]) phases.get(footage.path)?.set(frame!, labels.phase[0]);
  }
  using model = await loadSurgTemp({ engine, model: JOB.model });
  const examplesOf = async (operations: readonly string[], fast: boolean): Promise<Example[]> => {
    showProgress({ stage: `Encoding ${operations.join(", ")} for the probe` });
    const paths = operations.map((own) => join(source, "videos", own));
    return (
      await Promise.all(paths.map(async (path) => examplesIn(await model.encode(path, { fast }), phases.get(path)!)))
    ).flat();
  };
  const train = await examplesOf(TRAIN, false);
  const [ours, peer] = [
    probeError(train, await examplesOf(TEST, true)),
    probeError(train, await examplesOf(TEST, false)),
  ];
  return { cases: [change, { name, ours, peer, unit: "%", target: 0 }], skipped: [] };
}
