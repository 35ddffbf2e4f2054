// Where a question goes: it is computed if it can be, and otherwise a model looks or it is declined.
import type { TaskOptions } from "@surgkit/base";
import { distinct, invalidArgument } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import { without } from "@surgkit/timeline/format/internal";
import { openRecording, type Span } from "@surgkit/video";
import { NothingAllowed } from "@surgkit/video/internal";
import type { Reading, StudyAnswer } from "./answer.js";
import { compute } from "./compute/compute.js";
import { Facts, Unsettled } from "./compute/facts.js";
import { queryInWords } from "./compute/reading.js";
import { lookAt } from "./look/look.js";
import type { LookRequest, Reader } from "./look/reader.js";
import { narrow } from "./narrow.js";
import { checkRatings, objectionTo, otherRatings } from "./objections.js";
import { openQuestionOf } from "./open-question.js";
import type { StudyAskOptions } from "./options.js";
import type { Query, Scope } from "./query.js";
import { readByChat } from "./read/by-chat.js";
import { topicOf, type Context } from "./read/context.js";
import { Names } from "./read/names.js";
import { readQuestion, type Parsed } from "./read/read-question.js";
import { scopesOf } from "./read/scopes.js";
import { has, is, termOf } from "./read/tokens.js";
import type { Subject } from "./subject.js";
import { termsIn } from "./terms.js";
import { whyUncomputed } from "./uncomputed.js";

/** As many as a model takes. */
const MOST_CHARACTERS = 100_000;
/** Older questions are not read again. */
const MOST_EARLIER = 20;

export interface Helpers {
  chat?: Chat;
  /** Undefined where no model may look. */
  reader?: (task: TaskOptions, first: LookRequest) => Promise<Reader>;
}

type Outcome = Omit<StudyAnswer, "question" | "notices"> & { notices?: string[] };

const declined = (why: string): Outcome => ({
  answer: `This is not established. ${why}`,
  source: "none",
  value: null,
  evidence: [],
});

export function checkAsking(question: string, { from = 0, to = Infinity }: StudyAskOptions): void {
  if (typeof question !== "string" || question.trim() === "")
    throw invalidArgument("The question is empty. Ask something.");
  if (question.length > MOST_CHARACTERS) throw invalidArgument("A question may have 100,000 characters. Shorten it.");
  if (!(from >= 0 && to > from))
    throw invalidArgument(
      `The span to ask about must start at 0 or later, and end after it starts, not ${from} to ${to}.`,
    );
}

/** Those of the caller's `from` and `to` that limit anything. */
function limitsOf({ from = 0, to = Infinity }: Partial<Span>): Partial<Span> | undefined {
  return from > 0 || to < Infinity ? { ...(from > 0 && { from }), ...(to < Infinity && { to }) } : undefined;
}

/** With the limits as one more scope. */
function limited(query: Query, limits: Partial<Span>): Query {
  const { from, to } = limitsOf(limits) ?? {};
  if (from === undefined && to === undefined) return query;
  const scope: Scope = { part: "span", ...(from && { from: { seconds: from } }), ...(to && { to: { seconds: to } }) };
  return { ...query, within: [...query.within, scope] };
}

/** One question to one operation. */
class Asking {
  readonly #names: Names;

  constructor(
    private readonly subject: Subject,
    private readonly helpers: Helpers,
    private readonly options: StudyAskOptions,
  ) {
    this.#names = new Names(subject.tasks, subject.findings);
  }

