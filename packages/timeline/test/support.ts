import { randomNormal, randomUniform } from "@surgkit/base/internal";
import { STAMP } from "@surgkit/timeline";

export const PHASES = ["access", "dissection", "clipping", "closure"];
export const TASKS = { phase: { classes: PHASES, multiLabel: false } };

export function trackOf(vectors, width, more = {}) {
  const times = Float64Array.from({ length: vectors.length / width }, (_, step) => step);
  return { every: 1, times, ends: times.map((time) => time + 1), width, vectors: Float32Array.from(vectors), ...more };
}

export const firstSteps = (track, steps) => trackOf(track.vectors.subarray(0, steps * track.width), track.width);

/** From runs such as `[["access", 30]]`. */
export function spansOf(runs) {
  let to = 0;
  return runs.map(([label, seconds]) => ({ span: { from: to, to: (to += seconds) }, labels: [label] }));
}

export const secondsOf = (runs) => runs.flatMap(([label, seconds]) => Array(seconds).fill(label));

export const usualRuns = (seed, scale = 40) =>
  [...randomUniform({ seed, purpose: "lengths" }, 4)].map((draw, i) => [PHASES[i], Math.round(scale * (1 + draw))]);

/** Each phase lights one of 8 columns, under noise. `looks` gives a phase another's column. */
export function operationOf(seed, { runs = usualRuns(seed), noise = 0.6, looks = {} } = {}) {
  const seconds = secondsOf(runs);
  const vectors = randomNormal({ seed, purpose: "noise" }, 8 * seconds.length).map((draw, i) => {
    const phase = seconds[i >> 3];
    return noise * draw + Number(i % 8 === PHASES.indexOf(looks[phase] ?? phase));
  });
  const track = trackOf(vectors, 8, { sourceIds: [`footage ${seed}`] });
  return { operation: `ward/smith${seed}`, track, labels: { phase: spansOf(runs) }, seconds };
}

export function timelineOf(seconds) {
  const segments = [];
  for (const [time, label] of seconds.entries()) {
    if (segments.at(-1)?.label === label) segments.at(-1).span.to++;
    else segments.push({ span: { from: time, to: time + 1 }, label, confidence: 1, source: "predicted" });
  }
  return {
    ...STAMP,
    operation: "case",
    task: "phase",
    classes: PHASES,
    multiLabel: false,
    segments,
    steps: [],
    notices: [],
  };
}

export const labelAt = ({ segments }, time) => segments.find(({ span }) => span.from <= time && time < span.to)?.label;

export const accuracyOf = (timeline, seconds) =>
  seconds.filter((label, time) => labelAt(timeline, time) === label).length / seconds.length;
