import type { TaskOptions } from "@surgkit/base";
import { formatOrigin, some } from "@surgkit/base/internal";
import { Tally } from "../loaders/tally.js";
import { isSameFootage } from "../records/footage.js";
import type { Box, DataRecord, Dataset } from "../records/record.js";
import { quoted } from "../tables/cells.js";
import { DatasetCounts } from "./counts.js";
import { CoverageCheck } from "./coverage.js";
import { ExamplePicker } from "./examples.js";
import type { Inspection } from "./inspection.js";

export interface InspectOptions extends TaskOptions {
  /** False counts the labels alone, and opens no recording. */
  pixels?: boolean;
}

/** As a fraction of the frame. Boxes that were drawn by hand overshoot a little. */
const BOX_MARGIN = 0.05;

const isOutsideFrame = ({ x, y, width, height }: Box): boolean =>
  Math.min(width, height) <= 0 || Math.min(x, y) < -BOX_MARGIN || Math.max(x + width, y + height) > 1 + BOX_MARGIN;

function absentClasses(labels: Inspection["labels"]): string[] {
  return Object.entries(labels).flatMap(([task, counts]) => {
    const names = Object.keys(counts);
    const absent = names.filter((name) => counts[name] === 0).map(quoted);
    return absent.length > 0
      ? `Classes of ${task} that never occur: ${absent.length} of ${names.length} (${some(absent, 3)}).`
      : [];
  });
}

/**
 * Reads a dataset once, counts its labels, and checks them against its pixels. It holds one recording's labels at a
 * time. A label at a steady step of up to a second covers that step. It warns of missing, unreadable and unlabelled
 * frames, spans that end over a second after their video, a frame rate that is over 1% from the labels', boxes that are
 * empty or leave the picture, classes that never occur, ids with several spellings, and operations on two sides of the
 * source's own split.
 */
export async function inspectDataset(dataset: Dataset, options: InspectOptions = {}): Promise<Inspection> {
  const { pixels = true, signal, onProgress } = options;
  const [counts, coverageCheck, examples] = [new DatasetCounts(), new CoverageCheck(), new ExamplePicker()];
  const strayBoxes = new Tally();
  let pending: DataRecord[] = [];
  let done = 0;
  const checkPending = async (): Promise<void> => {
    const { coverage, visible } = await coverageCheck.match(pending, signal);
    counts.addCoverage(pending[0]!.operation, coverage);
    examples.add(visible);
    onProgress?.({ stage: `Reading ${dataset.name}`, done: (done += pending.length) });
    pending = [];
  };
  for await (const record of dataset.records({ signal, onProgress, predicted: true })) {
    if (pending[0] && !isSameFootage(pending[0].footage, record.footage)) await checkPending();
    if (pixels) pending.push(record);
    counts.add(record);
    if (record.boxes?.some(isOutsideFrame))
      strayBoxes.add(`frame ${record.frame ?? 0} in ${formatOrigin(record.origin)}`);
  }
  if (pending.length > 0) await checkPending();

  const totals = counts.summarise(dataset);
  const { straddling, labels } = totals;
  const warnings = [
    straddling.length > 0 &&
      `The source's own split leaks: ${straddling.length} videos are in two parts or folds (${some(straddling, 7)}). Split by operation instead.`,
    ...coverageCheck.warnings,
    strayBoxes.count > 0 &&
      `Frames with a box that is empty or leaves the picture: ${strayBoxes.count}, such as ${strayBoxes.first}.`,
    ...dataset.warnings,
    ...absentClasses(labels),
  ].filter((text) => text !== false);
  const { name, path, licence } = dataset;
  return { dataset: name, path, licence, ...totals, warnings, examples: examples.choose(labels) };
}
