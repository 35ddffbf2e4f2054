import type { Span } from "@surgkit/video";
import { capital, plainName, spokenTime, term, the } from "../phrases.js";
import type { Draft, Segment } from "../segment.js";
import type { SourceLabels } from "../source.js";
import { runsOf, spanOf, touches } from "../spans.js";

export interface Phase extends Span {
  name: string;
  /** No part of it is unlabelled. */
  isWhole: boolean;
}

/** From labelled frames or from spans. */
export function phasesOf(sourceLabels: SourceLabels): Phase[] {
  const listed = sourceLabels.records.flatMap(({ span, labels }) =>
    span && labels.phase ? { ...span, values: labels.phase.map(plainName) } : [],
  );
  const spans = [...sourceLabels.frames("phase"), ...listed]
    .filter(({ values }) => values.length === 1)
    .sort((a, b) => a.from - b.from || b.to - a.to);
  // A row on an event may name the phase that it lies in.
  let end = 0;
  const outer = spans.filter(({ to }) => to > end && (end = to));
  return runsOf(outer, (a, b) => a.values[0] === b.values[0] && sourceLabels.adjoins(a, b)).map((run) => ({
    ...spanOf(run),
    name: run[0]!.values[0]!,
    isWhole: runsOf(run, touches).length === 1,
  }));
}

function whichPhase({ name }: Phase): Draft {
  return {
    template: "phase",
    task: "phase",
    questions: [
      "Which phase of the operation is this?",
      "What stage has the operation reached?",
      "Name the surgical phase that this video shows.",
    ],
    answers: [`This is ${the(name)} phase.`, `The operation is in ${the(name)} phase.`],
    label: { finding: "phase", values: [name] },
  };
}

function phaseOrder(phases: readonly Phase[]): Draft {
  return {
    template: "phase-order",
    task: "order",
    questions: ["Which phases does this video pass through, in order?", "List the phases shown, from first to last."],
    answers: [`${capital(phases.map(({ name }) => term(name)).join(", then "))}.`],
  };
}

function phaseLength({ name, from, to }: Phase): Draft {
  return {
    template: "phase-length",
    about: name,
    task: "duration",
    questions: [`How long does ${the(name)} phase last?`, `How much time is spent on ${the(name)} phase?`],
    answers: [`${capital(the(name))} phase lasts about ${spokenTime(to - from)}.`],
    support: { subject: name, spans: [{ from, to }] },
  };
}

/** Each phase alone, and with its neighbours, since a video of one phase would give away that phase's length. */
export function phaseSegments(sourceLabels: SourceLabels, phases: readonly Phase[]): Segment[] {
  const segment = (shown: readonly Phase[], drafts: Draft[]): Segment => ({
    source: sourceLabels.source,
    kind: "phase",
    span: spanOf(shown),
    drafts,
  });
  const sequences = runsOf(phases, (a, b) => sourceLabels.adjoins(a, b)).flatMap((run) =>
    run.length === 2 ? [run] : run.slice(2).map((_, i) => run.slice(i, i + 3)),
  );
  return [
    ...phases.map((phase) => segment([phase], [whichPhase(phase)])),
    ...sequences.map((shown) => {
      const middle = shown[1]!;
      const isBounded = shown.length === 3 && middle.isWhole && runsOf(shown, touches).length === 1;
      return segment(shown, [phaseOrder(shown), ...(isBounded ? [phaseLength(middle)] : [])]);
    }),
  ];
}
