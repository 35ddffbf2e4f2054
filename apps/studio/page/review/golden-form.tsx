// SurgTEMP 3.2.3's answer from an expert, who is not shown the set's own.
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useKeys } from "../hooks.js";
import { enterSubmits, Notices, once, submitting } from "../parts.js";
import type { FormProps } from "./work.js";
import { LONGEST_TEXT } from "./words.js";
import { useWriting } from "./writing.js";

const CLOSED = {
  seen: "You have been shown this answer, or the same one for this clip, so you can no longer answer it blind.",
  "left out": "This pair has left the set, so it needs no golden answer.",
  untested: "Golden answers are only for pairs of the test side.",
};
const STEPS: Partial<Record<string, 1 | -1>> = { PageDown: 1, PageUp: -1 };

export function GoldenForm({ work, pair, title, step, play }: FormProps): VNode {
  const box = useRef<HTMLTextAreaElement>(null);
  const hasEscaped = useRef(false);
  const { own, closed = pair.test ? undefined : "untested" } = work.markOf(pair.id);
  const text = work.drafts[pair.id]?.golden ?? own.golden ?? "";
  useWriting(box, play);
  useKeys({ pagedown: () => step(1), pageup: () => step(-1) });
  useLayoutEffect(() => {
    box.current!.focus({ preventScroll: true });
    box.current!.setSelectionRange(text.length, text.length);
  }, []);

  const save = (): void => {
    if (closed || !text.trim()) return;
    if (text.trim() !== own.golden) work.change(pair, { golden: text.trim() });
    work.setDraft(pair.id, { golden: undefined });
    step(1);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isPlay = hasEscaped.current && event.key.toLowerCase() === "p" && !event.altKey;
    const by = STEPS[event.key];
    hasEscaped.current = event.key === "Escape" || (hasEscaped.current && event.key === "Shift");
    if (isPlay || by) {
      event.preventDefault();
      event.stopPropagation();
    }
    if (isPlay) play();
    else if (by) step(by);
    else enterSubmits(event);
  };
  return (
    <form class="card" aria-label="Golden answer" onSubmit={submitting(save)}>
      <small class="muted">{title}</small>
      <h2 class="prose">{pair.question}</h2>
      <Notices notices={closed ? [CLOSED[closed]] : []} />
      <label class="field">
        <span>Your answer</span>
        <textarea
          rows={5}
          ref={box}
          value={text}
          readOnly={closed !== undefined}
          maxLength={LONGEST_TEXT}
          onKeyDown={onKeyDown}
          onInput={({ currentTarget: { value } }) =>
            work.setDraft(pair.id, { golden: value === (own.golden ?? "") ? undefined : value })
          }
        />
      </label>
      <small class="muted">
        <kbd>Esc</kbd> and then <kbd>P</kbd> plays the clip, and you can type on. The set's own answer is not sent to
        this page.
      </small>
      <button type="button" class="primary" disabled={closed !== undefined || !text.trim()} onClick={once(save)}>
        Save answer <kbd>Enter</kbd>
      </button>
    </form>
  );
}
