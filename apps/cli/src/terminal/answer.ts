import { formatClock } from "@surgkit/base";
import type { Evidence, StudyAnswer } from "@surgkit/study";

const MOST_SPANS = 8;
const INDENT = "  ";

/** A line break in a guess or a class's name must not start what looks like a line of ours. */
const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

function describeSource({ source, model }: StudyAnswer): string {
  if (source === "model") return `the validated model ${model ?? ""}`;
  return { labels: "labels", timeline: "a predicted timeline", none: "none" }[source];
}

function describeEvidence(evidence: readonly Evidence[]): string {
  const isMixed = evidence.some(({ label }) => label !== evidence[0]!.label);
  const shown = evidence
    .slice(0, MOST_SPANS)
    .map(({ from, to, label = "" }) => `${isMixed ? label : ""} ${formatClock(from, 1)}-${formatClock(to, 1)}`.trim());
  const rest = evidence.length - shown.length;
  return shown.join(", ") + (rest > 0 ? `, and ${rest} more` : "");
}

/** The answer, and under it what it rests on. It ends with a line break, and leaves out the notices. */
export function describeAnswer(answer: StudyAnswer): string {
  const { source, evidence, reading, guess, stopReason } = answer;
  // A notice says what was wrong with an endpoint's reply.
  const isCutOff = stopReason === "maxTokens" || stopReason === "context";
  const isDeclined = source === "none";
  const rows = {
    Source: describeSource(answer),
    [isDeclined && answer.view ? "Looked at" : "Evidence"]: describeEvidence(evidence),
    "Read as": reading && `${reading.text}${reading.by === "endpoint" ? " (by the endpoint)" : ""}`,
    "Unverified guess": guess && `${guess}${isCutOff ? " [cut off]" : ""}`,
  };
  const details = Object.entries(rows).flatMap(([name, text]) => (text ? `${INDENT}${name}: ${oneLine(text)}\n` : []));
  return `${oneLine(answer.answer)}\n${details.join("")}`;
}
