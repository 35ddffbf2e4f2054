import { basename } from "node:path";
import { increment, some } from "@surgkit/base/internal";
import { describeSource, dropBlankIds, openSource } from "../building/source.js";
import { recordsBySource } from "../records/footage.js";
import type { Codebook, Finding } from "../records/codebook.js";
import type { DataRecord, Dataset } from "../records/record.js";
import type { Settings } from "./options.js";
import { slugOf } from "./phrases.js";
import { sourcesOf, type Segment } from "./segment.js";
import { CLASS_TASKS, findingsFor } from "./set-codebook.js";
import { SourceLabels } from "./source.js";
import { actionSegments } from "./templates/actions.js";
import { assessmentSegments } from "./templates/assessments.js";
import { phaseSegments } from "./templates/phases.js";
import { windowSegments } from "./templates/windows.js";

export interface Segmentation {
  segments: Segment[];
  /** Those that the segments' labels name. */
  findings: Finding[];
  warnings: string[];
}

/** The user's codebook overrides the dataset's own. */
function findingsOf(dataset: Dataset, codebook?: Codebook): Finding[] {
  const all = [...(dataset.codebook?.findings ?? []), ...(codebook?.findings ?? [])];
  return [...new Map(all.map((finding) => [finding.name, finding])).values()].filter(({ name }) => name !== "phase");
}

const usableTasks = (findings: readonly Finding[]): string[] => [
  ...CLASS_TASKS.keys(),
  "triplet",
  "cvs",
  ...findings.map(({ name }) => name),
];

function newName({ dataset, operation }: DataRecord, taken: Map<string, number>): string {
  const own = operation.startsWith(`${dataset}/`) ? operation : `${dataset}/${operation}`;
  const name = slugOf(own).slice(0, 100);
  const count = increment(taken, name);
  return count === 1 ? name : `${name}_${count}`;
}

function segmentsOf(sourceLabels: SourceLabels, findings: readonly Finding[], settings: Settings): Segment[] {
  return [
    ...actionSegments(sourceLabels),
    ...windowSegments(sourceLabels, settings),
    ...phaseSegments(sourceLabels),
    ...assessmentSegments(sourceLabels, findings),
  ]
    .filter(({ span }) => !span || sourceLabels.shows(span))
    .map((segment) => ({ ...segment, source: sourceLabels.source, frames: sourceLabels.count(segment.span) }));
}

async function segmentDataset(dataset: Dataset, names: Map<string, number>, settings: Settings): Promise<Segmentation> {
  const { signal, onProgress, codebook, pseudonymizer } = settings;
  const segments: Segment[][] = [];
  const affected: string[] = [];
  let lost = 0;
  for await (const records of recordsBySource(dataset, { signal })) {
    const findings = findingsOf(dataset, codebook);
    const tasks = usableTasks(findings);
    if (!records.some(({ labels, caption }) => caption ?? tasks.some((task) => labels[task]))) continue;
    const { operation, footage } = records[0]!;
    const name = newName(records[0]!, names);
    const unique = JSON.stringify([operation, name]);
    const alias = pseudonymizer.hidesFiles ? pseudonymizer.name("recording", basename(footage.path), unique) : name;
    const opened = await openSource(footage, signal);
    const recording = typeof opened === "string" ? undefined : opened;
    const source = { ...describeSource(records[0]!, recording?.sourceIds ?? []), dataset, name, alias, unlabelled: [] };
    const sourceLabels = new SourceLabels(source, records, recording?.sample(recording.frameCount) ?? []);
    lost += records.length - sourceLabels.records.length;
    if (sourceLabels.records.length < records.length) affected.push(operation);
    segments.push(segmentsOf(sourceLabels, findings, settings));
    onProgress?.({ stage: `Reading ${dataset.name}`, done: segments.length });
  }
  const findings = findingsOf(dataset, codebook);
  const unused = Object.keys(dataset.classes).filter((task) => !usableTasks(findings).includes(task));
  const warnings = [...dataset.warnings];
  if (lost > 0) warnings.push(`Left out ${lost} labels whose frames are missing or excluded, in ${some(affected)}.`);
  if (unused.length > 0) warnings.push(`Nothing is asked about ${some(unused)}. Define each in a codebook to use it.`);
  return { segments: segments.flat(), findings, warnings: warnings.map((text) => `${dataset.name}: ${text}`) };
}

/** Cuts the datasets into segments, each with the drafts that its labels support. */
export async function segmentDatasets(datasets: readonly Dataset[], settings: Settings): Promise<Segmentation> {
  const names = new Map<string, number>();
  const segmentations: Segmentation[] = [];
  for (const dataset of datasets) segmentations.push(await segmentDataset(dataset, names, settings));
  const segments = segmentations.flatMap((segmentation) => segmentation.segments);
  const used = new Set(segments.flatMap(({ drafts }) => drafts.flatMap(({ label }) => label?.finding ?? [])));
  const given = segmentations.flatMap(({ findings }) => findings);
  const copies = await dropBlankIds(sourcesOf(segments), settings.signal);
  return {
    segments,
    findings: findingsFor(used, datasets, given),
    warnings: [...segmentations.flatMap(({ warnings }) => warnings), ...copies],
  };
}
