import type { Shard } from "@surgkit/base";
import { groupBy, shareOf } from "@surgkit/base/internal";
import type { Cutter } from "./cutter.js";
import type { Drops } from "./drop-counter.js";
import { PARTS } from "./output.js";
import type { Piece } from "./plan.js";
import type { Choice, Recipe, Sample } from "./strategy.js";
import { reelOf } from "./samples.js";

/** Every clip that could be cut, in the order in which they should be taken. */
export interface Candidates {
  labelled: Sample[];
  pretraining: Sample[];
}

function countLosses(all: Candidates, choice: Choice, kept: readonly Sample[], cutter: Cutter, drops: Drops): void {
  for (const { sample, reason } of choice.rejected) drops.add(reelOf(sample).dataset, reason);
  for (const sample of [...all.labelled, ...all.pretraining]) {
    const outcome = cutter.outcomes.get(sample.piece);
    if (typeof outcome === "string") drops.add(reelOf(sample).dataset, outcome);
  }
  for (const piece of new Set(kept.map((sample) => sample.piece))) {
    drops.add(piece.run.reel.dataset, "black or white, trimmed off", cutter.clipOf(piece).trimmed);
  }
}

function choose(
  all: Candidates,
  recipe: Recipe,
  isUsable: (sample: Sample) => boolean,
): { choice: Choice; manifests: (readonly [string, Sample[]])[] } {
  const choice = recipe.balance(all.labelled.filter(isUsable));
  const sides = PARTS.map((name) => [name, choice.chosen.filter(({ part }) => part === name)] as const);
  return { choice, manifests: [...sides, ...recipe.stages(all.pretraining.filter(isUsable), choice.chosen)] };
}

/** A shard's part of what would be chosen if no clip were blank or damaged. */
export function piecesOfShard(all: Candidates, recipe: Recipe, shard: Shard): Piece[] {
  const pieces = new Set(
    choose(all, recipe, () => true).manifests.flatMap(([, samples]) => samples.map(({ piece }) => piece)),
  );
  return shareOf([...groupBy([...pieces], ({ run }) => run.reel).values()].flat(), shard);
}

/**
 * Chooses each manifest's samples, and cuts those alone. Cutting may find a clip blank or damaged, so the choice is
 * made again without it, until it holds.
 */
export async function chooseAndCut(
  all: Candidates,
  recipe: Recipe,
  cutter: Cutter,
  drops: Drops,
): Promise<Map<string, Sample[]>> {
  const isUsable = ({ piece }: Sample): boolean => typeof cutter.outcomes.get(piece) !== "string";
  for (;;) {
    const { choice, manifests } = choose(all, recipe, isUsable);
    const kept = manifests.flatMap(([, samples]) => samples);
    const pieces = kept.map(({ piece }) => piece);
    if ((await cutter.cut(pieces)) || (await cutter.restore(pieces))) continue;
    countLosses(all, choice, kept, cutter, drops);
    return new Map(manifests.filter(([, samples]) => samples.length > 0));
  }
}
