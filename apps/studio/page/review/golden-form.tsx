// SurgTEMP 3.2.3's answer from an expert, who is not shown the set's own.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { enterSubmits, focus, submitting } from "../parts.js";
import type { FormProps } from "./rating-form.js";

export function GoldenForm({ pair, save }: FormProps): VNode {
  const [golden, setGolden] = useState(pair.own.golden ?? "");
  return (
    <form class="card" onSubmit={submitting(() => golden.trim() && save({ golden }, true))}>
      <h2 class="prose">{pair.question}</h2>
      <label class="field">
        <span>Your answer</span>
        <textarea
          rows={5}
          ref={focus}
          value={golden}
          onKeyDown={(event) => (event.key === "Escape" ? event.currentTarget.blur() : enterSubmits(event))}
          onInput={({ currentTarget }) => setGolden(currentTarget.value)}
        />
      </label>
      <small class="muted">
        The set's own answer and label are not sent to this page. <kbd>Esc</kbd> leaves the box, and <kbd>P</kbd> then
        plays the clip.
      </small>
      <button class="primary" disabled={!golden.trim()}>
        Save answer <kbd>Enter</kbd>
      </button>
    </form>
  );
}
