// What can be said of an operation's state, to filter and sort by.
import type { Operation } from "../../src/overview/schemas.js";

type Test = (operation: Operation) => boolean;

/** Lengths that are added up apart may differ by this much. */
const SLACK_SECONDS = 1;

const isReadable: Test = ({ problem }) => problem === undefined;

/** By their names in the address. */
export const FILTERS = {
  all: ["All", () => true],
  unchecked: ["Not checked for privacy", (own) => isReadable(own) && own.privacy.state !== "checked"],
  checked: ["Checked for privacy", ({ privacy }) => privacy.state === "checked"],
  unindexed: ["Not indexed", (own) => isReadable(own) && own.indexed !== null && own.indexed < 1],
  indexed: ["Indexed", ({ indexed }) => indexed === 1],
  unlabelled: ["Not labelled", (own) => isReadable(own) && own.ribbon !== null && own.labelled === 0],
  labelled: ["Labelled", ({ labelled }) => labelled > 0],
  predicted: ["Predicted, not yet confirmed", ({ predicted }) => predicted > 0],
  disputed: ["Disputed", ({ ribbon }) => ribbon !== null && ribbon.disputes.length > 0],
  unreadable: ["Cannot be opened", (own) => !isReadable(own)],
} satisfies Record<string, [title: string, test: Test]>;
export type Filter = keyof typeof FILTERS;

export const having = (filter: Filter, operations: readonly Operation[]): Operation[] =>
  operations.filter(FILTERS[filter][1]);

/** Of the time that is not excluded. Undefined until the recording's length is known. */
export function shareOf(seconds: number, { duration, ribbon }: Operation): number | undefined {
  if (duration === null || !ribbon) return undefined;
  const shown = ribbon.excluded.reduce((left, { from, to }) => left - (to - from), duration);
  return seconds > 0 && seconds >= shown - SLACK_SECONDS ? 1 : seconds / Math.max(shown, SLACK_SECONDS);
}
