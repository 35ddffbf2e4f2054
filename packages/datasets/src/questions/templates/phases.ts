import { capital, spokenTime, term, the } from "../phrases.js";
import type { Draft, TemplateSegment } from "../segment.js";
import type { Phase, SourceLabels } from "../source.js";
import { runsOf, spanOf, touches } from "../spans.js";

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
export function phaseSegments(sourceLabels: SourceLabels): TemplateSegment[] {
  const { phases } = sourceLabels;
  const segment = (shown: Phase[], drafts: Draft[]): TemplateSegment => ({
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
