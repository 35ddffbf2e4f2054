// All six overlap metrics from raw text, beside pycocoevalcap, NLTK and sacreBLEU. Each side is one whole process.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { findProgram, randomUniform, runSetupStep } from "@surgkit/base/internal";
import type { AnswerPair } from "@surgkit/eval";
import { ROOT } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { cachedPython } from "./peer.js";
import { inScratchFolder, measureProcess, type ProcessRun } from "./process.js";
import { showProgress } from "./progress.js";

const FIXTURES = join(ROOT, "packages/eval/test/metrics/fixtures");
const ANSWERS = 32_000;
const WORDS = 50;
const PHRASE = 5;

/** Splices phrases of real model answers, and some numbers, so that no text repeats. A prediction keeps half of its reference. */
async function makePairs(count: number): Promise<AnswerPair[]> {
  const { rows } = JSON.parse(await readFile(join(FIXTURES, "answers.json"), "utf8")) as {
    rows: { answers: string[] }[];
  };
  const words = rows.flatMap(({ answers }) => answers.flatMap((answer) => `${answer} `.match(/\S+\s+/g) ?? []));
  const phrase = (u: number): string => {
    const start = Math.floor(u * words.length);
    const number = start % 5 === 0 ? `${String(u).slice(-4)} ` : "";
    return number + words.slice(start, start + PHRASE).join("");
  };
  return Array.from({ length: count }, (_, sample) => {
    const draw = (purpose: string): number[] => [...randomUniform({ seed: 0, purpose, sample }, WORDS / PHRASE)];
    const reference = draw("reference").map(phrase);
    const prediction = draw("prediction").map((u, i) => (u < 0.5 ? reference[i]! : phrase(2 * u - 1)));
    return { prediction: prediction.join(""), references: [reference.join("")] };
  });
}

async function runPeer(file: string): Promise<ProcessRun> {
  const installer = join(FIXTURES, "install_references.py");
  const python = await cachedPython("the reference scorers", await readFile(installer, "utf8"), (target) =>
    runSetupStep("install the reference scorers", [target, installer], {}),
  );
  showProgress({ stage: "Timing the reference scorers, which takes minutes" });
  return measureProcess([python, "-B", join(import.meta.dirname, "eval.py"), file], { PYTHONPATH: FIXTURES });
}

function checkAgreement(...runs: [ProcessRun, ProcessRun]): void {
  const [ours, peer] = runs.map(({ stdout }) => JSON.parse(stdout) as Record<string, number>);
  const differences = Object.entries(peer!).map(([name, value]) => [name, Math.abs(value - ours![name]!)] as const);
  const report = differences.map(([name, difference]) => `${name} ${difference.toExponential(0)}`).join(", ");
  if (!differences.every(([, difference]) => difference < 0.1))
    throw new SurgkitError("ENGINE_FAILED", `The scores differ from the references', in points: ${report}.`);
  console.error(`Differences from the references, in points: ${report}`);
}

async function compareIn(folder: string): Promise<BenchResult> {
  const fileOf = (count: number): string => join(folder, `${count}.json`);
  const runOurs = async (count: number): Promise<ProcessRun> => {
    showProgress({ stage: `Timing ${count} answers` });
    await writeFile(fileOf(count), JSON.stringify(await makePairs(count)));
    return measureProcess([
      process.execPath,
      ...process.execArgv,
      join(import.meta.dirname, "eval-ours.ts"),
      fileOf(count),
    ]);
  };
  const ours = await runOurs(ANSWERS);
  const tenfold = await runOurs(10 * ANSWERS);
  const { cases, skipped }: BenchResult = { cases: [], skipped: [] };
  if (findProgram("java")) {
    const peer = await runPeer(fileOf(ANSWERS));
    checkAgreement(ours, peer);
    cases.push({ name: "time", ours: ours.seconds, peer: peer.seconds, unit: "s", target: 5 });
  } else skipped.push({ name: "time", reason: "the COCO scorer's tokenizer needs Java" });
  cases.push({ name: "tenfold time", ours: tenfold.seconds, peer: 10 * ours.seconds, unit: "s", target: 0.8 });
  if (ours.peakBytes && tenfold.peakBytes) {
    const megabytes = ours.peakBytes / 1e6;
    cases.push(
      { name: "memory", ours: megabytes, peer: 1000, unit: "MB", target: 1 },
      { name: "tenfold memory", ours: tenfold.peakBytes / 1e6, peer: 10 * megabytes, unit: "MB", target: 0.8 },
    );
  } else skipped.push({ name: "memory", reason: "needs Linux" });
  return { cases, skipped };
}

export const benchEval = (): Promise<BenchResult> => inScratchFolder(compareIn);
