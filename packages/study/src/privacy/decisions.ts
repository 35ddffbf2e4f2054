// What people have decided about each footage's privacy, in a folder with one file for each.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { digestJson, FileFormat, makePrivateFolder, withLock, writePrivately } from "@surgkit/base/internal";
import { unite } from "@surgkit/timeline/format/internal";
import type { Recording, Rectangle, Span } from "@surgkit/video";
import { z } from "zod";
import { exactFootageOf, hiddenOf, hidesAllOf } from "./hidden.js";
import type { Screener, Screening } from "./screener.js";
import { besides, extentsOf, statusOf, suggestionsOf, type Decision, type Suggestion } from "./suggestions.js";

/** A span or a mask. */
export interface Extent {
  span?: Span;
  mask?: Rectangle;
}

export interface PrivacyReview {
  /** Names the footage. It survives a rename, and changes when a file is replaced. */
  footage: string;
  /** The latest, if there has been one. */
  screening?: { at: string; caveat: string; lookedOutside: boolean };
  /** Spans in order, and then masks. */
  suggestions: Suggestion[];
  /** It has `lapsed` while anything shows that was hidden when it was made. */
  check?: { author: string; at: string; lapsed: boolean };
  /** What `decide` has been given, oldest first. */
  changes: { id: string; author: string; at: string; hid?: Extent; restored: Extent[] }[];
}

export interface DecisionInput {
  /** Your own name for this change. One that has been saved before is passed over. */
  id: string;
  author: string;
  hid?: Extent;
  restored?: Extent[];
  /** Without one, it only notes who made a change. */
  decision?: Pick<Decision, "verdict" | "span" | "mask"> & { suggestion: string };
}

const span = z.object({ from: z.number(), to: z.number() });
const rectangle = z.object({ x: z.number(), y: z.number(), width: z.number(), height: z.number() });
const signed = z.object({ author: z.string(), at: z.string() });
const extent = z.object({ span: span.optional(), mask: rectangle.optional() });
const decision = signed.extend({ verdict: z.enum(["accepted", "dismissed", "reopened"]), ...extent.shape });
const suggestion = z
  .object({
    id: z.string(),
    span: span.optional(),
    mask: rectangle.extend({ seen: span }).optional(),
    decisions: z.array(decision),
  })
  .refine((own) => !own.span !== !own.mask, "It needs a span or a mask");
const recordSchema = z.object({
  screening: z.object({ at: z.string(), caveat: z.string(), lookedOutside: z.boolean() }).optional(),
  suggestions: z.array(suggestion),
  check: signed.extend({ runs: z.array(span), masks: z.array(rectangle), visible: rectangle }).optional(),
  changes: z.array(signed.extend({ id: z.string(), hid: extent.optional(), restored: z.array(extent).default([]) })),
});
type Stored = z.infer<typeof recordSchema>;

const FORMAT = new FileFormat({
  name: "surgkit-privacy-decisions",
  version: 1,
  schema: recordSchema,
  remedy: "Put it back from a backup, or delete it and check the recording again.",
});

const OVERRULED = "What a person dismissed, or left out when they adjusted a suggestion, stays in the copy.";

const now = (): string => new Date().toISOString();

/** It hides nothing itself: save an accepted suggestion with `changeExclusions` first. */
export class Decisions {
  constructor(private readonly folder: string) {}

  async review(recording: Recording): Promise<PrivacyReview> {
    const footage = await exactFootageOf(recording);
    const { screening, suggestions, check, changes } = await this.#read(footage);
    const hidden = await hiddenOf(recording);
    return {
      footage,
      screening,
      suggestions: suggestions.map((own) => ({ ...own, status: statusOf(own, hidden) })),
      check: check && { author: check.author, at: check.at, lapsed: !hidesAllOf(hidden, check) },
      changes,
    };
  }

  /** The ids of the suggestions that stand dismissed. `footage` is a review's. */
  async dismissed(footage: string): Promise<string[]> {
    const { suggestions } = await this.#read(footage);
    return suggestions.flatMap(({ id, decisions }) => (decisions.at(-1)?.verdict === "dismissed" ? id : []));
  }

  /** Adds what has not been suggested before. None is ever dropped, since another screener may be blind to it. */
  suggest(recording: Recording, found: Screening, { caveat, textOnly }: Omit<Screener, "screen">): Promise<void> {
    return this.#change(recording, (stored) => {
      const lookedOutside = !textOnly || stored.screening?.lookedOutside === true;
      const kept = textOnly && lookedOutside ? stored.screening!.caveat : caveat;
      stored.screening = { at: now(), caveat: kept, lookedOutside };
      stored.suggestions.push(...suggestionsOf(besides(found, extentsOf(stored.suggestions))));
      stored.suggestions.sort((a, b) => (a.span?.from ?? Number.MAX_VALUE) - (b.span?.from ?? Number.MAX_VALUE));
    });
  }

  decide(recording: Recording, { id, author, hid, restored = [], decision: given }: DecisionInput): Promise<void> {
    return this.#change(recording, ({ changes, suggestions }) => {
      if (changes.some((change) => change.id === id)) return;
      changes.push({ id, author, at: now(), hid, restored });
      const about = suggestions.find((own) => own.id === given?.suggestion);
      about?.decisions.push(decision.parse({ ...given, author, at: now() }));
    });
  }

  /** Notes that a person has checked all that the recording shows as it was opened. Without one, takes that back. */
  async check(recording: Recording, author: string | undefined): Promise<void> {
    const { runs, masks, visible } = await hiddenOf(recording);
    await this.#change(recording, (stored) => {
      stored.check = author === undefined ? undefined : { author, at: now(), runs, masks, visible };
    });
  }

  /** A screener of this one recording that leaves alone what has been decided, and adds what still waits. */
  async screenerFor(recording: Recording, screener: Screener): Promise<Screener> {
    const { suggestions } = await this.review(recording);
    if (suggestions.length === 0) return screener;
    const decided = extentsOf(suggestions.filter(({ status }) => status === "accepted" || status === "dismissed"));
    const waiting = extentsOf(suggestions.filter(({ status }) => status === "waiting"));
    const hasDecided = decided.outside.length + decided.masks.length > 0;
    return {
      ...screener,
      id: digestJson([screener.id, decided, waiting]),
      caveat: hasDecided ? `${screener.caveat} ${OVERRULED}` : screener.caveat,
      async screen(same, task) {
        const found = besides(await screener.screen(same, { ...task, decided: decided.outside }), decided);
        const others = waiting.masks.filter((mask) => !found.masks.some((own) => digestJson(own) === digestJson(mask)));
        return { outside: unite([...found.outside, ...waiting.outside]), masks: [...found.masks, ...others] };
      },
    };
  }

  #fileOf(footage: string): string {
    return join(this.folder, `${encodeURIComponent(footage)}.json`);
  }

  async #read(footage: string): Promise<Stored> {
    const file = this.#fileOf(footage);
    return existsSync(file) ? FORMAT.read(file) : { suggestions: [], changes: [] };
  }

  async #change(recording: Recording, change: (stored: Stored) => void): Promise<void> {
    const footage = await exactFootageOf(recording);
    const file = this.#fileOf(footage);
    await makePrivateFolder(this.folder);
    await withLock(file, {}, async () => {
      const stored = await this.#read(footage);
      change(stored);
      await writePrivately(file, JSON.stringify(FORMAT.stamp(stored)));
    });
  }
}
