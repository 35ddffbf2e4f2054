// `npm run bench -- [NAME...] [--json]` times jobs beside their peers.
import { availableParallelism, cpus } from "node:os";
import { Argument, Command } from "commander";
import { runCommand } from "../run-command.js";
import { joinResults, type Benchmark, type BenchResult } from "./benchmark.js";
import { formatTable } from "./table.js";

// Loaded on demand, so that one benchmark's libraries take no part in another's figures.
const BENCHMARKS: Record<string, () => Promise<Benchmark>> = {
  ask: async () => (await import("./ask.js")).benchAsk,
  computed: async () => (await import("./computed.js")).benchComputed,
  full: async () => (await import("./ask.js")).benchFullMemory,
  tokens: async () => (await import("./tokens.js")).benchTokens,
  frames: async () => (await import("./frames.js")).benchFrames,
  index: async () => (await import("./indexing.js")).benchIndex,
  find: async () => (await import("./find.js")).benchFind,
  footage: async () => (await import("./footage.js")).benchFootage,
  temp: async () => (await import("./temp.js")).benchTemp,
  train: async () => (await import("./train.js")).benchTrain,
  mae: async () => (await import("./mae.js")).benchMae,
  timeline: async () => (await import("./timeline.js")).benchTimeline,
  cohort: async () => (await import("./cohort.js")).benchCohort,
  scale: async () => (await import("./scale.js")).benchScale,
  studio: async () => (await import("./studio.js")).benchStudio,
  datasets: async () => (await import("./datasets.js")).benchDatasets,
  engines: async () => (await import("./engines.js")).benchEngines,
  eval: async () => (await import("./eval.js")).benchEval,
};
const MODELS = ["ask", "full", "tokens", "frames", "temp", "train", "mae"];

await runCommand(
  new Command("npm run bench --")
    .description("Time jobs beside their peers. Lower is better; a target is the least acceptable peer / ours.")
    .addArgument(
      new Argument("[names...]", "the jobs").choices(Object.keys(BENCHMARKS)).default(MODELS, MODELS.join(" ")),
    )
    .option("--json", "print one JSON document")
    .action(async (names: string[], { json }: { json?: boolean }) => {
      const results: Record<string, BenchResult> = {};
      for (const name of names) results[names.length > 1 ? name : ""] = await (await BENCHMARKS[name]!())();
      const [result, machine] = [
        joinResults(results),
        `${cpus()[0]?.model ?? process.arch}, ${availableParallelism()} cores`,
      ];
      console.log(
        json
          ? JSON.stringify({ ...result, machine }, null, 2)
          : `${names.join(", ")} on ${machine}\n${formatTable(result)}`,
      );
    }),
);
