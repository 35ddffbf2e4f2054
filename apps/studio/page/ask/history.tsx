import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SavedAnswer } from "../../src/answer-schemas.js";
import type { Span } from "../../src/schemas.js";
import { address, download, request, type Failure } from "../api.js";
import { Notices, once, Problem, submitting } from "../parts.js";
import { spanText } from "../time.js";
import { AnswerBody } from "./answer.js";

interface Props {
  recording: string;
  answers: readonly SavedAnswer[];
  shown: SavedAnswer | undefined;
  onShow: (id: string) => void;
  onPlay: (span: Span) => void;
  onDeleted: () => void;
}

const when = (asked: string): string =>
  new Date(asked).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function History({ recording, answers, shown, onShow, onPlay, onDeleted }: Props): VNode {
  const [failure, setFailure] = useState<Failure>();
  if (answers.length === 0)
    return <p class="muted">Nothing has been asked about this recording yet. Its answers will be kept here.</p>;
  const reportOf = (id: string): string => address(`api/answers/${id}/report`, { recording });
  const remove = (id: string): void => {
    if (!confirm("Delete this answer from the history?")) return;
    request(address(`api/answers/${id}`, { recording }), { method: "DELETE" }).then(onDeleted, setFailure);
  };
  return (
    <section class="stack" aria-label="Answers">
      <Problem failure={failure} />
      {answers.map((answer) => {
        const { id, question, span, asked, notices, unvouched, frames } = answer;
        return (
          <article key={id} class={`card answer ${id === shown?.id ? "current" : ""}`}>
            <h3>{question}</h3>
            <AnswerBody
              answer={answer}
              onPlay={(own) => {
                onShow(id);
                onPlay(own);
              }}
            />
            <Notices notices={id === shown?.id || frames.length === 0 ? notices : unvouched ? [unvouched] : []} />
            <div class="row">
              <small class="muted">
                {spanText(span)} · {when(asked)}
              </small>
              {id !== shown?.id && !unvouched && frames.length > 0 && (
                <button type="button" class="quiet" onClick={() => onShow(id)}>
                  Show its frames
                </button>
              )}
              <a
                class="button quiet"
                href={reportOf(id)}
                onClick={submitting(() => download(reportOf(id), `answer-${id.slice(0, 8)}.html`).catch(setFailure))}
              >
                Export report
              </a>
              <button type="button" class="quiet" onClick={once(() => remove(id))}>
                Delete
              </button>
            </div>
          </article>
        );
      })}
    </section>
  );
}
