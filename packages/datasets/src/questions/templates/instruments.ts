import { byCodeUnit, distinct } from "@surgkit/base/internal";
import { capital, is, list, the } from "../phrases.js";
import type { Draft } from "../segment.js";

/** Lists the instruments in one order, so that a set of them has one answer. */
export function instrumentList(present: Iterable<string>): Draft {
  const values = distinct(present).sort(byCodeUnit);
  const named = list(values.map(the));
  const verb = values.length > 1 ? "are" : is(values[0] ?? "");
  return {
    template: "instruments",
    task: "TP",
    questions: [
      "Which instruments appear in this video?",
      "List the instruments that can be seen in this video.",
      "What instruments does the surgeon use here?",
      "Name every instrument that comes into view.",
    ],
    answers:
      values.length === 0
        ? ["No instrument is in view."]
        : [`${capital(named)} ${verb} in view.`, `${capital(named)} can be seen.`],
    label: { finding: "instrument", values },
  };
}
