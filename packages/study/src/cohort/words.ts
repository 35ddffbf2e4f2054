// How a cohort's figures are said.
import { plural } from "@surgkit/eval/internal";
import type { Distribution } from "./types.js";

/** Such as `45 s`, `2.5 min` or `38 min`. */
export function formatLength(seconds: number): string {
  if (seconds < 59.5) return `${Number(seconds.toPrecision(2))} s`;
  return `${(seconds / 60).toFixed(seconds < 597 ? 1 : 0)} min`;
}

export const counted = (operations: number): string => plural(operations, "operation");

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const WHOLE = "Whole operation";

export const titleOf = ({ label }: Pick<Distribution, "label">): string => label ?? WHOLE;

type Counts = Pick<Distribution, "predicted" | "operations">;

/** Empty where no model had a part in the figure. */
export const sourceOf = ({ predicted, operations }: Counts): string =>
  predicted === 0 ? "" : predicted === operations ? "predicted" : "partly predicted";

/** Follows a figure that is, or includes, a model's. */
export const markOf = (counts: Counts): string => sourceOf(counts) && ` (${sourceOf(counts)})`;

/** A record's own value, where the key is a user's name such as `constructor`. */
export const valueAt = <Value>(record: Readonly<Record<string, Value>> | undefined, key: string): Value | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;
