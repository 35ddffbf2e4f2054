import { distinct } from "@surgkit/base/internal";
import type { TrueSpan } from "@surgkit/timeline/format";
import { joined } from "@surgkit/timeline/format/internal";
import type { Contradiction } from "../spans/contradictions.js";
import { overlay } from "../spans/overlay.js";

/** One source's labels of one task in one operation. */
export interface SourceSpans {
  spans: readonly TrueSpan[];
  /** The classes that it could have given. It does not deny any other. */
  classes: ReadonlySet<string>;
}

/** What the sources say between them. Time in which one gives a class that another denies is left unlabelled. */
export function mergeSources(
  sources: readonly SourceSpans[],
  multiLabel: boolean,
): { spans: TrueSpan[]; contradictions: Contradiction[] } {
  // One source cannot contradict itself here, though two of its spellings may have become one class.
  if (
    sources.length === 1 &&
    sources[0]!.spans.every(({ labels }) => labels.every((own, i) => labels.indexOf(own) === i))
  )
    return { spans: joined(sources[0]!.spans), contradictions: [] };
  const [spans, contradictions]: [TrueSpan[], Contradiction[]] = [[], []];
  const layers = sources.flatMap(({ spans, classes }) => spans.map((own) => ({ ...own, classes })));
  for (const { span, holding } of overlay(layers)) {
    const labels = distinct(holding.flatMap((own) => own.labels));
    const isDenied = (label: string): boolean =>
      holding.some((own) => (!multiLabel || own.classes.has(label)) && !own.labels.includes(label));
    const disputed = labels.filter(isDenied);
    if (disputed.length > 0) contradictions.push({ span, labels: disputed });
    else spans.push({ span, labels });
  }
  return { spans: joined(spans), contradictions };
}
