// What an answer says, and where that came from.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Evidence, SavedAnswer } from "../../src/answer-schemas.js";
import { counted } from "../../src/learning/words.js";
import type { Span } from "../../src/schemas.js";
import { percent } from "../learn/accuracy.js";
import { Tag, type Tone } from "../parts.js";
import { spanText } from "../time.js";
import { inStudioWords } from "./words.js";

const SPANS_AT_FIRST = 6;

const SOURCES: Record<SavedAnswer["source"], [Tone, string]> = {
  labels: ["good", "From labels"],
  timeline: ["unsure", "From a predicted timeline"],
  model: ["good", "From a validated model"],
  none: ["plain", "Not established"],
};

function accuracyText({ label, operations, precision, recall }: NonNullable<SavedAnswer["accuracy"]>[number]): string {
  const scores = [
    ...(recall === null ? [] : [`found ${percent(recall)} of it`]),
    ...(precision === null ? [] : [`was right ${percent(precision)} of the time that it said so`]),
  ];
  if (scores.length === 0) return `${label}: not measured`;
  return `${label}: on ${counted(operations, "unseen operation")}, it ${scores.join(", and ")}`;
}

interface SpansProps {
  evidence: Evidence;
  atFirst: number;
  disabled?: boolean;
  onPlay: (span: Span) => void;
}

/** A label may mark an instant, which is played for a moment. */
export const playable = ({ from, to }: Span): Span => ({ from, to: to > from ? to : from + 1 });

export function Spans({ evidence, atFirst, disabled, onPlay }: SpansProps): VNode {
  const [limit, setLimit] = useState(atFirst);
  return (
    <div class="chips">
      {evidence.slice(0, limit).map((span) => (
        <button type="button" class="plays" disabled={disabled} onClick={() => onPlay(playable(span))}>
          {span.label} {spanText(span)}
        </button>
      ))}
      {evidence.length > limit && (
        <button type="button" class="quiet" onClick={() => setLimit(Infinity)}>
          {evidence.length - limit} more
        </button>
      )}
    </div>
  );
}

export function AnswerBody({ answer, onPlay }: { answer: SavedAnswer; onPlay: (span: Span) => void }): VNode {
  const { source, withdrawn, guess, reading, accuracy = [], evidence, view } = answer;
  const [tone, origin] = withdrawn ? (["plain", "Withdrawn"] as const) : SOURCES[source];
  return (
    <>
      <Tag tone={tone}>{origin}</Tag>
      <p class="prose">{inStudioWords(answer.answer)}</p>
      {guess !== undefined && (
        <p class="guessed prose">
          <Tag tone="unsure">Unverified guess</Tag>
          {guess || "(The model wrote nothing.)"}
        </p>
      )}
      <dl class="facts">
        {reading && (
          <>
            <dt>Read as</dt>
            <dd>{reading.text}</dd>
          </>
        )}
        {accuracy.length > 0 && (
          <>
            <dt>Accuracy</dt>
            <dd class="prose">{accuracy.map(accuracyText).join("\n")}</dd>
          </>
        )}
        {evidence.length > 0 && (
          <>
            <dt>{view ? "The model saw" : "Evidence"}</dt>
            <dd>
              <Spans
                evidence={evidence}
                atFirst={SPANS_AT_FIRST}
                disabled={answer.unvouched !== undefined}
                onPlay={onPlay}
              />
            </dd>
          </>
        )}
      </dl>
    </>
  );
}
