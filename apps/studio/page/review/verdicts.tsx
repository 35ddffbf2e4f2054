// What each reviewer said of a pair, and the ways to settle a dispute among them.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Shown, Wording } from "../../src/reviews/schemas.js";
import { once } from "../parts.js";
import { VERDICTS } from "./words.js";

type Others = NonNullable<Shown["others"]>;

interface Props extends Others {
  isDisputed: boolean;
  /** Null rejects the pair. */
  settle: (wording: Wording | null) => void;
  reword: () => void;
}

function headline({ reviewer, verdict, settles, at }: Others["verdicts"][number]): string {
  if (!settles) return `${reviewer} ${VERDICTS[verdict]} it`;
  const how = { accept: "keep the original", edit: "use this wording", reject: "reject it" }[verdict];
  return `Settled by ${reviewer}${at ? ` on ${new Date(at).toLocaleDateString()}` : ""}: ${how}`;
}

export function Verdicts({ original, verdicts, isDisputed, settle, reword }: Props): VNode {
  const [isReopened, setReopened] = useState(false);
  const isOpen = isDisputed || isReopened;
  const choice = (name: string, wording: Wording | null, label?: string): VNode => (
    <button
      type="button"
      aria-label={label}
      onClick={once(() => {
        setReopened(false);
        settle(wording);
      })}
    >
      {name}
    </button>
  );
  const words = ({ question, reference }: Wording): VNode => (
    <p class="prose wording">{question === original.question ? reference : `${question}\n${reference}`}</p>
  );
  return (
    <section class="review-verdicts" aria-label="Verdicts">
      <ul>
        {verdicts.map((own) => (
          <li key={own.key}>
            <div>
              <strong>{headline(own)}</strong> {own.overruled && <small class="muted">(since settled)</small>}
              {(own.wording.question !== original.question || own.wording.reference !== original.reference) &&
                words(own.wording)}
              {own.comment && <p class="prose muted">“{own.comment}”</p>}
            </div>
            {isOpen &&
              own.verdict === "edit" &&
              choice("Use this wording", own.wording, `Use this wording, by ${own.reviewer}`)}
          </li>
        ))}
        {isOpen && (
          <li>
            <div>
              <strong>The original</strong>
              {words(original)}
            </div>
            {choice("Keep the original", original)}
          </li>
        )}
      </ul>
      {isOpen ? (
        <div class="actions">
          <button type="button" onClick={reword}>
            Write other wording
          </button>
          {choice("Leave the pair out", null)}
          <small class="muted">Your choice settles it, under your name.</small>
        </div>
      ) : (
        verdicts.some(({ settles }) => settles) && (
          <button type="button" class="quiet" onClick={() => setReopened(true)}>
            Settle it differently
          </button>
        )
      )}
    </section>
  );
}
