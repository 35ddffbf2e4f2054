// What the Markdown and the page share: headings, paragraphs and citations.
import { groupBy } from "@surgkit/base/internal";
import { unite } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import type { Evidence } from "../../ask/answer.js";
import { clock, spoken } from "../../ask/words.js";
import type { Summary, SummarySection, SummarySentence } from "../types.js";

const TITLES: Record<SummarySection, string> = {
  overview: "Overview",
  course: "Course of the operation",
  instruments: "Instruments",
  events: "Events and findings",
  unusual: "Beside the other operations",
  gaps: "What is not known",
};

/** A class with more spans than this gets one citation for them all. */
const MOST_LISTED = 4;

export interface Citation {
  text: string;
  spans: Span[];
}

export const headingOf = ({ operation }: Summary): { title: string; subtitle: string } => ({
  title: `Summary of ${operation}`,
  subtitle: "A draft, computed from labels and timelines. Check it against the recording before you rely on it.",
});

/** Its sentences under their headings, in order. */
export const sectionsOfSummary = ({ sentences }: Summary): { title: string; sentences: SummarySentence[] }[] =>
  [...groupBy(sentences, ({ section }) => section)].map(([section, own]) => ({
    title: TITLES[section],
    sentences: own,
  }));

export function citationsOf(evidence: readonly Evidence[]): Citation[] {
  const classes = groupBy(evidence, ({ label }) => label);
  return [...classes].flatMap(([label, own]) => {
    const [spans, name] = [unite(own), classes.size > 1 && label !== undefined ? `${spoken(label)} ` : ""];
    const range = (from: number, to: number): string => `${clock(from)}–${clock(to)}`;
    if (spans.length > (name ? 1 : MOST_LISTED))
      return { text: `${name}${spans.length} spans in ${range(spans[0]!.from, spans.at(-1)!.to)}`, spans };
    return spans.map((span) => ({ text: name + range(span.from, span.to), spans: [span] }));
  });
}

/** A sentence with its citations as plain times. */
export const citedText = ({ text, evidence }: SummarySentence): string =>
  `${text} (${citationsOf(evidence)
    .map((own) => own.text)
    .join("; ")})`;

/** For a terminal: each sentence on a line of its own, with its citations, under headings. It leaves out the notices. */
export const describeSummary = (summary: Summary): string =>
  sectionsOfSummary(summary)
    .map(({ title, sentences }) => `${title}\n${sentences.map((own) => `  ${citedText(own)}\n`).join("")}`)
    .join("\n");
