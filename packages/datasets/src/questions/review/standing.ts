// Where each pair of a set stands: in its files, and by the reviews that have been saved, applied or not.
import type { TaskOptions } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import type { Finding } from "../../records/codebook.js";
import type { Question } from "../../records/question.js";
import { PARTS } from "../../records/record.js";
import { readApplied, readFindings, readQuestionSet } from "../folder.js";
import { inDispute, resolveReviews } from "./apply.js";
import { restoreAsBuilt } from "./as-built.js";
import { countingVerdicts, currentReviews, verdictKey } from "./outcome.js";
import { endorsedText, textOf, type Review } from "./review-file.js";

export type PairState = "open" | "verified" | "rejected" | "disputed";

export interface StoredPair {
  /** Before any review was applied. */
  built: Question;
  /** As the set's files have it now. */
  stored: Question;
  storedState: PairState;
  /** Its rows in `golden.jsonl`. */
  golden: Question[];
}

export interface StoredSet {
  /** In the order that they were built in, which applying reviews does not change. */
  pairs: StoredPair[];
  findings: Finding[];
}

export interface PairVerdict {
  review: Review;
  /** What a settlement lists in `settles`. */
  key: string;
  /** The text that it leaves the pair with, or rejects. */
  wording: { question: string; reference: string };
  /** A settlement has taken its place. */
  overruled: boolean;
}

export interface PairStanding extends StoredPair {
  /** What applying the reviews makes of it. */
  state: PairState;
  /** Whether the set's files already say all that its reviews do. */
  applied: boolean;
  /** The words that a dispute is about, and so the `pair` of a settlement. */
  original: Question;
  /** Those that have not lapsed. */
  reviews: Review[];
  verdicts: PairVerdict[];
}

const keptState = ({ verified }: Question): PairState => (verified ? "verified" : "open");

/** Every pair of a set, those that are rejected, disputed or withdrawn included. */
export async function readStoredSet(folder: string, task: TaskOptions = {}): Promise<StoredSet> {
  const kept = await readQuestionSet(folder, { check: false });
  const rejected = await readApplied(folder, "rejected");
  const disputed = await readApplied(folder, "disputed");
  const golden = groupBy(await readApplied(folder, "golden"), ({ id }) => id.split("/golden/")[0]!);
  const rows = new Map<string, Pick<StoredPair, "stored" | "storedState">>();
  // After a kill a pair may be in two files, and the later of these counts.
  for (const stored of rejected) rows.set(stored.id, { stored, storedState: "rejected" });
  for (const stored of disputed) rows.set(stored.id, { stored, storedState: "disputed" });
  for (const stored of kept) rows.set(stored.id, { stored, storedState: keptState(stored) });
  const { built } = await restoreAsBuilt(folder, { kept, leftOut: [...rejected, ...disputed] }, task);
  const pairs = built
    .sort((a, b) => PARTS.indexOf(a.part!) - PARTS.indexOf(b.part!))
    .map((own) => ({ built: own, ...rows.get(own.id)!, golden: golden.get(own.id) ?? [] }));
  return { pairs, findings: await readFindings(folder) };
}

function standingOf(pair: StoredPair, given: readonly Review[], findings: readonly Finding[]): PairStanding {
  const reviews = currentReviews(pair.built, given);
  const { kept, rejected, disputed, golden } = resolveReviews([pair.built], reviews, findings);
  const state = kept[0] ? keptState(kept[0]) : rejected[0] ? "rejected" : "disputed";
  const texts = (rows: readonly Question[]): string => rows.map(textOf).sort().join();
  const isWritten = texts([...kept, ...rejected, ...disputed, ...golden]) === texts([pair.stored, ...pair.golden]);
  const counting = countingVerdicts(reviews);
  return {
    ...pair,
    state,
    applied: state === pair.storedState && isWritten,
    original: inDispute(pair.built, reviews, findings),
    reviews,
    verdicts: reviews
      .filter(({ verdict }) => verdict)
      .map((review) => ({
        review,
        key: verdictKey(review),
        wording: endorsedText(review),
        overruled: !counting.includes(review),
      })),
  };
}

/** The studio asks at each key press, when one pair in thousands has changed. */
const lastKnown = new WeakMap<StoredPair, { reviews: string; standing: PairStanding }>();

/** What `applyReviews` would make of each pair, and why. Nothing is written. */
export function standingsOf({ pairs, findings }: StoredSet, reviews: readonly Review[]): PairStanding[] {
  const byId = groupBy(reviews, ({ pair }) => pair.id);
  return pairs.map((pair) => {
    const own = byId.get(pair.built.id) ?? [];
    const text = JSON.stringify(own);
    if (lastKnown.get(pair)?.reviews !== text)
      lastKnown.set(pair, { reviews: text, standing: standingOf(pair, own, findings) });
    return lastKnown.get(pair)!.standing;
  });
}
