import { invalidArgument } from "@surgkit/base/internal";
import { ties } from "./summary.js";

/**
 * Kendall's coefficient of concordance, from 0 (no agreement) to 1 (the same ranking), corrected for ties.
 *
 * @param ratings - `ratings[judge][item]`. Only each judge's order of the items matters.
 * @returns Null with fewer than two judges or two items, or if every judge ties all the items.
 */
export function kendallW(ratings: readonly (readonly number[])[]): number | null {
  const judges = ratings.length;
  const items = ratings[0]?.length ?? 0;
  const totals = new Float64Array(items);
  let tied = 0;
  ratings.forEach((row, judge) => {
    if (row.length !== items || !row.every(Number.isFinite))
      throw invalidArgument(`Every judge must give ${items} finite ratings, but judge ${judge + 1} does not.`);
    let ranked = 0;
    for (const group of ties(row)) {
      for (const item of group) totals[item]! += ranked + (group.length + 1) / 2;
      ranked += group.length;
      tied += group.length ** 3 - group.length;
    }
  });
  const most = judges ** 2 * (items ** 3 - items) - judges * tied;
  if (judges < 2 || most <= 0) return null;
  return (12 * totals.reduce((sum, total) => sum + (total - (judges * (items + 1)) / 2) ** 2, 0)) / most;
}
