// The operation beside the others, in the cohort's own findings.
import { secondsIn } from "@surgkit/timeline/format/internal";
import { lengthInWords, spoken } from "../ask/words.js";
import type { Cohort, CohortOperation, Outlier } from "../cohort/types.js";
import { capitalised, counted, markOf, valueAt } from "../cohort/words.js";
import { FEWEST_FOR_OUTLIERS } from "../cohort/outliers.js";
import { doubtedIn, evidenceOf, occurring, sentence, type Testimony } from "./testimony.js";
import type { SummarySentence } from "./types.js";

/** A length is in doubt if the model is unsure of more than this share of it. Any doubt is enough for the other findings. */
const MOST_DOUBTED = 0.1;

const GROUNDS = /(?<= was (?:long|short|odd)): .*/s;

/** The cohort's sentences have the classes as the labels spell them. */
function respelled(text: string, classes: readonly string[]): string {
  const names = classes
    .toSorted((a, b) => b.length - a.length)
    .map((name) => name.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&"));
  return text.replace(new RegExp(`(?<=^| )(?:${names.join("|")})(?=[ ,]|$)`, "gu"), spoken);
}

function finding(
  { kind, label, reason, predicted }: Outlier,
  phases: readonly Testimony[],
  classes: readonly string[],
): SummarySentence[] {
  const watched = phases.flatMap((own) => own.watched);
  const claims = phases
    .flatMap((own) => [...own.claims, ...own.unreliable])
    .filter((own) => (label === null ? own.spans.length > 0 : own.label === label));
  const stated = label === null || kind === "missing" ? watched : evidenceOf(claims);
  // Time that the model doubts could belong to a phase that seems short, missing or out of its place.
  const doubted = kind === "long" || kind === "rare" ? claims.flatMap((own) => own.doubted) : phases.flatMap(doubtedIn);
  const isUnreliable = phases.some(({ unreliable }) => unreliable.some((own) => own.label === label));
  const allowed = kind === "long" || kind === "short" ? MOST_DOUBTED * secondsIn(stated) : 0;
  const isDoubted = label !== null && (isUnreliable || secondsIn(doubted) > allowed);
  const clause = respelled(reason.replace(/( \(predicted\))?\.$/, ""), classes).replace(/^(The|It) /, (word) =>
    word.toLowerCase(),
  );
  // What follows the finding itself would state the very figures that are in doubt.
  const doubt = `The model's prediction is too unsure to say whether ${clause.replace(GROUNDS, "")}`;
  const text = !predicted ? capitalised(clause) : isDoubted ? doubt : `By the model's prediction, ${clause}`;
  // A model is not even taken to deny a phase that it never gives.
  if (predicted && claims.length === 0) return [];
  return sentence("unusual", text, stated.length > 0 ? stated : doubted, predicted ? claims : []);
}

/** Undefined where too few operations have these phases for anything to be usual. */
export function beside(
  cohort: Cohort,
  own: CohortOperation,
  phases: readonly Testimony[],
): SummarySentence[] | undefined {
  const { task } = phases[0]!;
  const lengths = cohort.distributions.find((one) => one.task === task && one.label === null);
  if (!lengths || lengths.operations < FEWEST_FOR_OUTLIERS) return undefined;
  const [low, high] = lengths.percentiles.slice(1, 3).map(lengthInWords);
  const usual = `a median of ${lengthInWords(lengths.median)} over ${counted(lengths.operations)}${markOf(lengths)}, half of which took ${low!} to ${high!}`;
  const length = `Its ${phases.some(({ predicted }) => predicted) ? "predicted " : ""}length of ${lengthInWords(own.length ?? 0)}`;
  const watched = own.length === null ? [] : phases.flatMap((one) => one.watched);
  return [
    ...sentence("unusual", `${length} compares with ${usual}`, watched, phases.flatMap(occurring)),
    ...own.outliers.flatMap((outlier) => finding(outlier, phases, valueAt(cohort.classes, task)!)),
  ];
}
