// SurgTEMP 3.2.1's review of one pair. Every key works before the pair's answer has loaded.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Shown, Wording } from "../../src/reviews/schemas.js";
import { address } from "../api.js";
import { useKeys, useLoad } from "../hooks.js";
import { Notices, once, Problem } from "../parts.js";
import { Correction } from "./correction.js";
import { MARKS, Ratings } from "./ratings.js";
import { Verdicts } from "./verdicts.js";
import { DIMENSIONS, explainState, LONGEST_TEXT, StateBadge } from "./words.js";
import { useGoldenWaits, type FormProps } from "./work.js";
import { isInClip, useWriting } from "./writing.js";

const REFRESH_MILLISECONDS = 5000;

export function RatingForm({ work, pair, title, step, play }: FormProps): VNode {
  const { set, reviewer, mode } = work;
  const { id } = pair;
  const [line, setLine] = useState(0);
  const [writing, setWriting] = useState<"comment" | "correction" | "settlement">();
  const [isAsked, setAsked] = useState(false);
  const commentBox = useRef<HTMLTextAreaElement>(null);
  const goldenWaits = useGoldenWaits(reviewer);
  const url = address("api/reviews/shown", { set, reviewer, id, verdicts: String(isAsked || mode === "verdicts") });
  const loaded = useLoad<Shown>(goldenWaits ? undefined : url, "", { every: REFRESH_MILLISECONDS });
  const shown = loaded.value;
  const target = shown ?? pair;
  const mark = work.markOf(id);
  const { own } = mark;
  const draft = work.drafts[id] ?? {};

  const saveComment = (): void => {
    if (draft.comment === undefined) return;
    if (draft.comment.trim() !== (own.comment ?? "")) work.change(target, { comment: draft.comment.trim() });
    work.setDraft(id, { comment: undefined });
  };
  const endComment = (): void => {
    saveComment();
    setWriting((last) => (last === "comment" ? undefined : last));
  };
  const onLeaving = useRef(saveComment);
  onLeaving.current = saveComment;
  useLayoutEffect(() => () => onLeaving.current(), []);

  const rate = (at: number, value: number): void => {
    if (writing === "comment") endComment();
    setLine(Math.min(at, DIMENSIONS.length) + 1);
    if (at < DIMENSIONS.length) work.change(target, { ratings: { [DIMENSIONS[at]![0]]: value } });
  };
  const decide = (verdict: "accept" | "reject") => () => {
    work.change(target, { verdict });
    step(1);
  };
  const correct = (wording: Partial<Wording>): string | undefined => {
    const question = wording.question === target.question ? undefined : wording.question;
    const reference = wording.reference === shown?.reference.trim() ? undefined : wording.reference;
    if (!(question ?? reference))
      return "Nothing has been changed. Change the question or the answer, or discard this.";
    work.change(target, { verdict: "edit", edit: { question, reference } });
    step(1);
    return undefined;
  };
  const settle = (wording: Wording | null): undefined => {
    const { original, verdicts } = shown!.others!;
    const settles = verdicts.map(({ key }) => key);
    work.settle(
      { id, version: original.version },
      { wording, settles },
      Math.max(...verdicts.map(({ at }) => at ?? 0)),
    );
  };

  const isExcluded = loaded.failure?.code === "EXCLUDED_FOOTAGE";
  const moves = { j: () => step(1), k: () => step(-1), pagedown: () => step(1), pageup: () => step(-1) };
  const keys = {
    ...moves,
    ...Object.fromEntries(MARKS.map((value) => [value, () => rate(line, value)])),
    backspace: () => setLine(Math.max(0, Math.min(line, DIMENSIONS.length) - 1)),
    a: decide("accept"),
    r: decide("reject"),
    e: () => setWriting("correction"),
    c: () => commentBox.current!.focus(),
    p: play,
  };
  useKeys(isExcluded ? moves : writing ? {} : keys);
  useWriting(writing === "comment" ? commentBox : undefined, play);
  if (isExcluded) return <Notices notices={[loaded.failure!.message]} />;

  const isCorrecting = writing === "correction" || writing === "settlement";
  const label = shown?.label && `labelled ${shown.label.finding}: ${shown.label.values.join(", ") || "none"}`;
  const first = {
    question: own.edit?.question ?? target.question,
    reference: own.edit?.reference ?? shown?.reference,
  };
  return (
    <section class="card" aria-label="Review">
      <p class="review-standing">
        <StateBadge state={mark.state} /> <small class="muted">{explainState(mark)}</small>
      </p>
      <div>
        <small class="muted">{[title, label].filter(Boolean).join(" · ")}</small>
        <h2 class="prose">{target.question}</h2>
        <p class={shown ? "prose" : "muted"}>
          {shown?.reference ??
            (goldenWaits ? "The answer is shown once your golden answers are saved." : "Loading the answer…")}
        </p>
      </div>
      {!shown && <Problem failure={loaded.failure} retry={loaded.reload} />}
      {shown?.others ? (
        !isCorrecting && (
          <Verdicts
            {...shown.others}
            isDisputed={mark.state === "disputed"}
            settle={settle}
            reword={() => setWriting("settlement")}
          />
        )
      ) : (
        <>
          {own.edit && (
            <p class="prose wording">
              Your correction: {[own.edit.question, own.edit.reference].filter(Boolean).join(" ")}
            </p>
          )}
          {["disputed", "rejected"].includes(mark.state) && !own.verdict && (
            <button type="button" onClick={() => setAsked(true)}>
              {mark.state === "disputed" ? "Show the verdicts, and settle it" : "Show the verdicts"}
            </button>
          )}
        </>
      )}
      {isCorrecting ? (
        <Correction
          {...{ work, pair, play, first }}
          action={writing === "settlement" ? "Settle with this wording" : "Save correction"}
          save={writing === "settlement" ? (wording) => settle(wording as Wording) : correct}
          close={() => setWriting(undefined)}
        />
      ) : (
        <>
          <Ratings ratings={own.ratings} line={line} rate={rate} />
          <label class="field">
            <span>
              Comment <kbd>C</kbd>
              {writing === "comment" && " Enter saves it, and Alt P plays the clip."}
            </span>
            <textarea
              rows={1}
              ref={commentBox}
              value={draft.comment ?? own.comment ?? ""}
              maxLength={LONGEST_TEXT}
              onInput={({ currentTarget }) => work.setDraft(id, { comment: currentTarget.value })}
              onFocus={() => setWriting("comment")}
              onBlur={({ relatedTarget: next }) =>
                next && !isInClip(next) && !(next as Element).matches("main") && endComment()
              }
              onKeyDown={(event) => {
                if (!["Enter", "Escape"].includes(event.key) || event.shiftKey || event.isComposing) return;
                event.preventDefault();
                endComment();
                event.currentTarget.blur();
              }}
            />
          </label>
          <div class="row review-decide">
            <button type="button" aria-pressed={own.verdict === "accept"} onClick={once(keys.a)}>
              Accept <kbd>A</kbd>
            </button>
            <button type="button" aria-pressed={own.verdict === "edit"} onClick={once(keys.e)}>
              {(draft.question ?? draft.reference) === undefined ? "Edit" : "Edit your draft"} <kbd>E</kbd>
            </button>
            <button type="button" aria-pressed={own.verdict === "reject"} onClick={once(keys.r)}>
              Reject <kbd>R</kbd>
            </button>
          </div>
        </>
      )}
    </section>
  );
}
