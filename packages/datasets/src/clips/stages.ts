import { groupBy } from "@surgkit/base/internal";
import { resample } from "./balance.js";
import { sourceOf, type Sample } from "./plan.js";
import { LESS_RELEVANT } from "./presets.js";
import { median } from "./sampling.js";

// The paper names the four stages (section 4), but gives no figure for them except the first and last sizes.
const LAST_SHARE = 39_807 / 225_250;
/** As multiples of the median source. */
const CAP = { relevant: 4, lessRelevant: 1 };
/** A source is made at most this many times its size in stage 3. */
const MOST_REPEATS = 4;

const byDataset = (samples: readonly Sample[]): Map<string, Sample[]> =>
  groupBy(samples, (sample) => sourceOf(sample).dataset);

/** The four mixtures of SurgBench-P, from all that there is to the make-up of the labelled training clips. */
export function fourStages(samples: Sample[], labelled: readonly Sample[]): Map<string, Sample[]> {
  const datasets = [...byDataset(samples)];
  const middle = Math.ceil(median(datasets.map(([, { length }]) => length)));
  const filtered = (name: string, count: number): number =>
    Math.min(count, middle * (LESS_RELEVANT.includes(name) ? CAP.lessRelevant : CAP.relevant));
  const raised = (name: string, count: number): number =>
    LESS_RELEVANT.includes(name)
      ? filtered(name, count)
      : Math.max(filtered(name, count), Math.min(middle, MOST_REPEATS * count));

  const training = byDataset(labelled.filter(({ part }) => part === "train"));
  const isAligned = datasets.some(([name]) => training.has(name));
  const weight = (name: string): number => (isAligned ? (training.get(name)?.length ?? 0) : 1);
  const total = datasets.reduce((sum, [name]) => sum + weight(name), 0);
  const aligned = (name: string): number => Math.ceil((LAST_SHARE * samples.length * weight(name)) / total);

  const mix = (size: typeof filtered): Sample[] =>
    datasets.flatMap(([name, own]) => resample(own, size(name, own.length)));
  return new Map([samples, mix(filtered), mix(raised), mix(aligned)].map((stage, i) => [`pretrain-${i + 1}`, stage]));
}
