import { SurgkitError, type Shard } from "@surgkit/base";
import { byCodeUnit, digestJson, invalidArgument, some } from "@surgkit/base/internal";
import { OWN_DATA } from "../hospital/archive.js";
import { Pseudonymizer } from "../records/pseudonyms.js";
import type { Dataset } from "../records/record.js";
import { auditManifests, summaryWarnings, type Audits } from "./checks.js";
import { Cutter } from "./cutter.js";
import { checkFolder, withFolder, type BuildFolder } from "./folder.js";
import { namesOf } from "./names.js";
import { licenceIn, type BuildContext } from "./options.js";
import { rowsOf, summarise, writeOutput } from "./output.js";
import type { ClipSource } from "./plan.js";
import { labelledSamples, pretrainingSamples } from "./samples.js";
import { chooseAndCut, clipsOfShard } from "./selection.js";
import { chooseSides, type Sides } from "./sides.js";
import { findSources } from "./sources.js";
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

function shareable(datasets: readonly Dataset[], context: BuildContext): Dataset[] {
  const { share, shareOwn, drops, warnings } = context;
  return datasets.filter(({ name, licence }) => {
    if (!(share || shareOwn) || licenceIn(context, licence).redistributable) return true;
    if (licence === OWN_DATA) {
      drops.add(name, "your own recordings, which only --share-own passes on");
      warnings.add(`${name} was left out, since it is your own. If its clips may be passed on, add --share-own.`);
      return false;
    }
    drops.add(name, "licence forbids sharing");
    warnings.add(`${name} was left out, since its terms (${licence.name}) do not say that clips may be passed on.`);
    return false;
  });
}

/** Changes with anything that would change a clip or its row. */
function digestOf(sources: readonly ClipSource[], { parts, heldOut }: Sides): string {
  return digestJson(
    sources.map(({ id, fingerprint, operation, patient, surgeon, segments }) => {
      const labels = segments.map(({ start, end, labels, labelRule }) => [start, end, labels, labelRule?.task]);
      return digestJson([id, fingerprint, patient, surgeon, parts.get(operation), heldOut.has(operation), labels]);
    }),
  );
}

function nothingBuilt({ drops, missing }: BuildContext): SurgkitError {
  const causes = drops
    .list()
    .map(({ dataset, reason, count, unit }) => `\n  ${dataset}: ${reason} (${unit}: ${count})`);
  if (missing.length > 0) causes.push(`\n  Not found: ${some(missing.toSorted(byCodeUnit), 3)}`);
  const remedy = 'Check the sources with "surgkit data inspect", and the split if you gave one.';
  return new SurgkitError("BAD_DATA", `No clip could be cut. ${remedy}${causes.join("")}`);
}

export async function build(labelled: readonly Dataset[], context: BuildContext): Promise<ClipBuild> {
  const { strategy, out, seed, shortSide, keepBlank = false, unlabelled = [], drops, warnings } = context;
  const share = Boolean(context.share || context.shareOwn);
  if (labelled.length + unlabelled.length === 0) throw invalidArgument("Give at least one dataset to build from.");
  if (unlabelled.length > 0 && !strategy.pretraining) {
    throw invalidArgument(
      "Unlabelled recordings are for pretraining, which is turned off. Leave out one or the other.",
    );
  }
  const all = [...labelled, ...(await openUnlabelled(unlabelled))];
  await checkFolder(context, all);
  const pseudonymizer = await Pseudonymizer.open(out, context);
  // First, since a build that fails, or has nothing left to cut, never comes to its sweep.
  if (context.rebuild) await removeWithdrawn(out, { key: pseudonymizer.key.file, signal: context.signal });
  const datasets = shareable(all, context);
  const sources = withoutRepeats(await findSources(datasets, context), drops);
  const classes = strategy.classes(datasets);
  const sides = chooseSides(sources, { ...context, split: pseudonymizer.matchPseudonyms(context.split) });
  if (strategy.kind === "clips" && !context.split && sources.some(({ part }) => part)) {
    warnings.add(
      'The sources\' own split was not used. To keep it, give --split the file from "data split --official".',
    );
  }
  const candidates = {
    labelled: labelledSamples(sources, classes, sides, context),
    pretraining: pretrainingSamples(sources, sides, context),
  };
  if (candidates.labelled.length + candidates.pretraining.length === 0) throw nothingBuilt(context);
  const names = new Map(sources.map((source) => [source, namesOf(source, pseudonymizer)]));
  await pseudonymizer.key.save(context);
  for (const warning of pseudonymizer.warnings(sources)) warnings.add(warning);
  const pseudonyms = pseudonymizer.marker;
  const settings = { ...strategy.settings, seed, shortSide, share, keepBlank, ...(pseudonyms && { pseudonyms }) };

  let writtenAsShard = 0;
  const cutShare = async (folder: BuildFolder, shard: Shard): Promise<void> => {
    const cutter = new Cutter(folder, names, context);
    await cutter.cut(clipsOfShard(candidates, strategy, shard));
    writtenAsShard = cutter.written;
  };
  const whole = async (folder: BuildFolder): Promise<ClipBuild> => {
    const cutter = new Cutter(folder, names, context);
    const chosen = await chooseAndCut(candidates, cutter, context);
    const manifests = new Map([...chosen].map(([name, samples]) => [name, rowsOf(samples, cutter, out)]));
    // Nothing may be left that lists a clip which is about to go, or a split that the audit is about to fail.
    await folder.removeManifests();
    await folder.sweep(new Set([...manifests.values()].flat().map(({ video }) => video)));
    if (manifests.size === 0) throw nothingBuilt(context);
    const audits = await auditManifests(manifests, pseudonymizer.key.file, context);
    const summary = summarise(manifests, { settings, classes, datasets }, context);
    await writeOutput(manifests, summary, context);
    const notes = [...[...warnings].sort(byCodeUnit), ...summaryWarnings(summary)];
    return { out, written: writtenAsShard + cutter.written, ...summary, audits, warnings: notes };
  };
  return withFolder(
    context,
    { settings: { kind: strategy.kind, ...settings }, inputs: digestOf(sources, sides), byId: true },
    { share: cutShare, whole },
  );
}
