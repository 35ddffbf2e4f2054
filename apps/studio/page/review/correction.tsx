import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Wording } from "../../src/reviews/schemas.js";
import { enterSubmits, Problem, submitting } from "../parts.js";
import type { FormProps } from "./work.js";
import { LONGEST_TEXT } from "./words.js";
import { useWriting } from "./writing.js";

interface Props extends Pick<FormProps, "work" | "pair" | "play"> {
  /** What the boxes start with. The answer is absent until it has loaded. */
  first: Pick<Wording, "question"> & Partial<Wording>;
  action: string;
  /** It gives the reason if the words will not do. */
  save: (wording: Pick<Wording, "question"> & Partial<Wording>) => string | undefined;
  close: () => void;
}

export function Correction({ work, pair, play, first, action, save, close }: Props): VNode {
  const question = useRef<HTMLTextAreaElement>(null);
  const reference = useRef<HTMLTextAreaElement>(null);
  const latest = useRef<HTMLTextAreaElement>(null);
  const [problem, setProblem] = useState<string>();
  const draft = work.drafts[pair.id] ?? {};
  const texts = { question: draft.question ?? first.question, reference: draft.reference ?? first.reference };
  useWriting(latest, play);
  useLayoutEffect(() => reference.current!.focus(), []);
  // Typing replaces the answer, and so gives the same text whether or not the answer had loaded by then.
  useLayoutEffect(() => {
    const { length } = reference.current!.value;
    reference.current!.setSelectionRange(draft.reference === undefined ? 0 : length, length);
  }, [first.reference === undefined]);

  const discard = (): void => {
    work.setDraft(pair.id, { question: undefined, reference: undefined });
    close();
  };
  const submit = (): void => {
    const wording = { question: texts.question.trim(), reference: texts.reference?.trim() };
    const refusal =
      wording.question && wording.reference !== "" ? save(wording) : "Fill in both the question and the answer.";
    if (refusal) setProblem(refusal);
    else discard();
  };
  const field = (name: "question" | "reference", label: string, ref: typeof question): VNode => (
    <label class="field">
      <span>{label}</span>
      <textarea
        rows={name === "question" ? 2 : 3}
        ref={ref}
        value={texts[name] ?? ""}
        maxLength={LONGEST_TEXT}
        onFocus={({ currentTarget }) => (latest.current = currentTarget)}
        onKeyDown={enterSubmits}
        onInput={({ currentTarget }) => work.setDraft(pair.id, { [name]: currentTarget.value })}
      />
    </label>
  );
  return (
    <form class="stack" onSubmit={submitting(submit)} onKeyDown={({ key }) => key === "Escape" && close()}>
      {field("question", "Corrected question", question)}
      {field("reference", "Corrected answer", reference)}
      <Problem failure={problem === undefined ? undefined : { message: problem }} />
      <small class="muted">
        <kbd>Alt</kbd> <kbd>P</kbd> plays the clip. <kbd>Esc</kbd> closes this and keeps your draft.
      </small>
      <div class="actions">
        <button type="button" onClick={discard}>
          Discard
        </button>
        <button class="primary last">
          {action} <kbd>Enter</kbd>
        </button>
      </div>
    </form>
  );
}
