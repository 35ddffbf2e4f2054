import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { address } from "../api.js";
import { useLoad } from "../hooks.js";
import { Choice, enterSubmits, Problem, submitting } from "../parts.js";
import type { PlaybackRef } from "../player/player.js";
import { SpanFields } from "../player/span-fields.js";
import type { LiveDetails } from "../player/watch.js";
import { linkTo } from "../route.js";
import { NO_ENDS, readEnds, spanText } from "../time.js";
import type { Asking } from "./asking.js";

const FRAMES = [["", "Default"], ...["8", "16", "32", "64", "128"].map((count) => [count, count] as const)] as const;

export function NextSteps(): VNode {
  return (
    <p class="chips">
      <a class="button" href={linkTo("label")}>
        Label this operation
      </a>
      <a class="button" href={linkTo("learn")}>
        Train a model
      </a>
    </p>
  );
}

/** Those that have not been asked yet. There are fewer once a conversation is under way. */
export function Suggestions(props: { details: LiveDetails; asked: string[]; asking: Asking }): VNode | null {
  const { details, asked, asking } = props;
  const { recording, version } = details;
  const { value, loading } = useLoad<{ questions: string[] }>(
    address("api/questions/suggested", { recording }),
    version,
  );
  if (!value || loading) return null;
  if (value.questions.length === 0 && asked.length === 0) {
    return (
      <>
        <p>
          Answers are worked out from labels or predictions, and this operation has none to go by. A model can only
          guess.
        </p>
        <NextSteps />
      </>
    );
  }
  const fresh = value.questions.filter((own) => !asked.includes(own)).slice(0, asked.length > 0 ? 2 : undefined);
  return (
    <p class="chips" role="group" aria-label="Suggestions">
      {fresh.map((question) => (
        <button
          key={question}
          type="button"
          onClick={() => asking.isSending || void asking.send({ recording, question })}
        >
          {question}
        </button>
      ))}
    </p>
  );
}

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  asking: Asking;
  /** A follow-up needs the answer before it. */
  isBusy: boolean;
  isFirst: boolean;
}

export function Composer({ details: { recording, duration }, playback, asking, isBusy, isFirst }: Props): VNode {
  const { question, ends, frames } = asking.typed;
  const { span, problem } = readEnds(ends, duration);
  const [isOpen, setOpen] = useState(false);
  const isReady = question.trim() !== "" && !problem && !isBusy;
  const ask = (): unknown =>
    isReady && asking.send({ recording, question, span, frames: frames ? Number(frames) : undefined });
  return (
    <form class="composer" onSubmit={submitting(ask)}>
      <Problem failure={problem ? { message: problem } : asking.failure} />
      <div class="row">
        <textarea
          rows={2}
          maxLength={10_000}
          aria-label="Question"
          placeholder={isFirst ? "Ask about this operation" : "Ask more, such as “What came after that?”"}
          value={question}
          onKeyDown={enterSubmits}
          onInput={({ currentTarget }) => asking.type({ question: currentTarget.value })}
        />
        <button class="primary" disabled={!isReady}>
          Ask
        </button>
      </div>
      <div class="row">
        <button type="button" class="quiet" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <span aria-hidden="true">{isOpen ? "▾" : "▸"}</span> About {span ? spanText(span) : "the whole recording"}
        </button>
        {(span ?? problem) && (
          <button type="button" class="quiet" onClick={() => asking.type({ ends: NO_ENDS })}>
            Clear span
          </button>
        )}
      </div>
      {isOpen && (
        <>
          <div class="row">
            <SpanFields ends={ends} onChange={(changed) => asking.type({ ends: changed })} playback={playback} />
          </div>
          <Choice
            label="Frames for a model to look at"
            value={frames}
            options={FRAMES}
            onChange={(count) => asking.type({ frames: count })}
          />
        </>
      )}
    </form>
  );
}
