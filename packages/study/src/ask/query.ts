// What a question asks, as plain data. Nothing in a query is ever run: its names are only looked up among the classes.

/** By total time, by separate stretches, or by when it comes. */
export type Ranking = "longest" | "shortest" | "most-often" | "least-often" | "first" | "last";

/** A class, the class that a ranking picks, or with neither any class of the task. Without a task, the whole operation. */
export interface Term {
  task?: string;
  label?: string;
  ranking?: Ranking;
  /** Its place in that ranking, from 1. */
  place?: number;
  /** Of a class that returns, only the stretch that holds at this second. */
  at?: number;
}

/** The time in which any of the terms holds, or all of them at once. With `absent`, all other time. */
export interface Condition {
  terms: Term[];
  together?: boolean;
  absent?: boolean;
}

/** One of the separate stretches of a condition: by its place from 1, where -1 is the last, or by its length. */
export type Stretch = number | "longest" | "shortest";

/** A time on the recording's clock, a share of the way through it, or where a stretch starts or ends, plus `offset` seconds. */
export type Instant =
  { seconds: number } | { share: number } | { edge: "start" | "end"; of: Term; stretch: Stretch; offset?: number };

/** A part of the operation. `any` is the time during any of its terms. */
export type Scope =
  | { part: "during" | "outside"; of: Term }
  | { part: "any"; terms: Term[] }
  | { part: "span"; from?: Instant; to?: Instant }
  | { part: "first" | "last"; seconds: number; of: Term }
  | { part: "instant"; at: Instant };

/** Turns a number into a yes or a no. */
export interface Bound {
  is: "above" | "below" | "at-least" | "at-most" | "exactly";
  value: number;
}

export type Asked =
  /**
   * With `each`, every term must occur, though not at once. `denied` asks whether it never does, and `only` whether it
   * does in that scope and nowhere else.
   */
  | { ask: "presence"; what: Condition; each?: boolean; denied?: boolean; only?: Scope }
  /**
   * With `since`, the result is its distance from that, and not a time on the recording's clock. With `change`, it must
   * come or go there, so the edge of a scope will not do.
   */
  | { ask: "time"; what: Condition; edge: "start" | "end"; stretch: Stretch; since?: Instant; change?: boolean }
  /** Without a stretch, the sum of all. */
  | { ask: "duration"; what: Condition; stretch?: Stretch | "mean"; bound?: Bound }
  /** A percentage. */
  | { ask: "share"; what: Condition }
  | { ask: "count"; what: Condition; bound?: Bound }
  /**
   * The classes that occur, in order of first appearance. `sequence` names a class again each time that it returns, and
   * `stretches` counts it again. `any` asks whether there is one. `repeated` keeps those with several stretches.
   */
  | {
      ask: "classes";
      task: string;
      as: "list" | "one" | "count" | "sequence" | "stretches" | "any";
      absent?: boolean;
      repeated?: boolean;
      except?: string;
    }
  /** With `is`, this and the next ask whether the result is that class. */
  | { ask: "ranking"; task: string; ranking: Ranking; place?: number; among?: string[]; except?: string; is?: string }
  | { ask: "neighbour"; side: "before" | "after"; of: Term; is?: string }
  /** With `margin`, the result is the first's measure less the second's, and not a yes or a no. */
  | { ask: "comparison"; by: "duration" | "count"; more: Term; less: Term; margin?: boolean }
  | { ask: "order"; earlier: Instant; later: Instant };

/** What is asked, of the time that lies in every scope. */
export type Query = Asked & { within: Scope[] };
