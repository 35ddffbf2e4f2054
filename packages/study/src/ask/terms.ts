// The terms within a query, a scope or an instant, and the stretch that a bare edge means.
import type { Term } from "./query.js";

const HOLDERS = new Set(["terms", "of", "more", "less"]);

export function mapTerms<Value>(value: Value, change: (term: Term) => Term): Value {
  const visit = (own: unknown, key = ""): unknown => {
    if (Array.isArray(own)) return own.map((item) => visit(item, key));
    if (typeof own !== "object" || own === null) return own;
    if (HOLDERS.has(key)) return change(own);
    return Object.fromEntries(Object.entries(own).map(([name, item]) => [name, visit(item, name)]));
  };
  return visit(value) as Value;
}

export function termsIn(value: unknown): Term[] {
  const terms: Term[] = [];
  mapTerms(value, (term) => (terms.push(term), term));
  const { task, among } = value as { task?: string; among?: string[] };
  return task === undefined ? terms : [...(among?.map((label) => ({ task, label })) ?? [{ task }]), ...terms];
}

/** A class starts with its first stretch, and ends with its last. */
export const outerStretch = (edge: "start" | "end"): number => (edge === "start" ? 1 : -1);