  async answer(question: string): Promise<Outcome> {
    const { chat } = this.helpers;
    const context = this.#context();
    const parsed = this.#read(question, context);
    const isLabelled = Object.keys(this.subject.operation.tasks).length > 0;
    const query =
      parsed.query ??
      (chat && isLabelled ? await readByChat(chat, question, parsed, this.#names, this.options) : undefined);
    if (!query || !isLabelled)
      return this.#look(question, parsed, context, whyUncomputed(question, parsed, this.subject, context));

    const reading: Reading = {
      text: queryInWords(limited(query, this.options)),
      query,
      by: parsed.query ? "rules" : "endpoint",
    };
    const outcome = this.#compute(query, this.options);
    const lacksTask = termsIn(query).some(
      ({ task }) => task !== undefined && !Object.hasOwn(this.subject.operation.tasks, task),
    );
    if (typeof outcome !== "string") return { ...outcome, reading };
    const isOpen = lacksTask || objectionTo(query, this.#names) !== undefined;
    return isOpen ? this.#look(question, parsed, context, outcome) : { ...declined(outcome), reading };
  }

  #facts(): Facts {
    return new Facts(this.subject.operation, this.subject.tasks);
  }

  #read(question: string, context: Context | undefined): Parsed {
    return readQuestion(question, this.#names, this.subject.operation.name, context);
  }

  /** The outcome, or why there is none. */
  #compute(query: Query, limits: Partial<Span>): Outcome | string {
    try {
      const objection = objectionTo(query, this.#names);
      if (objection) return objection;
      const [facts, scoped] = [this.#facts(), limited(query, limits)];
      // These get facts of their own, since the time that they read is not time that the answer depends on.
      checkRatings(this.#facts(), scoped, this.#names);
      for (const remark of otherRatings(this.#facts(), scoped, this.#names)) facts.remarks.add(remark);
      return compute(facts, scoped);
    } catch (error) {
      if (error instanceof Unsettled) return error.message;
      throw error;
    }
  }

  /** The conversation is worked out again, so that nothing is carried over from labels or footage that have since gone. */
  #context(): Context | undefined {
    let context: Context | undefined;
    for (const turn of this.options.earlier?.slice(-MOST_EARLIER) ?? []) {
      const {
        question,
        reading,
        limits = {},
      } = typeof turn === "string" ? { question: turn, limits: this.options } : turn;
      const parsed = this.#read(question, context);
      const open = openQuestionOf(question, parsed, context);
      const kept = reading?.by === "endpoint" && this.#names.tracks(reading.query) ? reading.query : undefined;
      const query = parsed.query ?? kept;
      const outcome = query && this.#compute(query, limits);
      const [named, ...others] = parsed.rest.filter((own) => is(own, "term untracked ambiguous"));
      // "And the stapler?" is declined, and "and the scissors?" after it still asks the same.
      const isStray = parsed.tokens.length === 1 && is(parsed.tokens[0], "untracked ambiguous") && context?.query;
      context = query
        ? { open, query, ...topicOf(this.#facts(), query, typeof outcome === "object" ? outcome : undefined) }
        : isStray
          ? { open, query: context!.query }
          : { open, tokens: parsed.tokens, ...(is(named, "term") && others.length === 0 && { topic: termOf(named!) }) };
    }
    return context;
  }

  async #look(question: string, parsed: Parsed, context: Context | undefined, uncomputed: string): Promise<Outcome> {
    const { operation, recording: all, opening } = this.subject;
    const { from = 0, to = Infinity, signal, onProgress } = this.options;
    const isLabelled = Object.keys(operation.tasks).length > 0;
    // Sampled frames cannot time or count, and an ambiguous name needs only to be made plain.
    const isMeasure = has(parsed.rest, "long often share");
    const isVague = has(parsed.tokens, "ambiguous") && !has(parsed.tokens, "unknown untracked");
    if (!all || !this.helpers.reader || (isLabelled && (isMeasure || isVague))) return declined(uncomputed);
    const opened = openQuestionOf(question, parsed, context);
    try {
      // Where its scopes could not be used, a class outside them is only a part of the time that is meant.
      const rest = opened.scopes.length < scopesOf(parsed.scopes).length ? [] : parsed.rest;
      const { isScoped, ...view } = narrow(this.#facts(), question, opened.scopes, rest, { from, to });
      const hull = { from: view.spans[0]!.from, to: view.spans.at(-1)!.to };
      const recording = await openRecording(all.path, {
        ...opening,
        ...hull,
        exclude: without([hull], view.spans),
        signal,
        onProgress,
      });
      const request = { recording, view, operation, question: isScoped ? opened.bare : opened.whole };
      const reader = await this.helpers.reader({ signal, onProgress }, request);
      return await lookAt(reader, { ...request, uncomputed }, this.options);
    } catch (error) {
      if (error instanceof Unsettled) return declined(`${uncomputed} ${error.message}`);
      if (error instanceof NothingAllowed && opened.scopes.length + Number(isLabelled) > 0)
        return declined(`${uncomputed} No frame may be shown of the time that it is about.`);
      throw error;
    }
  }
}

export async function answerQuestion(
  subject: Subject,
  question: string,
  helpers: Helpers,
  options: StudyAskOptions,
): Promise<StudyAnswer> {
  const { notices = [], ...outcome } = await new Asking(subject, helpers, options).answer(question);
  const limits = limitsOf(options);
  return Object.assign({ question, ...(limits && { limits }) }, outcome, {
    question,
    notices: distinct([...subject.notices, ...notices]),
  });
}
