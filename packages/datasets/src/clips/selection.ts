import type { Cutter } from "./cutter.js";
import type { Drops } from "./drops.js";
import { PARTS } from "./output.js";
import type { Choice, Recipe, Sample } from "./recipe.js";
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
    const choice = recipe.balance(all.labelled.filter(isUsable));
    const sides = PARTS.map((name) => [name, choice.chosen.filter(({ part }) => part === name)] as const);
    const manifests = [...sides, ...recipe.stages(all.pretraining.filter(isUsable), choice.chosen)];
    const kept = manifests.flatMap(([, samples]) => samples);
    const pieces = kept.map(({ piece }) => piece);
    if ((await cutter.cut(pieces)) || (await cutter.restore(pieces))) continue;
    countLosses(all, choice, kept, cutter, drops);
    return new Map(manifests.filter(([, samples]) => samples.length > 0));
  }
}
