import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Answers, SavedAnswer } from "../../src/answer-schemas.js";
import type { Status } from "../../src/schemas.js";
import { address } from "../api.js";
import { useJob, useLoad } from "../hooks.js";
import { Await, Choice, enterSubmits, Notices, Problem, submitting, JobProgress } from "../parts.js";
import { Player, usePlayback, WithRecording } from "../player/player.js";
import { SpanFields } from "../player/span-fields.js";
import type { LiveDetails } from "../player/watch.js";
import { endsOf, NO_ENDS, readEnds } from "../time.js";
import { Evidence, EvidenceLane } from "./evidence.js";
import { History } from "./history.js";
import { Phases } from "./phases.js";

const FRAMES = [["", "Default"], ...["8", "16", "32", "64", "128"].map((count) => [count, count] as const)] as const;

function AskPanel({ details, classifier }: { details: LiveDetails; classifier: boolean }): VNode {
  const { recording, duration } = details;
  const [playback, job] = [usePlayback(), useJob<SavedAnswer>("api/answers")];
  const history = useLoad<Answers>(address("api/answers", { recording }), `${details.version} ${details.stale}`);
  const [[question, setQuestion], [ends, setEnds], [frames, setFrames]] = [
    useState(""),
    useState(NO_ENDS),
    useState(""),
  ];
  const [shownId, setShownId] = useState<string>();
  const answers = history.value?.answers ?? [];
  const shown = answers.find(({ id }) => id === shownId) ?? answers[0];
  const { span, problem } = readEnds(ends, duration);
  const ready = question.trim() !== "" && !problem && !job.progress;

  async function ask(): Promise<void> {
    const answer =
      ready && (await job.start({ recording, question, span, frames: frames ? Number(frames) : undefined }));
    if (!answer) return;
    setQuestion((typed) => (typed === question ? "" : typed));
    setShownId(answer.id);
    history.reload();
  }

  return (
    <div class="columns">
      <section class="card" aria-label="Recording">
        <h2>{recording}</h2>
        <Player details={details} playback={playback} chosen={span}>
          {classifier && (
            <Phases
              key={details.version}
              details={details}
              onChoose={(phase) => {
                setEnds(endsOf(phase));
                playback.current!.seek(phase.from);
              }}
            />
          )}
          {shown && !shown.unvouched && <EvidenceLane answer={shown} duration={duration} />}
        </Player>
        {shown?.frames.length ? (
          <Evidence
            answer={shown}
            details={{ ...details, stale: details.stale || history.value?.version !== details.version }}
            playback={playback}
          />
        ) : (
          <Notices notices={details.notices} />
        )}
      </section>
      <div class="stack">
        <form class="card" onSubmit={submitting(ask)}>
          <label class="field">
            <span>Question</span>
            <textarea
              rows={2}
              placeholder="Which instruments appear?"
              value={question}
              onKeyDown={enterSubmits}
              onInput={({ currentTarget }) => setQuestion(currentTarget.value)}
            />
          </label>
          <div class="row">
            <SpanFields ends={ends} onChange={setEnds} playback={playback} />
          </div>
          <div class="row">
            <Choice label="Frames to sample" value={frames} options={FRAMES} onChange={setFrames} />
            {(span ?? problem) && (
              <button type="button" onClick={() => setEnds(NO_ENDS)}>
                Clear span
              </button>
            )}
            <button class="primary" disabled={!ready}>
              Ask
            </button>
          </div>
          <Problem failure={problem ? { message: problem } : job.failure} />
          {job.progress && <JobProgress progress={job.progress} cancel={job.cancel} />}
        </form>
        <Await loaded={history} label="Reading the history">
          {({ notices }) => (
            <>
              <Notices notices={notices} />
              <History
                recording={recording}
                answers={answers}
                shown={shown}
                onShow={setShownId}
                onPlay={(own) => playback.current!.playExcerpt(own)}
                onDeleted={history.reload}
              />
            </>
          )}
        </Await>
      </div>
    </div>
  );
}

export function AskView({ path, status }: { path: string; status: Status }): VNode {
  return (
    <WithRecording path={path}>
      {(details) => <AskPanel details={details} classifier={status.classifier} />}
    </WithRecording>
  );
}
