import { SurgkitError, type Shard } from "@surgkit/base";
import { byCodeUnit, digestJson, invalidArgument } from "@surgkit/base/internal";
import { Namer } from "../records/pseudonyms.js";
import type { Dataset } from "../records/record.js";
import { auditManifests, shortcomings, type Audits } from "./checks.js";
import { Cutter } from "./cutter.js";
import { checkFolder, withFolder, type BuildFolder } from "./folder.js";
import { namesOf } from "./names.js";
import type { Context } from "./options.js";
import { rowsOf, summarise, writeOutput } from "./output.js";
import type { Recipe } from "./strategy.js";
import { findReels, type Reel } from "./sources.js";
import { labelledSamples, pretrainingSamples } from "./samples.js";
import { chooseAndCut, piecesOfShard } from "./selection.js";
import { chooseSides, type Sides } from "./sides.js";
import type { ClipBuildSummary } from "./summary.js";
import { openUnlabelled, withoutRepeats } from "./unlabelled.js";
import { removeWithdrawn } from "./withdrawn.js";

/** A finished build. */
export interface ClipBuild extends ClipBuildSummary {
  /** Absolute. */
  out: string;
  /** How many clips this run encoded. The rest were there from an earlier one. */
  written: number;
  /** Of each held-out side, against every clip that a model sees before it. A leak ends the build instead. */
  audits: Audits;
  /** What the user should be told. These may name files, so they are not kept in the folder. */
  warnings: string[];
}

function allowed(datasets: readonly Dataset[], { share, drops, warnings }: Context): Dataset[] {
  return datasets.filter(({ name, licence }) => {
    if (!share || licence.redistributable) return true;
    drops.add(name, "licence forbids sharing");
    warnings.add(`${name} was left out, since its terms (${licence.name}) do not say that clips may be passed on.`);
    return false;
  });
}

/** Changes with anything that would change a clip or its row. */
function digestOf(reels: readonly Reel[], { parts, heldOut }: Sides): string {
  return digestJson(
    reels.map(({ id, fingerprint, operation, patient, surgeon, runs }) => {
      const labels = runs.map(({ start, end, labels, labelRule }) => [start, end, labels, labelRule?.task]);
      return digestJson([id, fingerprint, patient, surgeon, parts.get(operation), heldOut.has(operation), labels]);
    }),
  );
}

function nothingBuilt({ drops }: Context): SurgkitError {
  const causes = drops
    .list()
    .map(({ dataset, reason, count, unit }) => `\n  ${dataset}: ${reason} (${unit}: ${count})`);
  const remedy = 'Check the sources with "surgkit data inspect", and the split if you gave one.';
  return new SurgkitError("BAD_DATA", `No clip could be cut. ${remedy}${causes.join("")}`);
}

export async function build(given: readonly Dataset[], recipe: Recipe, context: Context): Promise<ClipBuild> {
  const { out, seed, shortSide, share = false, keepBlank = false, unlabelled = [], drops, warnings } = context;
  if (given.length + unlabelled.length === 0) throw invalidArgument("Give at least one dataset to build from.");
  if (unlabelled.length > 0 && !recipe.pretraining) {
    throw invalidArgument(
      "Unlabelled recordings are for pretraining, which is turned off. Leave out one or the other.",
    );
  }
  const all = [...given, ...(await openUnlabelled(unlabelled))];
  await checkFolder(
    context,
    all.map(({ path }) => path),
  );
  const namer = await Namer.open(out, context);
  // First, since a build that fails, or has nothing left to cut, never comes to its sweep.
  if (context.rebuild) await removeWithdrawn(out, { key: namer.key.file, signal: context.signal });
  const datasets = allowed(all, context);
  const reels = withoutRepeats(await findReels(datasets, recipe, context), drops);
  const classes = recipe.classes(datasets);
  const sides = chooseSides(reels, recipe.ratios, { ...context, split: namer.understand(context.split) });
  if (recipe.kind === "clips" && !context.split && reels.some(({ part }) => part)) {
    warnings.add(
      'The sources\' own split was not used. To keep it, give --split the file from "data split --official".',
    );
  }
  const candidates = {
    labelled: labelledSamples(reels, classes, recipe, sides, context),
    pretraining: pretrainingSamples(reels, sides, context),
  };
  if (candidates.labelled.length + candidates.pretraining.length === 0) throw nothingBuilt(context);
  const names = new Map(reels.map((reel) => [reel, namesOf(reel, namer)]));
  await namer.key.save(context);
  for (const warning of namer.warnings(reels)) warnings.add(warning);
  const pseudonyms = namer.marker;
  const settings = { ...recipe.settings, seed, shortSide, share, keepBlank, ...(pseudonyms && { pseudonyms }) };
  const { kind } = recipe;

  let shared = 0;
  const cutShare = async (folder: BuildFolder, shard: Shard): Promise<void> => {
    const cutter = new Cutter(folder, names, context);
    await cutter.cut(piecesOfShard(candidates, recipe, shard));
    shared = cutter.written;
  };
  const whole = async (folder: BuildFolder): Promise<ClipBuild> => {
    const cutter = new Cutter(folder, names, context);
    const chosen = await chooseAndCut(candidates, recipe, cutter, drops);
    const manifests = new Map([...chosen].map(([name, samples]) => [name, rowsOf(samples, cutter, names, out)]));
    // Nothing may be left that lists a clip which is about to go, or a split that the audit is about to fail.
    await folder.removeManifests();
    await folder.sweep(new Set([...manifests.values()].flat().map(({ video }) => video)));
    if (manifests.size === 0) throw nothingBuilt(context);
    const audits = await auditManifests(manifests, namer.key.file, context);
    const summary = summarise(manifests, { kind, settings, classes, datasets }, context);
    await writeOutput(manifests, summary, recipe, out);
    const notes = [...[...warnings].sort(byCodeUnit), ...shortcomings(summary)];
    return { out, written: shared + cutter.written, ...summary, audits, warnings: notes };
  };
  return withFolder(
    context,
    { settings: { kind, ...settings }, inputs: digestOf(reels, sides), byId: true },
    { share: cutShare, whole },
  );
}
