import { basename } from "node:path";
import { formatCount } from "@surgkit/base/internal";
import { html, image, notices, writePage, type Html } from "@surgkit/report";
import { encodeImage } from "@surgkit/video";
import type { Reconstruction } from "./reconstruction.js";
import { runDetails, titledChart, trainingSeries, validationSeries, warningsAbout, type Run } from "./report-parts.js";

const STYLE = `
.states { display: grid; grid-auto-flow: column; grid-auto-columns: 1fr; gap: .5rem; margin-top: .5rem }
.states figure { margin: 0 }
.states img { display: block; width: 100%; border-radius: 6px }`;

const CAPTIONS: Record<keyof Reconstruction, string> = {
  original: "The frame",
  given: "What the model is given",
  predicted: "Its prediction",
  means: "Borrowed colours alone",
};

const NORMALISED_NOTE =
  "These pictures borrow each hidden patch's true mean and spread, since the model predicts only the normalised pattern " +
  "within it. The last column is what the borrowing gives with no model at all. Only what the third adds to it was learnt.";

export function writeReconstructions(
  path: string,
  pictures: readonly Reconstruction[],
  { heldOut, normalisedTargets }: ReportContext,
): Promise<void> {
  const states = (Object.keys(CAPTIONS) as (keyof Reconstruction)[]).filter(
    (state) => normalisedTargets || state !== "means",
  );
  const row = (picture: Reconstruction, i: number): Html =>
    html`<div class="states">
      ${states.map(
        (state) =>
          html`<figure>
            ${i === 0 ? html`<figcaption class="muted">${CAPTIONS[state]}</figcaption>` : ""}
            ${image(encodeImage(picture[state], "jpeg"), "jpeg", CAPTIONS[state])}
          </figure>`,
      )}
    </div>`;
  return writePage(path, {
    title: "Reconstructions",
    subtitle: `From the last step's weights, on clips that were ${heldOut ? "held out" : "trained on"}. This page holds footage.`,
    style: STYLE,
    body: html`<section>${notices(normalisedTargets ? [NORMALISED_NOTE] : [])} ${pictures.map(row)}</section>`,
  });
}

interface ReportContext {
  heldOut: boolean;
  normalisedTargets: boolean;
}

/** It goes wherever the model does, so it has no pictures. */
export function writePretrainingReport(run: Run, { normalisedTargets }: ReportContext): Promise<void> {
  let passed = 0;
  const marks = run.stages.map(({ name, steps }) => ({ x: (passed += steps) - steps, label: name }));
  const series = [
    trainingSeries("Training", run),
    validationSeries("Held out", run, "loss"),
    validationSeries("Held out, predicting zeros", run, "lossOfZeros"),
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
