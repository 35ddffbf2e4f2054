import { randomUniform } from "@surgkit/base/internal";
import { HOSPITAL_LOADERS } from "../hospital/archive.js";
import type { Finding } from "../records/codebook.js";
import type { Question } from "../records/question.js";
import type { Settings } from "./options.js";
import { givesAway, resolveLabel } from "./pair-checks.js";
import type { Guidance } from "./review/guidance.js";
import type { Draft, Segment } from "./segment.js";
import { spanKey } from "./spans.js";
import { restsOnWholeSpan, TASKS, type Task } from "./tasks.js";

/** A pair before it has a side, a video, and the names that the set gives its source. */
export type WordedPair = Omit<Question, "video"> & { task: Task; provenance: NonNullable<Question["provenance"]> };

/** A build's settings, with the set's codebook and what its reviews have taught. */
export type WordingSettings = Settings & { findings: readonly Finding[]; guidance: Guidance };

/** What every pair on a segment records. The id stays the same from build to build, so that reviews still apply. */
export function pairMetadata(
  segment: Segment,
  { template, about, task }: Pick<Draft, "template" | "about" | "task">,
): Omit<WordedPair, "question" | "reference"> {
  const { source, kind, span, frames } = segment;
  const { dataset, operation } = source;
  // These loaders are named after a layout, and their operations after the site.
  const subset = HOSPITAL_LOADERS.includes(dataset.name) ? operation.split("/")[0] : dataset.name;
  const provenance = {
    writer: "template" as const,
    dataset: dataset.name,
    licence: dataset.licence.name,
    segment: kind,
    template,
  };
  return {
    id: [source.name, `${kind}-${spanKey(span)}`, template, ...(about ? [about] : [])].join("/"),
    ...{ span, task, level: TASKS[task].level, subset },
    provenance: restsOnWholeSpan({ task, provenance }) ? { ...provenance, frames } : provenance,
  };
}

/** One pair, or with `every` one for each wording. None where every wording would give the answer away. */
export function wordDraft(segment: Segment, draft: Draft, settings: WordingSettings, every: boolean): WordedPair[] {
  const { seed, findings, guidance } = settings;
  const { template, questions, answers, label, support } = draft;
  const metadata = pairMetadata(segment, draft);
  const draws = randomUniform({ seed, purpose: draft.match ?? metadata.id }, 2);
  const reference = answers[Math.floor(draws[0]! * answers.length)]!;
  const resolved = resolveLabel(label, findings);
  const fair = questions
    .map((question, i) => ({ question, wording: `${template}/${i + 1}`, number: i + 1 }))
    .filter(({ question }) => !givesAway({ question, reference }, resolved));
  const current = fair.filter(({ wording }) => !guidance.retired.includes(wording));
  const choices = current.length > 0 ? current : fair;
  const chosen = choices[Math.floor(draws[1]! * choices.length)];
  if (!chosen) return [];
  return (every ? choices : [chosen]).map(({ question, wording, number }) => {
    const id = wording === chosen.wording ? metadata.id : `${metadata.id}/wording-${number}`;
    return { ...metadata, id, question, reference, label, support, provenance: { ...metadata.provenance, wording } };
  });
}
