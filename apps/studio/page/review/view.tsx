import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { ReviewPosition, PairQuery } from "../../src/reviews/schemas.js";
import { address, post, type Failure } from "../api.js";
import { useKeys, useLoad } from "../hooks.js";
import { useLocalStorage } from "../storage.js";
import { Await, Choice, Empty, focus, Problem, submitting } from "../parts.js";
import { Clip, usePlayback } from "../player/player.js";
import { GoldenForm } from "./golden-form.js";
import { Progress } from "./progress.js";
import { RatingForm, type FormProps } from "./rating-form.js";

const MODES = [
  ["rate", "Rate the set's answers"],
  ["golden", "Write golden answers"],
] as const;
const SCOPES = [
  ["all", "All pairs"],
  ["sample", "A 1% sample"],
  ["test", "The test side"],
] as const;

function ReviewPanel({ query }: { query: PairQuery }): VNode {
  const [[place, setPlace], playback] = [useState<Partial<Pick<PairQuery, "position" | "towards">>>(), usePlayback()];
  const [outcome, setOutcome] = useState<{ text?: string; failure?: { message: string }; retry?: () => void }>({});
  const [[leaving, setLeaving], saves] = [useState(false), useRef(Promise.resolve())];
  const loaded = useLoad<ReviewPosition>(address("api/reviews/pair", { ...query, ...place }));
  const at = loaded.value;
  // Keys that are pressed between two pairs must not land on the one that was left.
  const settled = !loaded.loading && !leaving;
  const go = (position: number | undefined, towards?: "start"): void => {
    setPlace({ position, towards });
    loaded.reload();
  };
  const step = (by: number): void => {
    if (at && settled && at.position + by >= 0 && at.position + by <= at.total)
      void saves.current.then(() => go(at.position + by, by < 0 ? "start" : undefined));
  };
  useKeys({ j: () => step(1), k: () => step(-1), p: () => playback.current?.toggle() });

  const save: FormProps["save"] = (judgement, finished) => {
    const { id, question, reference } = at!.pair!;
    setOutcome({ text: "Saving…" });
    setLeaving(finished);
    // In order, since a later review replaces an earlier one.
    saves.current = saves.current.then(async () => {
      try {
        await post("api/reviews", {
          set: query.set,
          reviewer: query.reviewer,
          pair: { id, question, reference },
          ...judgement,
        });
        setOutcome({ text: `Pair ${at!.position + 1} is saved.` });
        if (finished) go(at!.position + 1);
      } catch (failure) {
        setOutcome({
          failure: {
            message: `Pair ${at!.position + 1} was not saved. ${(failure as Failure).message}`,
          },
          retry: () => save(judgement, finished),
        });
      }
      if (finished) setLeaving(false);
    });
  };

  const Form = query.mode === "golden" ? GoldenForm : RatingForm;
  return (
    <Await loaded={loaded} label="Reading the set">
      {({ pair, position, done, total, withdrawn = 0 }) => (
        <>
          <div class="row steps">
            <button type="button" disabled={position === 0} onClick={() => step(-1)}>
              Previous <kbd>K</kbd>
            </button>
            <button type="button" disabled={!pair} onClick={() => step(1)}>
              Next <kbd>J</kbd>
            </button>
            <strong>{pair && `Pair ${position + 1} of ${total}`}</strong>
            <progress aria-label="Your progress" max={total || 1} value={done} />
            <span class="muted">
              {done} of {total} done
            </span>
            <span class="saved" role="status">
              {outcome.text}
            </span>
          </div>
          <Problem failure={outcome.failure} retry={outcome.retry} />
          {pair ? (
            <div class="columns">
              <section class="card" aria-label="Clip">
                <Clip footage={pair} playback={playback} />
              </section>
              <Form key={pair.id} pair={pair} save={(judgement, finished) => settled && save(judgement, finished)} />
            </div>
          ) : (
            <Empty
              title={
                total === 0
                  ? "There is nothing to review here"
                  : done + withdrawn === total
                    ? "You have finished these pairs"
                    : "That was the last pair"
              }
            >
              {total === 0 && "Golden answers are for pairs of the test side whose answers you have not been shown. "}
              {withdrawn > 0 && `Pairs whose footage has been excluded were passed over: ${withdrawn}. `}
              {done + withdrawn < total ? (
                <button type="button" onClick={() => go(undefined)}>
                  Go to the first of the {total - done - withdrawn} that are left
                </button>
              ) : (
                'Reviews take effect with "surgkit data qa apply", or the next build.'
              )}
            </Empty>
          )}
          <Progress set={query.set} after={`${position} ${done}`} />
        </>
      )}
    </Await>
  );
}

export function ReviewView({ path: set }: { path: string }): VNode {
  const [[reviewer, setReviewer], [typed, setTyped]] = [useLocalStorage("reviewer"), useState("")];
  // The mode is not remembered: a pair that is shown for rating can no longer get this reviewer's golden answer.
  const [[mode, setMode], [scope, setScope]] = [useState(""), useLocalStorage("scope", "all")];
  if (!reviewer) {
    return (
      <form class="card narrow" onSubmit={submitting(() => setReviewer(typed.trim()))}>
        <h2>Who is reviewing?</h2>
        <p class="muted">
          Reviews are kept under your name. Use the same one each time, and one that no colleague uses.
        </p>
        <label class="field">
          <span>Your name</span>
          <input required maxLength={100} ref={focus} onInput={({ currentTarget }) => setTyped(currentTarget.value)} />
        </label>
        <button class="primary">Start</button>
      </form>
    );
  }
  const changeReviewer = (
    <button
      type="button"
      class="quiet"
      onClick={() => {
        setReviewer("");
        setMode("");
      }}
    >
      Change reviewer
    </button>
  );
  if (!mode) {
    return (
      <section class="card narrow" aria-label="Mode">
        <h2>What will you do, {reviewer}?</h2>
        <p class="muted">
          If you will do both, write golden answers first. Once you have been shown a pair's answer, you cannot write
          its golden one.
        </p>
        <div class="row verdicts">
          {MODES.map(([own, name]) => (
            <button type="button" onClick={() => setMode(own)}>
              {name}
            </button>
          ))}
        </div>
        {changeReviewer}
      </section>
    );
  }
  // Left in focus, a list would take the keys that review.
  const releasing = (change: (value: string) => void) => (value: string) => {
    change(value);
    (document.activeElement as HTMLElement).blur();
  };
  return (
    <div class="stack">
      <div class="row toolbar">
        <Choice label="Mode" value={mode} options={MODES} onChange={releasing(setMode)} />
        <Choice label="Pairs" value={scope} options={SCOPES} onChange={releasing(setScope)} />
        <span class="muted">
          Reviewing as <strong>{reviewer}</strong>
        </span>
        {changeReviewer}
      </div>
      <ReviewPanel key={`${mode} ${scope}`} query={{ set, reviewer, mode, scope } as PairQuery} />
    </div>
  );
}
