import { basename } from "node:path";
import { formatCount } from "@surgkit/base/internal";
import { stageMarks, stepPoints, validationPoints } from "@surgkit/core/internal";
import { html, notices, writePage } from "@surgkit/report";
import { titledChart } from "@surgkit/report/internal";
import { runDetails, warningsAbout, type Run } from "./report-parts.js";

/** It goes wherever the model does, so it has no pictures. */
export function writePretrainingReport(run: Run, normalisedTargets: boolean): Promise<void> {
  const [{ curves }, marks] = [run, stageMarks(run.curves)];
  const series = [
    { name: "Training", points: stepPoints(curves, ({ metrics }) => metrics.loss) },
    { name: "Held out", points: validationPoints(curves, "loss") },
    { name: "Held out, predicting zeros", points: validationPoints(curves, "lossOfZeros") },
  ];
  const note =
    `Mean squared error on the hidden patches${normalisedTargets ? ", each less its true mean and spread" : ""}. ` +
    "It may jump where a stage changes the mix of clips. " +
    "A model has learnt something that carries over only where its held-out loss is below that of predicting zeros.";
  return writePage(run.report, {
    title: `Pretraining ${basename(run.model)}`,
    subtitle: `${formatCount(run.trainedWeights)} weights`,
    body: html`<section>
      <h2>Curves</h2>
      ${notices(warningsAbout(run))} ${titledChart(note, { title: "Loss by stage", series, marks, xLabel: "step" })}
      ${runDetails(run)}
    </section>`,
  });
}
