// What an answer says, and where that came from.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SavedAnswer } from "../../src/answer-schemas.js";
import type { Span } from "../../src/schemas.js";
import { spanText } from "../time.js";

const SPANS_AT_FIRST = 6;

const SOURCES: Record<SavedAnswer["source"], string> = {
  labels: "From labels",
  timeline: "From a predicted timeline",
  model: "From a validated model",
  none: "Not established",
};

function accuracyText({ label, operations, precision, recall }: NonNullable<SavedAnswer["accuracy"]>[number]): string {
  const scores = Object.entries({ precision, recall }).flatMap(([name, score]) =>
    score === null ? [] : `${name} ${Math.round(score)}%`,
  );
  if (scores.length === 0) return `${label}: not measured`;
  return `${label}: ${scores.join(", ")}, on ${operations} unseen ${operations === 1 ? "operation" : "operations"}`;
}

interface Props {
  answer: SavedAnswer;
  onPlay: (span: Span) => void;
}

function Spans({ answer: { evidence, unvouched }, onPlay }: Props): VNode {
  const [limit, setLimit] = useState(SPANS_AT_FIRST);
  return (
    <dd class="spans">
      {evidence.slice(0, limit).map(({ from, to, label }) => (
        <button type="button" disabled={unvouched !== undefined} onClick={() => onPlay({ from, to })}>
          {label} {spanText({ from, to })}
        </button>
      ))}
      {evidence.length > limit && (
        <button type="button" class="quiet" onClick={() => setLimit(Infinity)}>
          {evidence.length - limit} more
        </button>
      )}
    </dd>
  );
}

export function AnswerBody({ answer, onPlay }: Props): VNode {
  const { source, withdrawn, guess, reading, accuracy = [], evidence, view } = answer;
  return (
    <>
      <p class={`source ${source}`}>{withdrawn ? "Withdrawn" : SOURCES[source]}</p>
      <p class="prose">{answer.answer}</p>
      {guess !== undefined && (
        <p class="guess prose">
          <strong class="unverified">Unverified guess</strong>
          {guess || "(The model wrote nothing.)"}
        </p>
      )}
      <dl>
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
            <Spans answer={answer} onPlay={onPlay} />
          </>
        )}
      </dl>
    </>
  );
}
