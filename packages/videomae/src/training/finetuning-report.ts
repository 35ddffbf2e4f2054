import { basename } from "node:path";
import { stepPoints, validationPoints } from "@surgkit/core/internal";
import type { Curves } from "@surgkit/core/training";
import { html, notices, table, writePage, type Html } from "@surgkit/report";
import { titledChart } from "@surgkit/report/internal";
import { runDetails, warningsAbout } from "./report-parts.js";
import type { FinetuningSettings } from "./settings.js";
import type { RunResult } from "./trainer.js";

const METRICS = {
  top1: ["Top-1 accuracy (%)", "On the middle view of each validation clip."],
  top3: ["Top-3 accuracy (%)", "How often the true class is among the three likeliest."],
  balancedAccuracy: [
    "Balanced accuracy (%)",
    "The mean recall of the classes. With several labels, of each class's presence and absence.",
  ],
  loss: ["Validation loss", "Cross-entropy, without smoothing. Where it rises again, the model is overfitting."],
} as const;

type NamedRun = RunResult<FinetuningSettings> & { name: string };

function summary(runs: readonly NamedRun[]): Html | string {
  const scoresOf = ({ curves, step }: NamedRun): Record<string, number> =>
    curves.validation.find((point) => point.step === step)?.metrics ?? {};
  const shown = Object.entries(METRICS).filter(([metric]) => runs.some((run) => metric in scoresOf(run)));
  if (shown.length === 0) return "";
  const rows = runs.map((run) => [
    run.name,
    run.settings.model === null ? run.model : basename(run.model),
    ...shown.map(([metric]) => ({ value: scoresOf(run)[metric] ?? null, digits: metric === "loss" ? 3 : 1 })),
  ]);
  const columns = [{ name: "Run" }, { name: "First weights", prose: true }, ...shown.map(([, [name]]) => ({ name }))];
  return table({ title: "Validation, with the weights that were kept", columns, rows });
}

/** One page of the curves of one or more runs, such as those from random, general and surgical weights (SurgBench, figures 6 to 8). */
export function writeFinetuningReport(
  path: string,
  runs: readonly (RunResult<FinetuningSettings> & { name: string })[],
): Promise<void> {
  const chart = (
    title: string,
    note: string,
    pointsOf: (curves: Curves) => { x: number; y: number }[],
  ): Html | string => {
    const series = runs.map(({ name, curves, settings, stages }) => ({
      name,
      points: pointsOf(curves).map(({ x, y }) => ({ x: (x * settings.batchSize) / stages[0]!.clips, y })),
    }));
    return titledChart(note, { title, series, xLabel: "epoch" });
  };
  const charts = Object.entries(METRICS).map(([metric, [title, note]]) =>
    chart(title, note, (curves) => validationPoints(curves, metric)),
  );
  const training = chart("Training loss", "With any smoothing, mixing and weighting of classes.", (curves) =>
    stepPoints(curves, ({ metrics }) => metrics.loss),
  );
  const details = runs.map(
    (run) =>
      html`<section>
        <h2>${run.name}</h2>
        ${notices(warningsAbout(run))} ${runDetails(run)}
      </section>`,
  );
  return writePage(path, {
    title: "Fine-tuning VideoMAE",
    subtitle: runs.map(({ name }) => name).join(", "),
    body: html`<section>
        <h2>Curves</h2>
        ${summary(runs)} ${charts} ${training}
      </section>
      ${details}`,
  });
}
