import { join } from "node:path";
import { byCodeUnit, countEach, groupBy, storedPath, writeAtomically } from "@surgkit/base/internal";
import { PARTS, type Dataset, type Part } from "../records/record.js";
import { writeSplit } from "../splits/split-file.js";
import type { Cutter } from "./cutter.js";
import { CLIPS } from "./folder.js";
import { writeManifest, type Clip } from "./manifest.js";
import { licenceIn, type BuildContext } from "./options.js";
import type { ClipClass, Sample } from "./plan.js";
import { writeSummary, type ClipBuildSummary } from "./summary.js";

/** The rows of each manifest that has any, by its name. */
export type Manifests = ReadonlyMap<string, readonly Clip[]>;

export function rowsOf(samples: readonly Sample[], cutter: Cutter, out: string): Clip[] {
  const rows = samples.map(({ clip, part, classes, repeat }): Clip => {
    const { source, labelRule } = clip.segment;
    const { file, metadata } = cutter.resultOf(clip);
    const [task, classIds] = [labelRule?.task, classes.map(({ id }) => id)];
    const id = [file.slice(CLIPS.length + 1, -".mp4".length), task ?? [], classIds].flat().join(":");
    return {
      id: repeat ? `${id}#${repeat}` : id,
      video: join(out, file),
      ...cutter.names.get(source)!.row,
      sourceIds: source.sourceIds,
      dataset: source.dataset,
      licence: source.licence,
      part,
      task,
      labels: classes.map(({ label }) => label),
      classIds,
      subset: classes[0]?.code,
      repeat,
      ...metadata,
    };
  });
  return rows.sort((a, b) => byCodeUnit(a.id, b.id));
}

const valuesOf = (rows: readonly Clip[], key: "video" | "operation" | "dataset"): Set<string> =>
  new Set(rows.map((row) => row[key]));

export function summarise(
  manifests: Manifests,
  about: Pick<ClipBuildSummary, "settings"> & { classes: readonly ClipClass[]; datasets: readonly Dataset[] },
  context: BuildContext,
): ClipBuildSummary {
  const { strategy, drops } = context;
  const counts = PARTS.map((part) => countEach(manifests.get(part)?.flatMap(({ classIds }) => classIds) ?? []));
  const rowsFor = (id: number): Record<Part, number> => {
    const [train = 0, val = 0, test = 0] = counts.map((side) => side.get(id));
    return { train, val, test };
  };
  const used = valuesOf([...manifests.values()].flat(), "dataset");
  const sources = about.datasets.flatMap(({ name, licence }) =>
    used.has(name) ? { dataset: name, licence: licenceIn(context, licence) } : [],
  );
  return {
    kind: strategy.kind,
    settings: about.settings,
    manifests: Object.fromEntries(
      [...manifests].map(([name, rows]) => [
        name,
        { rows: rows.length, clips: valuesOf(rows, "video").size, operations: valuesOf(rows, "operation").size },
      ]),
    ),
    classes: about.classes.map((entry) => ({ ...entry, rows: rowsFor(entry.id) })),
    sources: [...groupBy(sources, (source) => JSON.stringify(source))]
      .sort(([a], [b]) => byCodeUnit(a, b))
      .map(([, [source]]) => source!),
    dropped: drops.list(),
  };
}

function licencesText({ sources }: ClipBuildSummary): string {
  const entries = sources.map(({ dataset, licence: { name, terms, credit, redistributable } }) =>
    [`${dataset}: ${name}`, terms, `Credit: ${credit}`, ...(redistributable ? [] : ["Do not pass its clips on."])].join(
      "\n  ",
    ),
  );
  return `These clips were cut, scaled and re-encoded from the sources below.\n\n${entries.join("\n\n")}\n`;
}

/** The summary comes last, so a folder that has one is whole. */
export async function writeOutput(
  manifests: Manifests,
  summary: ClipBuildSummary,
  { strategy, out }: BuildContext,
): Promise<void> {
  for (const [name, rows] of manifests) await writeManifest(join(out, `${name}.jsonl`), rows);
  const sides = PARTS.flatMap((part) => (manifests.has(part) ? [[part, manifests.get(part)!] as const] : []));
  // VideoMAE's and SurgBench's own scripts read these: a path, a space and one number.
  for (const [part, rows] of strategy.multiLabel ? [] : sides) {
    const file = join(out, `${part}.csv`);
    const lines = rows.map(
      ({ video, classIds }) => `${storedPath(file, video)} ${summary.classes[classIds[0]!]!.listId}\n`,
    );
    await writeAtomically(file, lines.join(""));
  }
  const operations = sides.map(([part, rows]) => [part, [...valuesOf(rows, "operation")].sort(byCodeUnit)] as const);
  if (sides.length > 0) await writeSplit(join(out, "split.json"), Object.fromEntries(operations));
  await writeAtomically(join(out, "LICENCES.txt"), licencesText(summary));
  await writeSummary(out, summary);
}
