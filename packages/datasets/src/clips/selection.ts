import type { Shard } from "@surgkit/base";
import { distinct, groupBy, shareOf } from "@surgkit/base/internal";
import { PARTS } from "../records/record.js";
import type { Cutter } from "./cutter.js";
import type { BuildContext } from "./options.js";
import { sourceOf, type ClipStrategy, type PlannedClip, type Sample, type Selection } from "./plan.js";

/** Every clip that could be cut, in the order in which they should be taken. */
export interface Candidates {
  labelled: Sample[];
  pretraining: Sample[];
}

function choose(
  all: Candidates,
  strategy: ClipStrategy,
  isUsable: (sample: Sample) => boolean,
): { selection: Selection; manifests: (readonly [string, Sample[]])[] } {
  const selection = strategy.balance(all.labelled.filter(isUsable));
  const sides = PARTS.map((name) => [name, selection.chosen.filter(({ part }) => part === name)] as const);
  return { selection, manifests: [...sides, ...strategy.stages(all.pretraining.filter(isUsable), selection.chosen)] };
}

/** A shard's part of what would be chosen if no clip were blank or damaged. */
export function clipsOfShard(all: Candidates, strategy: ClipStrategy, shard: Shard): PlannedClip[] {
  const { manifests } = choose(all, strategy, () => true);
  const clips = distinct(manifests.flatMap(([, samples]) => samples.map(({ clip }) => clip)));
  return shareOf([...groupBy(clips, ({ segment }) => segment.source).values()].flat(), shard);
}

/**
 * Chooses each manifest's samples, and cuts those alone. Cutting may find a clip blank or damaged, so the choice is
 * made again without it, until it holds.
 */
export async function chooseAndCut(
  all: Candidates,
  cutter: Cutter,
  { strategy, drops }: BuildContext,
): Promise<Map<string, Sample[]>> {
  const isUsable = ({ clip }: Sample): boolean => typeof cutter.outcomes.get(clip) !== "string";
  for (;;) {
    const { selection, manifests } = choose(all, strategy, isUsable);
    const clips = manifests.flatMap(([, samples]) => samples.map(({ clip }) => clip));
    if ((await cutter.cut(clips)) || (await cutter.restore(clips))) continue;

    for (const { sample, reason } of selection.rejected) drops.add(sourceOf(sample).dataset, reason);
    for (const sample of [...all.labelled, ...all.pretraining]) {
      const outcome = cutter.outcomes.get(sample.clip);
      if (typeof outcome === "string") drops.add(sourceOf(sample).dataset, outcome);
    }
    for (const clip of new Set(clips))
      drops.add(clip.segment.source.dataset, "black or white, trimmed off", cutter.resultOf(clip).trimmed);
    return new Map(manifests.filter(([, samples]) => samples.length > 0));
  }
}
