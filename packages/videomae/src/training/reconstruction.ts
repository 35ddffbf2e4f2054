// Pictures of what a pretrained model restores, and their page.
import { html, image, notices, writePage, type Html } from "@surgkit/report";
import { encodeImage, type RgbImage } from "@surgkit/video";
import { gridOf, type ModelConfig } from "../model/config.js";
import type { Mask } from "../model/mask.js";

const STYLE = `
.states { display: grid; grid-auto-flow: column; grid-auto-columns: 1fr; gap: .5rem; margin-top: .5rem }
.states figure { margin: 0 }
.states img { display: block; width: 100%; border-radius: 6px }`;

const CAPTIONS = {
  original: "The frame",
  /** With the hidden patches grey. */
  given: "What the model is given",
  predicted: "Its prediction",
  /** With each hidden patch in its true mean colour, which is what a prediction of zeros would show. */
  means: "Borrowed colours alone",
};

const NORMALISED_NOTE =
  "These pictures borrow each hidden patch's true mean and spread, since the model predicts only the normalised pattern " +
  "within it. The last column is what the borrowing gives with no model at all. Only what the third adds to it was learnt.";

/** The first frame of a clip, in four states. */
export type Reconstruction = Record<keyof typeof CAPTIONS, RgbImage>;

/** `prediction` is [hidden tokens, L·3]. Normalised values get their patch's true mean and spread back. */
export function drawReconstruction(
  view: Uint8Array,
  mask: Mask,
  prediction: Float32Array,
  config: ModelConfig,
): Reconstruction {
  const { imageSize, patchSize, normalisedTargets } = config;
  const [{ cells, values }, side, frameBytes] = [gridOf(config), imageSize / patchSize, 3 * imageSize ** 2];
  const copy = (): RgbImage => ({
    width: imageSize,
    height: imageSize,
    data: Uint8Array.from(view.subarray(0, frameBytes)),
  });
  const states = { original: copy(), given: copy(), predicted: copy(), means: copy() };
  const clamped = ({ data }: RgbImage): Uint8ClampedArray => new Uint8ClampedArray(data.buffer);
  const [given, predicted, means] = [clamped(states.given), clamped(states.predicted), clamped(states.means)];
  for (const [row, token] of mask.hidden.entries()) {
    if (token >= cells) break;
    const corner = patchSize * (Math.floor(token / side) * imageSize + (token % side));
    // Where each of the tubelet's pixels lies in the view, by frame, row and column.
    const places = Array.from({ length: values / 3 }, (_, i) => {
      const [frame, y, x] = [Math.floor(i / patchSize ** 2), Math.floor(i / patchSize) % patchSize, i % patchSize];
      return frame * frameBytes + 3 * (corner + y * imageSize + x);
    });
    for (let channel = 0; channel < 3; channel++) {
      const truth = places.map((place) => view[place + channel]!);
      const mean = truth.reduce((sum, value) => sum + value) / truth.length;
      const spread = Math.sqrt(truth.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (truth.length - 1));
      for (const [i, place] of places.slice(0, patchSize ** 2).entries()) {
        const value = prediction[row * values + 3 * i + channel]!;
        given[place + channel] = 128;
        means[place + channel] = mean;
        predicted[place + channel] = normalisedTargets ? mean + spread * value : 255 * value;
      }
    }
  }
  return states;
}

export function writeReconstructions(
  path: string,
  pictures: readonly Reconstruction[],
  { heldOut, normalisedTargets }: { heldOut: boolean; normalisedTargets: boolean },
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
