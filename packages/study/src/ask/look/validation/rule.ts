// When a model's words count as an answer. It is arithmetic on graded rows, and reads no file.
import { byCodeUnit, distinct, groupBy, sum } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";

/** One answer about an operation that the model had not seen. */
export interface GradedRow {
  /** Rows of one kind are judged together. */
  kind: string;
  operation: string;
  video?: string;
  span?: Span;
  right: boolean;
  /** Whether the model was right when it was shown another operation instead. */
  rightWithOtherVideo: boolean;
  confidence?: number;
}

/** How a model did on one kind of question. */
export interface KindResult {
  kind: string;
  /** Only `validated` gives answers. `blind` did not beat the wrong video, and `inaccurate` did but is wrong too often. */
  outcome: "validated" | "few" | "blind" | "inaccurate";
  operations: number;
  questions: number;
  right: number;
  rightWithOtherVideo: number;
  /** One-sided, that the right video is no help. */
  p: number;
  /** What the test took as independent. With `spans` it holds for these operations, and says less of others. */
  testedBy: "operations" | "spans";
  /** The least confidence that is answered. Null where the rows have none, so that all are answered or none. */
  threshold: number | null;
  /** How many questions reached a threshold that was fitted without their own operation, and how many of those were right. */
  answered: number;
  answeredRight: number;
}

/** The share of its answers that must be right. */
export const LEAST_ACCURACY = 0.8;
export const FEWEST_QUESTIONS = 10;
const SIGNIFICANT = 0.05;
/** With fewer, no result could reach that level. */
const FEWEST_OPERATIONS = 5;
const MOST_FOLDS = 10;

const countRight = (rows: readonly GradedRow[]): number => rows.filter(({ right }) => right).length;
const gainOf = (rows: readonly GradedRow[]): number =>
  sum(rows.map(({ right, rightWithOtherVideo }) => Number(right) - Number(rightWithOtherVideo)));

/** The exact chance of a total as high as that of `gains`, if each were as likely to have had the other sign. */
function signFlipP(gains: readonly number[]): number {
  const sizes = gains.map(Math.abs).filter((size) => size > 0);
  // chances[n] is that of the positive ones adding up to n.
  const chances = new Float64Array(sum(sizes) + 1).fill(1, 0, 1);
  let reached = 0;
  for (const size of sizes) {
    reached += size;
    for (let n = reached; n >= 0; n--) chances[n] = (chances[n]! + (n >= size ? chances[n - size]! : 0)) / 2;
  }
  return Math.min(1, sum([...chances.subarray(sum(gains.filter((gain) => gain > 0)))]));
}

/** Questions about the same footage rise and fall together, so a span takes in those that start within it. */
function bySpan(rows: readonly GradedRow[]): GradedRow[][] {
  const groups: GradedRow[][] = [];
  for (const own of groupBy(rows, ({ operation, video }) => `${operation}\0${video ?? ""}`).values()) {
    let end = -Infinity;
    for (const row of own.toSorted((a, b) => (a.span?.from ?? 0) - (b.span?.from ?? 0))) {
      const { from, to } = row.span ?? { from: 0, to: Infinity };
      if (from >= end) {
        groups.push([]);
        end = to;
      }
      groups.at(-1)!.push(row);
    }
  }
  return groups;
}

/** Too few operations cannot be the units of a test. Then two must gain and none lose, and spans are the units. */
function testControl(operations: readonly GradedRow[][]): Pick<KindResult, "p" | "testedBy"> & { beats: boolean } {
  const gains = operations.map(gainOf).filter((gain) => gain !== 0);
  const testedBy = gains.length >= FEWEST_OPERATIONS ? "operations" : "spans";
  const p = signFlipP(testedBy === "operations" ? gains : bySpan(operations.flat()).map(gainOf));
  const agree = testedBy === "operations" || (gains.length >= 2 && gains.every((gain) => gain > 0));
  return { p, testedBy, beats: agree && p < SIGNIFICANT };
}

/**
 * Lowers the threshold only while the answers that this lets in are themselves right often enough. Going by the accuracy of
 * all above it would let sure answers pay for hopeless ones. It is undefined where no threshold will do.
 */
function fitThreshold(rows: readonly GradedRow[]): number | undefined {
  const levels = [...groupBy(rows, ({ confidence }) => confidence!)].sort(([a], [b]) => b - a);
  let [surplus, best, threshold] = [0, 0, undefined as number | undefined];
  for (const [confidence, own] of levels) {
    surplus += countRight(own) - LEAST_ACCURACY * own.length;
    // Another engine gives the same answer a confidence that differs in its last digits.
    if (surplus > best - 1e-9) [best, threshold] = [surplus, confidence * 0.999];
  }
  return threshold;
}

const reaches = (confidence: number | undefined, threshold: number | null | undefined): boolean =>
  threshold === null || (threshold !== undefined && confidence !== undefined && confidence >= threshold);

/** The rows that a threshold from other operations lets through, so that their accuracy is not flattered by the fit. */
function answeredOutOfFold(operations: readonly GradedRow[][]): GradedRow[] {
  const folds = [...groupBy(operations.keys(), (place) => place % MOST_FOLDS).values()];
  return folds.flatMap((places) => {
    const held = new Set(places);
    const threshold = fitThreshold(operations.filter((_, place) => !held.has(place)).flat());
    return places.flatMap((place) => operations[place]!).filter(({ confidence }) => reaches(confidence, threshold));
  });
}

function judgeKind(kind: string, rows: readonly GradedRow[]): KindResult {
  const byOperation = [...groupBy(rows, ({ operation }) => operation)].sort(([a], [b]) => byCodeUnit(a, b));
  const operations = byOperation.map(([, own]) => own);
  const { beats, ...test } = testControl(operations);
  const hasConfidence = rows.every(({ confidence }) => confidence !== undefined);
  const threshold = hasConfidence ? fitThreshold(rows) : null;
  const answered = hasConfidence ? answeredOutOfFold(operations) : rows;
  const sure = rows.filter(({ confidence }) => reaches(confidence, threshold));
  const isAccurate =
    sure.length >= FEWEST_QUESTIONS &&
    distinct(answered.map(({ operation }) => operation)).length >= 2 &&
    countRight(answered) >= LEAST_ACCURACY * answered.length - 1e-9;
  const isFew = rows.length < FEWEST_QUESTIONS || operations.length < 2;
  return {
    kind,
    outcome: isFew ? "few" : !beats ? "blind" : isAccurate ? "validated" : "inaccurate",
    operations: operations.length,
    questions: rows.length,
    right: countRight(rows),
    rightWithOtherVideo: rows.filter(({ rightWithOtherVideo }) => rightWithOtherVideo).length,
    ...test,
    threshold: hasConfidence ? (threshold ?? 1) : null,
    answered: answered.length,
    answeredRight: countRight(answered),
  };
}

/**
 * Judges each kind of question. One is validated if the model beat the wrong video at p < 0.05, and at least 80% of the
 * answers that it was sure of were right.
 */
export const judgeKinds = (rows: readonly GradedRow[]): KindResult[] =>
  [...groupBy(rows, ({ kind }) => kind)]
    .sort(([a], [b]) => byCodeUnit(a, b))
    .map(([kind, own]) => judgeKind(kind, own));

/** Whether a reply would be given as an answer, and not declined. To score that fairly, judge the kinds on other operations. */
export const wouldAnswer = (results: readonly KindResult[], reply: Pick<GradedRow, "kind" | "confidence">): boolean =>
  results.some(
    ({ kind, outcome, threshold }) =>
      kind === reply.kind && outcome === "validated" && reaches(reply.confidence, threshold),
  );
