import { extname } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { formatTimestamp, invalidArgument, writeAtomically } from "@surgkit/base/internal";
import { formatCsv } from "@surgkit/report/internal";
import { whyWithdrawn } from "@surgkit/video";
import { writeTimelineReport } from "./report.js";
import { predictedIn, type Timeline } from "./timeline.js";

function toCsv(timeline: Timeline): string {
  const { steps, classes, operation, task, smoothing } = timeline;
  const labelled = steps.some(({ labels }) => labels);
  const truth = (labels: string[] | undefined): string[] => (labelled ? [labels ? labels.join("|") : ""] : []);
  const header = ["operation", "task", "from", "to", "predicted", "confidence", "lookedAhead"];
  if (labelled) header.push("truth");
  const rows = steps.map((step) => {
    const { span, scores, labels } = step;
    const predicted = predictedIn(step, timeline);
    const confidence = predicted.length > 0 ? Math.min(...predicted.map((name) => scores[name]!)) : "";
    const own = [span.from, span.to, predicted.join("|"), confidence, String(smoothing.lookedAhead), ...truth(labels)];
    return [operation, task, ...own, ...classes.map((name) => scores[name])];
  });
  return formatCsv([[...header, ...classes.map((name) => `score:${name}`)], ...rows]);
}

function toVtt({ segments, smoothing }: Timeline): string {
  const text = (label: string): string =>
    label.replace(/\s+/g, " ").replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const cues = segments.map(
    ({ span, label, confidence }) =>
      `${formatTimestamp(span.from)} --> ${formatTimestamp(span.to)}\n${text(label)} (${Math.round(100 * confidence)}%)`,
  );
  const ahead = smoothing.lookedAhead ? " Smoothing looked ahead." : "";
  return `${["WEBVTT", `NOTE Predicted by research software, not a medical device.${ahead}`, ...cues].join("\n\n")}\n`;
}

/** Writes the format that the name ends in: `.json`, which `eval` reads, `.csv`, `.vtt`, or `.html` for a report. */
export async function writeTimeline(path: string, timeline: Timeline): Promise<void> {
  const withdrawal = timeline.footage && (await whyWithdrawn(timeline.footage));
  if (withdrawal) {
    const problem = `Part of ${timeline.recording} has been ${withdrawal} since this timeline was made, so ${path} is not written`;
    throw new SurgkitError("EXCLUDED_FOOTAGE", `${problem}. Classify the recording again.`);
  }
  const extension = extname(path).toLowerCase();
  if (extension === ".html") return writeTimelineReport(path, timeline);
  if (extension === ".json") return writeAtomically(path, `${JSON.stringify(timeline)}\n`);
  if (extension === ".csv") return writeAtomically(path, toCsv(timeline));
  if (extension === ".vtt") return writeAtomically(path, toVtt(timeline));
  throw invalidArgument(`A timeline's file must end in .json, .csv, .vtt or .html, not ${path}.`);
}
