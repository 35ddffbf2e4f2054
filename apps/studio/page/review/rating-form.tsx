// SurgTEMP 3.2.1's review of one pair.
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Judgement, ReviewPosition } from "../../src/reviews/schemas.js";
import { useKeys } from "../hooks.js";
import { enterSubmits, focus, once, submitting } from "../parts.js";

/** Of this form, and of the golden answer's. */
export interface FormProps {
  pair: NonNullable<ReviewPosition["pair"]>;
  /** With `finished`, the next pair is shown once this is on disk. */
  save: (judgement: Judgement, finished: boolean) => void;
}

export const DIMENSIONS = [
  ["accuracy", "Clinical accuracy"],
  ["clarity", "Question clarity"],
  ["language", "Language quality"],
  ["consistency", "Annotation consistency"],
] as const;
const MARKS = [1, 2, 3, 4, 5];

function Correction({
  pair,
  first,
  onDone,
}: Pick<FormProps, "pair"> & { first: Judgement["edit"]; onDone: (edit?: Judgement["edit"]) => void }): VNode {
  const [[question, setQuestion], [reference, setReference]] = [
    useState(first?.question ?? pair.question),
    useState(first?.reference ?? pair.reference!),
  ];
  const changed = (text: string, before?: string): string | undefined =>
    text.trim() === before ? undefined : text.trim();
  const edit = { question: changed(question, pair.question), reference: changed(reference, pair.reference) };
  const ready = (edit.question ?? edit.reference) !== undefined && edit.question !== "" && edit.reference !== "";
  return (
    <form
      class="stack"
      onSubmit={submitting(() => ready && onDone(edit))}
      onKeyDown={({ key }) => key === "Escape" && onDone()}
    >
      <label class="field">
        <span>Corrected question</span>
        <textarea
          rows={2}
          value={question}
          onKeyDown={enterSubmits}
          onInput={({ currentTarget }) => setQuestion(currentTarget.value)}
        />
      </label>
      <label class="field">
        <span>Corrected answer</span>
        <textarea
          rows={3}
          ref={focus}
          value={reference}
          onKeyDown={enterSubmits}
          onInput={({ currentTarget }) => setReference(currentTarget.value)}
        />
      </label>
      <div class="row steps">
        <button type="button" onClick={() => onDone()}>
          Cancel <kbd>Esc</kbd>
        </button>
        <button class="primary" disabled={!ready}>
          Save correction <kbd>Enter</kbd>
        </button>
      </div>
    </form>
  );
}

export function RatingForm({ pair, save }: FormProps): VNode {
  // Not state, since two keys can come between two renders.
  const [{ current: now }, [, redraw]] = [useRef({ own: pair.own, dimension: 0 }), useState({})];
  const [[editing, setEditing], comment] = [useState(false), useRef<HTMLInputElement>(null)];
  const change = (fields: Judgement, finished = false): void => {
    now.own = { ...now.own, ...fields };
    save(now.own, finished);
    redraw({});
  };
  const rate = (dimension: number, mark: number): void => {
    now.dimension = (dimension + 1) % DIMENSIONS.length;
    change({ ratings: { ...now.own.ratings, [DIMENSIONS[dimension]![0]]: mark } });
  };
  const decide = (verdict: "accept" | "reject") => () => change({ verdict, edit: undefined }, true);
  const [accept, reject, edit] = [decide("accept"), decide("reject"), () => setEditing(true)];
  const marks = Object.fromEntries(MARKS.map((mark) => [mark, () => rate(now.dimension, mark)]));
  useKeys(editing ? {} : { ...marks, a: accept, r: reject, e: edit, c: () => comment.current!.focus() });

  const { ratings, verdict } = now.own;
  return (
    <section class="card" aria-label="Review">
      <small class="muted">
        {[pair.task, pair.label && `labelled ${pair.label.finding}: ${pair.label.values.join(", ") || "none"}`]
          .filter(Boolean)
          .join(" · ")}
      </small>
      <h2 class="prose">{pair.question}</h2>
      <p class="prose">{pair.reference}</p>
      {now.own.edit && (
        <p class="prose correction">
          Your correction: {[now.own.edit.question, now.own.edit.reference].filter(Boolean).join(" ")}
        </p>
      )}
      <div hidden={editing}>
        {DIMENSIONS.map(([key, name], dimension) => (
          <div class={`rating ${dimension === now.dimension ? "current" : ""}`} role="radiogroup" aria-label={name}>
            <span>{name}</span>
            {MARKS.map((mark) => (
              <label>
                <input
                  type="radio"
                  name={key}
                  checked={ratings?.[key] === mark}
                  onChange={() => rate(dimension, mark)}
                />
                {mark}
              </label>
            ))}
          </div>
        ))}
      </div>
      <small class="muted" hidden={editing}>
        Press <kbd>1</kbd> (unusable) to <kbd>5</kbd> (faultless) for each in turn. <kbd>P</kbd> plays the clip.
      </small>
      <label class="field">
        <span>
          Comment <kbd>C</kbd>
        </span>
        <input
          ref={comment}
          defaultValue={pair.own.comment}
          onChange={({ currentTarget }) => change({ comment: currentTarget.value.trim() || undefined })}
          onKeyDown={({ key, currentTarget }) => ["Enter", "Escape"].includes(key) && currentTarget.blur()}
        />
      </label>
      {editing ? (
        <Correction
          pair={pair}
          first={now.own.edit}
          onDone={(given) => {
            setEditing(false);
            if (given) change({ verdict: "edit", edit: given }, true);
          }}
        />
      ) : (
        <div class="row verdicts">
          <button type="button" aria-pressed={verdict === "accept"} onClick={once(accept)}>
            Accept <kbd>A</kbd>
          </button>
          <button type="button" aria-pressed={verdict === "edit"} onClick={once(edit)}>
            Edit <kbd>E</kbd>
          </button>
          <button type="button" aria-pressed={verdict === "reject"} onClick={once(reject)}>
            Reject <kbd>R</kbd>
          </button>
        </div>
      )}
    </section>
  );
}
