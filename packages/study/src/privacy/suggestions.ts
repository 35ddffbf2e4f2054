// Suggestions with what people have decided about them.
import { digestJson } from "@surgkit/base/internal";
import { without } from "@surgkit/timeline/format/internal";
import type { Rectangle, Span } from "@surgkit/video";
import { coversSpan, holds, meet, meetsSpan, type Hidden } from "./hidden.js";
import type { Screening, SuggestedMask } from "./screener.js";

export interface Decision {
  /** `reopened` takes back a dismissal. */
  verdict: "accepted" | "dismissed" | "reopened";
  author: string;
  /** As in `2024-03-15T09:30:00.000Z`. */
  at: string;
  /** What was hidden for an accepted one, if that was adjusted first. */
  span?: Span;
  mask?: Rectangle;
}

/** It has a span or a mask. */
export interface Suggestion {
  id: string;
  span?: Span;
  mask?: SuggestedMask;
  /** Oldest first. */
  decisions: Decision[];
  /** One that was accepted waits again once all of it is restored. `hidden` is undecided, but does not show anyway. */
  status: "waiting" | "accepted" | "dismissed" | "hidden";
}

export type StoredSuggestion = Omit<Suggestion, "status">;

export function statusOf({ span, mask, decisions }: StoredSuggestion, hidden: Hidden): Suggestion["status"] {
  const last = decisions.at(-1);
  const hasSome = span
    ? meetsSpan(hidden.spans, last?.span ?? span)
    : hidden.masks.some((own) => meet(own, last?.mask ?? mask!));
  if (last?.verdict === "dismissed") return "dismissed";
  if (last?.verdict === "accepted" && hasSome) return "accepted";
  const isMasked = mask && (hidden.masks.some((own) => holds(own, mask)) || !meet(mask, hidden.visible));
  return isMasked || coversSpan(hidden.spans, span ?? mask!.seen) ? "hidden" : "waiting";
}

export const extentsOf = (suggestions: readonly StoredSuggestion[]): Screening => ({
  outside: suggestions.flatMap(({ span }) => span ?? []),
  masks: suggestions.flatMap(({ mask }) => mask ?? []),
});

/** In pixels. The margin around a line of text differs with the frames that were looked at. */
const MOST_DRIFT = 16;
const SECONDS_APART = 2;

/** Other text may stand in the same place at another time. */
function isSameText(known: SuggestedMask, found: SuggestedMask): boolean {
  const drift = Math.min(known.height / 2, MOST_DRIFT);
  const { x, y, width, height, seen } = known;
  const around = { x: x - 2 * drift, y: y - drift, width: width + 4 * drift, height: height + 2 * drift };
  return (
    holds(around, found) && meetsSpan([found.seen], { from: seen.from - SECONDS_APART, to: seen.to + SECONDS_APART })
  );
}

/** What a screening has found besides these. */
export const besides = (found: Screening, known: Screening): Screening => ({
  outside: without(found.outside, known.outside),
  masks: found.masks.filter((mask) => !known.masks.some((own) => isSameText(own, mask))),
});

export const suggestionsOf = ({ outside, masks }: Screening): StoredSuggestion[] =>
  [...outside.map((span) => ({ span })), ...masks.map((mask) => ({ mask }))].map((extent) => ({
    id: digestJson(extent).slice(0, 16),
    ...extent,
    decisions: [],
  }));
