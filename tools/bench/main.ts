// `npm run bench -- NAME [--json]` times a job beside its peer.
import { availableParallelism, cpus } from "node:os";
import { SurgkitError } from "@surgkit/base";
import { Argument, Command } from "commander";
import type { Benchmark } from "./benchmark.js";
import { formatTable } from "./table.js";

// Loaded on demand, so that one benchmark's libraries take no part in another's figures.
const BENCHMARKS: Record<string, () => Promise<Benchmark>> = {
  ask: async () => (await import("./ask.js")).benchAsk,
  datasets: async () => (await import("./datasets.js")).benchDatasets,
  engines: async () => (await import("./engines.js")).benchEngines,
  eval: async () => (await import("./eval.js")).benchEval,
  temp: async () => (await import("./temp.js")).benchTemp,
  train: async () => (await import("./train.js")).benchTrain,
};

const command = new Command("npm run bench --")
  .description("Time a job beside its peer. Lower is better; a target is the least acceptable peer / ours.")
  .addArgument(new Argument("<name>", "the job").choices(Object.keys(BENCHMARKS)))
  .option("--json", "print one JSON document")
  .action(async (name: string, { json }: { json?: boolean }) => {
    const benchmark = await BENCHMARKS[name]!();
    const result = await benchmark();
    const machine = `${cpus()[0]?.model ?? process.arch}, ${availableParallelism()} cores`;
    console.log(
      json ? JSON.stringify({ ...result, machine }, null, 2) : `${name} on ${machine}\n${formatTable(result)}`,
    );
  });

try {
  await command.parseAsync();
} catch (error) {
  if (!(error instanceof SurgkitError)) throw error;
  command.error(error.message);
}
