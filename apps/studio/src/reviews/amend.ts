// What a change does to a review. The page draws unsaved changes by the same rule that the server saves them by.
import type { Own, ReviewChange } from "./schemas.js";

export type Touched = Pick<ReviewChange, "ratings" | "verdict" | "edit" | "comment" | "golden">;

/** What it says of each part that has a time of its own. */
export function partsOf({ ratings, verdict, edit, comment, golden }: Touched): Record<string, unknown> {
  const { accuracy, clarity, language, consistency } = ratings ?? {};
  const judged = [verdict, edit?.question, edit?.reference];
  return { accuracy, clarity, language, consistency, verdict: judged, comment: comment || undefined, golden };
}

/** Each part keeps whichever change was made last, whenever it arrives. It returns `own` itself if none is newer. */
export function amend(own: Own, { at, ratings = {}, verdict, edit, comment, golden }: Touched & { at: number }): Own {
  let next = own;
  const take = (part: string, fields: Own): void => {
    if (at > (own.times?.[part] ?? 0)) next = { ...next, ...fields, times: { ...next.times, [part]: at } };
  };
  for (const [dimension, mark] of Object.entries(ratings))
    take(dimension, { ratings: { ...next.ratings, [dimension]: mark } });
  if (verdict) take("verdict", { verdict, edit });
  if (comment !== undefined) take("comment", { comment: comment || undefined });
  if (golden) take("golden", { golden });
  return next;
}
