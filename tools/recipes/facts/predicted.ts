// Plain wordings, put to every predicted operation, so that the scores tell of the predictions and not of the parser.
import { at, count, duration, first, last, longest, order, phaseAfter, phaseAt, PHASES, present } from "./truth.js";
import type { Wording } from "./truth.js";

const MINUTES = [2, 5, 10, 15, 20, 30, 45];

export const ABOUT_PHASES: Wording[] = [
  ...PHASES.flatMap((phase): Wording[] => [
    [`Was there a ${phase} phase?`, present(phase)],
    [`When did ${phase} start?`, first(phase)],
    [`When did ${phase} end?`, last(phase)],
    [`How long did ${phase} take?`, duration(phase)],
    [`How many times did ${phase} occur?`, count(phase)],
    [`Which phase came after ${phase}?`, phaseAfter(phase)],
  ]),
  ...MINUTES.map((minutes): Wording => [`What phase is it at ${minutes}:00?`, phaseAt(at(minutes))]),
  ["Which phase took the longest?", longest(PHASES)],
  ["In what order did the phases occur?", order(PHASES)],
];
