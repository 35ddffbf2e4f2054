// 2,000 made-up operations through a whole `surgkit cohort` process, with its page: from tables, and from timelines.
import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { randomUniform } from "@surgkit/base/internal";
import { openStudy, type Cohort, type KnownOperation } from "@surgkit/study";
import { STAMP, writeTimeline, type TaskClasses, type Timeline } from "@surgkit/timeline/format";
import { ROOT } from "../workspace.js";
import type { BenchCase, BenchResult } from "./benchmark.js";
import { inScratchFolder, measureProcess, measureSurgkit } from "./process.js";
import { showProgress } from "./progress.js";

const [OPERATIONS, LIMIT_SECONDS] = [2000, 10];
/** Low scores, with as many digits as a model gives them. */
const NOISE = Array.from(randomUniform({ seed: 0, purpose: "scores" }, 4099), (u) => Number((u / 100).toPrecision(5)));

/** As `timeline predict` writes one, with each class's score at each second. */
function timelineOf({ name, tasks }: KnownOperation, task: string, kind: TaskClasses): Timeline {
  const segments = tasks[task]!.segments.map((own) => ({ ...own, confidence: 0.9, source: "predicted" as const }));
  const steps = Array.from({ length: tasks.phase!.covered.at(-1)!.to }, (_, from) => {
    const scores: Record<string, number> = {};
    for (const [i, label] of kind.classes.entries()) scores[label] = NOISE[(7 * from + i) % NOISE.length]!;
    return { span: { from, to: from + 1 }, scores };
  });
  for (const { span, label } of segments)
    for (const { scores } of steps.slice(span.from, span.to)) scores[label] = 0.97123;
  const footage = {
    origins: [
      {
        id: createHash("sha256").update(name).digest("hex").slice(0, 24),
        pictures: [{ start: 0, end: steps.length }],
        hidden: [],
      },
    ],
  };
  return { ...STAMP, operation: name, footage, task, ...kind, segments, steps, notices: [], model: "made-up" };
}

async function timeCohort(name: string, folder: string, sources: readonly string[]): Promise<BenchCase> {
  showProgress({ stage: `Timing ${name}` });
  const labels = [...sources, "cases.csv"].flatMap((source) => ["--labels", join(folder, source)]);
  const run = await measureSurgkit("cohort", ...labels, "--by", "surgeon", "--report", join(folder, "cohort.html"));
  const whole = (JSON.parse(run.stdout) as Cohort).operations.filter(
    ({ seconds }) => seconds.phase && seconds.instrument,
  );
  if (whole.length !== OPERATIONS) throw new SurgkitError("BAD_DATA", `Only ${whole.length} operations were read.`);
  return { name, ours: run.seconds, peer: LIMIT_SECONDS, unit: "s", target: 1 };
}

export function benchCohort(): Promise<BenchResult> {
  return inScratchFolder(async (folder) => {
    showProgress({ stage: "Making up operations" });
    await measureProcess([
      process.execPath,
      join(ROOT, "apps/examples/dist/made-up-cohort.js"),
      folder,
      String(OPERATIONS),
    ]);
    const tables = ["phases.csv", "instruments.csv"];
    const fromTables = await timeCohort("cohort of 2,000 from tables", folder, tables);

    const { tasks, operations } = await (
      await openStudy([], { labels: tables.map((name) => join(folder, name)) })
    ).operations();
    await mkdir(join(folder, "timelines"));
    showProgress({ stage: "Writing their timelines" });
    for (const own of operations) {
      const timelines = Object.entries(tasks).map(([task, kind]) => timelineOf(own, task, kind));
      await writeTimeline(join(folder, "timelines", `${own.name}.json`), timelines);
    }
    return {
      cases: [fromTables, await timeCohort("cohort of 2,000 from timelines", folder, ["timelines"])],
      skipped: [],
    };
  });
}
