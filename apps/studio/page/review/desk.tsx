// The whole list is in the page, so a key moves to the next pair at once, and the next key is that pair's.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Marks, MarksQuery, Queue } from "../../src/reviews/schemas.js";
import { useKeys, type LoadState } from "../hooks.js";
import { Problem } from "../parts.js";
import { Clip, usePlayback } from "../player/player.js";
import { currentRoute, setParams } from "../route.js";
import { FilterBar, isToDo, useFilter, useListed } from "./filter.js";
import { GoldenForm } from "./golden-form.js";
import { PairList } from "./list.js";
import { Progress } from "./progress.js";
import { RatingForm } from "./rating-form.js";
import { hasDraft, isDone, useWork, type FormProps } from "./work.js";

const TITLES = { rate: "Rating", golden: "Writing golden answers", verdicts: "Everyone's verdicts" };
const SAVING = { nothing: "", saving: "Saving…", failed: "Not saved", saved: "Saved" };

/** State that the address follows, since a browser ignores changes of address that come as fast as keys can. */
function useNumber(first: () => number): [number, (number: number) => void] {
  const linked = (): number | undefined => Math.floor(Number(currentRoute().params.pair)) || undefined;
  const [number, setNumber] = useState(() => linked() ?? first());
  useLayoutEffect(() => {
    setParams({ pair: number });
    const follow = (): void => setNumber(linked() ?? number);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [number]);
  return [number, setNumber];
}

interface MessageProps extends Pick<FormProps, "work" | "step"> {
  title: string;
  children: VNode | string;
}

function Message({ work, title, step, children }: MessageProps): VNode {
  const pages = { pagedown: () => step(1), pageup: () => step(-1) };
  // One who writes golden answers may still be typing, and no letter may lead them into another pair's box.
  useKeys(work.mode === "golden" ? pages : { ...pages, j: pages.pagedown, k: pages.pageup });
  return (
    <section class="card" aria-label="Review">
      <h2>{title}</h2>
      <p class="muted">{children}</p>
    </section>
  );
}

interface Props {
  query: MarksQuery;
  queue: Queue;
  marks: Marks;
  failed: Pick<LoadState<unknown>, "failure" | "reload">;
}

export function Desk({ query, queue, marks, failed }: Props): VNode {
  const work = useWork(query, marks);
  const filter = useFilter();
  const listed = useListed(work, queue, filter);
  const playback = usePlayback();
  const isGolden = query.mode === "golden";
  const end = queue.pairs.length + 1;
  const left = listed.filter((own) => isToDo(work, own));
  const isBrowsing = query.mode === "verdicts" || filter.show !== "";
  const [number, go] = useNumber(() => (isBrowsing ? listed : left)[0]?.number ?? end);
  const pair = queue.pairs[number - 1];
  const step: FormProps["step"] = (by) => {
    const stops = listed.filter(({ id, withdrawn }) => !withdrawn && !work.markOf(id).closed).map((own) => own.number);
    go(by > 0 ? (stops.find((own) => own > number) ?? end) : (stops.findLast((own) => own < number) ?? number));
  };
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => scroller.current!.scrollTo(0, 0), [number]);
  const play = (): void => playback.current.toggle();
  const done = listed.filter(({ id }) => isDone(work, id)).length;
  const saving =
    work.saving === "failed" || !pair || !hasDraft(work, pair.id) ? SAVING[work.saving] : "Draft kept, not saved";

  function panel(): VNode {
    if (pair?.withdrawn) {
      return (
        <Message title="This pair is withdrawn" work={work} step={step}>
          Its footage has been hidden, so it needs no review.
        </Message>
      );
    }
    if (pair) {
      const Form = isGolden ? GoldenForm : RatingForm;
      const title = new Map(queue.tasks).get(pair.task ?? "");
      return <Form key={pair.id} {...{ work, pair, title, step, play }} />;
    }
    if (left.length > 0) {
      return (
        <Message title="That was the last pair" work={work} step={step}>
          <button type="button" onClick={() => go(left[0]!.number)}>
            Go to the first of the {left.length} that are left
          </button>
        </Message>
      );
    }
    return (
      <Message
        title={listed.length > 0 ? "You have finished these pairs" : "There is nothing to review here"}
        work={work}
        step={step}
      >
        {isGolden && listed.length === 0
          ? "Golden answers are for pairs of the test side whose answers you have not been shown."
          : "Reviews change the set once they are applied."}
      </Message>
    );
  }

  return (
    <div class="review">
      <div class="review-top">
        <FilterBar work={work} queue={queue} filter={filter} go={go} />
        <div class="field">
          <span>{TITLES[query.mode]}</span>
          <button type="button" onClick={() => setParams({ mode: undefined })}>
            Do something else
          </button>
        </div>
      </div>
      <section class="review-clip" aria-label="Clip">
        {pair && !pair.withdrawn && <Clip footage={pair} playback={playback} />}
      </section>
      <div class="review-pairs">
        <div class="actions">
          <progress aria-label="Your progress" max={done + left.length || 1} value={done} />
          <small class="muted">
            {done} done, {left.length} to do, of {listed.length} listed
          </small>
        </div>
        <PairList work={work} listed={listed} current={number} go={go} />
      </div>
      <div class="review-side">
        <div class="actions">
          <button type="button" onClick={() => step(-1)}>
            Previous <kbd>{isGolden ? "PgUp" : "K"}</kbd>
          </button>
          <button type="button" disabled={!pair} onClick={() => step(1)}>
            Next <kbd>{isGolden ? "PgDn" : "J"}</kbd>
          </button>
          <strong>{pair && `Pair ${number} of ${queue.pairs.length}`}</strong>
          <span class={`last save-state ${work.saving}`} role="status">
            {saving}
          </span>
        </div>
        <Problem failure={failed.failure} retry={failed.reload} />
        <div class="review-scroll" ref={scroller}>
          {panel()}
          <Progress work={work} tasks={queue.tasks} unapplied={marks.unapplied} />
        </div>
      </div>
    </div>
  );
}
