import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Answers, SavedAnswer } from "../../src/answer-schemas.js";
import { isOpen } from "../../src/board/is-open.js";
import type { Job } from "../../src/board/schemas.js";
import type { Span } from "../../src/schemas.js";
import { useLoad, type LoadState } from "../hooks.js";
import { Await, Notices } from "../parts.js";
import type { PlaybackRef } from "../player/player.js";
import type { LiveDetails } from "../player/watch.js";
import type { Asking } from "./asking.js";
import { Composer, Suggestions } from "./composer.js";
import { Running, Unanswered } from "./pending.js";
import { Turn } from "./turn.js";

const POLL_MILLISECONDS = 300;

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  history: LoadState<Answers>;
  asking: Asking;
  shown: SavedAnswer | undefined;
  onShow: (id: string) => void;
  onPlay: (span: Span) => void;
}

/** Oldest first, with the next question at the bottom. */
export function Conversation({ details, playback, history, asking, shown, onShow, onPlay }: Props): VNode {
  const answers = history.value?.answers.toReversed() ?? [];
  const isAnswered = (id: string): boolean => answers.some((own) => own.id === id);
  // Sooner than the tray asks, while an answer is awaited.
  const board = useLoad<{ jobs: Job[] }>("api/jobs", "", {
    every: asking.sent.length > 0 ? POLL_MILLISECONDS : undefined,
  });
  const jobs = board.value?.jobs.filter(({ kind, recording }) => kind === "ask" && recording === details.recording);
  const running = jobs?.filter((job) => isOpen(job) && !isAnswered(job.id)).reverse() ?? [];
  const unanswered = jobs && history.value ? asking.sent.filter(({ id }) => !isAnswered(id)) : [];
  useLayoutEffect(() => {
    for (const { id } of asking.sent) if (isAnswered(id)) asking.forget(id);
  });

  // The latest turn is brought into sight from its start, since it may be taller than the panel.
  const turns = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const latest = turns.current!.querySelector<HTMLElement>(".turn:last-of-type");
    turns.current!.scrollTop = latest?.offsetTop ?? 0;
  }, [answers.at(-1)?.id, running.length, unanswered.length]);

  const checked = { ...details, stale: details.stale || history.value?.version !== details.version };
  const isBusy = asking.isSending || running.some((job) => asking.sent.some(({ id }) => id === job.id));
  return (
    <>
      <section class="scrolling" aria-label="Answers" ref={turns} tabIndex={0}>
        <Notices notices={details.notices} />
        <Await loaded={history} label="Reading the history">
          {({ notices }) => <Notices notices={notices} />}
        </Await>
        {answers.map((answer) => (
          <Turn
            key={answer.id}
            answer={answer}
            details={checked}
            playback={playback}
            isShown={answer === shown}
            onShow={() => onShow(answer.id)}
            onPlay={onPlay}
          />
        ))}
        {unanswered.map((sent) => (
          <Unanswered key={sent.id} sent={sent} job={jobs!.find(({ id }) => id === sent.id)} asking={asking} />
        ))}
        {running.map((job) => (
          <Running key={job.id} job={job} asking={asking} />
        ))}
        {history.value && running.length === 0 && (
          <Suggestions details={details} asked={answers.map(({ question }) => question)} asking={asking} />
        )}
      </section>
      <p class="unseen" role="status">
        {answers.length > 0 && `Answer ${answers.length} is ready.`}
      </p>
      <Composer details={details} playback={playback} asking={asking} isBusy={isBusy} isFirst={answers.length === 0} />
    </>
  );
}
