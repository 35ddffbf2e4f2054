import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SavedAnswer } from "../../src/answer-schemas.js";
import type { Span } from "../../src/schemas.js";
import { address, download, request, type Failure } from "../api.js";
import { refresh } from "../hooks.js";
import { Notices, once, Problem } from "../parts.js";
import type { PlaybackRef } from "../player/player.js";
import type { LiveDetails } from "../player/watch.js";
import { dateText, spanText } from "../time.js";
import { AnswerBody } from "./answer.js";
import { NextSteps } from "./composer.js";
import { SampledFrames } from "./evidence.js";
import { inStudioWords } from "./words.js";

interface Props {
  answer: SavedAnswer;
  details: LiveDetails;
  playback: PlaybackRef;
  /** Whether the timeline shows its evidence. */
  isShown: boolean;
  onShow: () => void;
  onPlay: (span: Span) => void;
}

/** A question and its answer. */
export function Turn({ answer, details, playback, isShown, onShow, onPlay }: Props): VNode {
  const { id, question, span, asked, notices, unvouched, withdrawn, frames, evidence, source, reading } = answer;
  const { recording, duration } = details;
  const [failure, setFailure] = useState<Failure>();
  function exportReport(): void {
    setFailure(undefined);
    download(address(`api/answers/${id}/report`, { recording }), `answer-${id.slice(0, 8)}.html`).catch(setFailure);
  }
  function remove(): void {
    if (!confirm("Delete this answer from the history?")) return;
    request(address(`api/answers/${id}`, { recording }), { method: "DELETE" }).then(
      () => refresh("api/answers"),
      setFailure,
    );
  }
  const said = isShown || frames.length === 0 ? notices : unvouched ? [unvouched] : [];
  const isWhole = span.from === 0 && span.to >= duration;
  return (
    <article class="turn">
      <h2 class="asked">{question}</h2>
      <div class={`card reply ${isShown ? "current" : ""}`}>
        <AnswerBody
          answer={answer}
          onPlay={(own) => {
            onShow();
            onPlay(own);
          }}
        />
        {isShown && source === "none" && !withdrawn && !reading && <NextSteps />}
        <Notices notices={said.map(inStudioWords)} />
        {isShown && !unvouched && frames.length > 0 && (
          <SampledFrames answer={answer} details={details} playback={playback} />
        )}
        <Problem failure={failure} />
        <div class="actions">
          <small class="muted">{isWhole ? dateText(asked) : `${spanText(span)} · ${dateText(asked)}`}</small>
          {!isShown && !unvouched && frames.length + evidence.length > 0 && (
            <button type="button" class="quiet" onClick={onShow}>
              {frames.length > 0 ? "Show its frames" : "Show on the timeline"}
            </button>
          )}
          <button type="button" class="quiet" onClick={once(exportReport)}>
            Export report
          </button>
          <button type="button" class="quiet" onClick={once(remove)}>
            Delete
          </button>
        </div>
      </div>
    </article>
  );
}
