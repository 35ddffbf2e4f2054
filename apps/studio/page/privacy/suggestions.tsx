// Going through what the screening suggests, one by one.
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Suggestion } from "../../src/privacy/schemas.js";
import type { Span } from "../../src/schemas.js";
import { useKeys } from "../hooks.js";
import { Notices, once, Problem, submitting } from "../parts.js";
import { useTimeWindow } from "../player/lanes.js";
import { SpanFields } from "../player/span-fields.js";
import { lengthText, spanText } from "../time.js";
import { extentText, readSketch, sketchOf } from "./extent.js";
import { Started } from "./jobs.js";
import { focusRegion, RegionFields } from "./region.js";
import type { Work } from "./work.js";

/** Seconds that are played on each side. */
const EDGE = 2;

const timeOf = ({ span, seen }: Suggestion): Span => span ?? seen!;

const NOT_LOOKED_FOR =
  "This studio cannot recognise footage from outside the body, so it looked only for text. Go through the recording yourself.";

function Current({ work, suggestion }: { work: Work; suggestion: Suggestion }): VNode {
  const { details, playback, saving, sketches, waiting, choose } = work;
  const { reveal } = useTimeWindow();
  const { id } = suggestion;
  const sketch = sketches.all[id] ?? sketchOf(suggestion);
  const { problem, ...extent } = readSketch(sketch, details, suggestion);
  const span = extent.span ?? timeOf(suggestion);
  const place = waiting.indexOf(suggestion);

  const around = (from: number, to: number): Span => ({
    from: Math.max(0, from - EDGE),
    to: Math.min(details.duration, to + EDGE),
  });
  const play = (from: number, to: number): void => playback.current.playExcerpt(around(from, to));
  const go = (steps: number): void => choose(waiting.at((place + steps) % waiting.length)!);
  function next(): void {
    sketches.set(id, undefined);
    go(1);
  }
  const canAccept = !!(extent.span ?? extent.mask);
  function accept(): void {
    if (canAccept) saving.decide(suggestion, "accepted", extent, next);
  }
  const dismiss = (): void => saving.decide(suggestion, "dismissed", undefined, next);
  useKeys({ a: accept, d: dismiss, n: () => go(1), p: () => go(-1), r: () => play(span.from, span.to) });
  useKeys(sketch.mask ? { m: focusRegion } : {});

  useEffect(() => {
    if (work.keepsMoment()) return;
    reveal(around(span.from, span.to));
    // Its ends are margins, which show nothing amiss.
    playback.current.seek(suggestion.span ? (span.from + span.to) / 2 : span.from);
  }, [id]);

  return (
    <form
      class="card"
      aria-label="Suggestion"
      onSubmit={submitting(accept)}
      // A key that is held down must not decide the ones that follow, unseen.
      onKeyDown={(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
    >
      <div class="row heading">
        <h2 aria-live="polite">
          {suggestion.span ? "Outside the body?" : "Burnt-in text?"}{" "}
          <span class="muted">
            {place + 1} of {waiting.length}
          </span>
        </h2>
        <button type="button" class="quiet" onClick={() => go(-1)}>
          Back <kbd>P</kbd>
        </button>
        <button type="button" class="quiet" onClick={() => go(1)}>
          Next <kbd>N</kbd>
        </button>
      </div>
      {sketch.ends && (
        <div class="row">
          <SpanFields ends={sketch.ends} onChange={(ends) => sketches.set(id, { ends })} playback={playback} />
        </div>
      )}
      {sketch.mask && <RegionFields draft={sketch.mask} onDraft={(mask) => sketches.set(id, { mask })} />}
      <Problem failure={problem ? { message: problem } : undefined} />
      <div class="row wrapped">
        <button type="button" class="quiet" onClick={() => play(span.from, span.to)}>
          Play it <kbd>R</kbd>
        </button>
        <button type="button" class="quiet" onClick={() => play(span.from, span.from)}>
          Its start
        </button>
        <button type="button" class="quiet" onClick={() => play(span.to, span.to)}>
          Its end
        </button>
        {sketches.all[id] && (
          <button type="button" class="quiet" onClick={() => sketches.set(id, undefined)}>
            As suggested
          </button>
        )}
      </div>
      <div class="row halves">
        <button
          class="primary"
          aria-disabled={!canAccept}
          onClick={(event) => event.detail > 1 && event.preventDefault()}
        >
          Accept and hide <kbd>A</kbd>
        </button>
        <button type="button" onClick={once(dismiss)}>
          Dismiss <kbd>D</kbd>
        </button>
      </div>
      <small class="muted">
        {suggestion.span ? (
          <>
            It lasts {lengthText(span.to - span.from)}. To adjust it first, drag its ends on the timeline, type them, or
            press <kbd>I</kbd> or <kbd>O</kbd> at a frame.
          </>
        ) : (
          <>
            Seen {spanText(span, 0)}, and masked in every frame. Drag its corners, or press <kbd>M</kbd> and use the
            arrows, with Shift to resize.
          </>
        )}
      </small>
    </form>
  );
}

function Decided({ work: { privacy, saving, waiting } }: { work: Work }): VNode | null {
  const decided = privacy!.suggestions.filter((own) => !waiting.includes(own));
  if (decided.length === 0) return null;
  const row = (own: Suggestion): VNode => {
    const pending = saving.pending.findLast(({ body }) => body.suggestion?.id === own.id);
    const words = { accepted: `Accepted by ${own.author}`, dismissed: `Dismissed by ${own.author}` };
    const told = own.status === "accepted" || own.status === "dismissed" ? words[own.status] : "Already hidden";
    return (
      <li key={own.id} class="row">
        <span>
          {own.span ? spanText(own.span) : `Text, ${extentText(own)}`}
          <small class="muted">{pending ? (pending.failure ? "Not saved" : "Saving…") : told}</small>
        </span>
        {own.status === "dismissed" && !pending && (
          <button
            type="button"
            class="quiet"
            aria-label={`Reopen ${extentText(own)}`}
            onClick={once(() => saving.decide(own, "reopened"))}
          >
            Reopen
          </button>
        )}
      </li>
    );
  };
  return (
    <section class="card" aria-label="Decided">
      <h2>Decided</h2>
      <ul class="hidden-list">{decided.map(row)}</ul>
    </section>
  );
}

/** Leads to the suggestions, from wherever a recording that has none yet is opened. */
export function FirstLook({ work: { details, screener, showStep } }: { work: Work }): VNode {
  function start(): void {
    if (!screener.busy) screener.start(details.recording);
    showStep("suggestions");
  }
  return (
    <button type="button" class="primary" onClick={once(start)}>
      {screener.busy ? "Looking for what to hide…" : "Look for what to hide"}
    </button>
  );
}

export function Suggestions({ work }: { work: Work }): VNode {
  const { details, privacy, current, screener, showStep } = work;
  const screening = privacy?.screening;
  // The buttons that decided the last one have gone, and the focus must not be lost with them.
  const onward = useRef<HTMLButtonElement>(null);
  const hadOne = useRef(false);
  useEffect(() => {
    if (hadOne.current && !current && document.activeElement === document.body) onward.current?.focus();
    hadOne.current = current !== undefined;
  }, [current]);
  return (
    <>
      {current && <Current work={work} suggestion={current} />}
      {screening && !current && (
        <section class="card" aria-label="Nothing waits">
          <h2>{privacy.suggestions.length > 0 ? "No suggestion is left" : "Nothing was suggested"}</h2>
          <p class="muted">Look through the rest yourself, hide whatever was missed, and then mark it as checked.</p>
          <button ref={onward} type="button" onClick={once(() => showStep("share"))}>
            Go on to check it
          </button>
        </section>
      )}
      {screening && <Notices notices={[...(screening.lookedOutside ? [] : [NOT_LOOKED_FOR]), screening.caveat]} />}
      {privacy && <Decided work={work} />}
      <section class="card" aria-label="Looking for what to hide">
        {!screening && (
          <p>
            The studio looks at every frame for footage from outside the body, and for names and other text in the
            picture. You then decide what to hide.
          </p>
        )}
        <Started starter={screener}>
          <button
            type="button"
            class={screening ? "" : "primary"}
            disabled={screener.busy}
            onClick={() => screener.start(details.recording)}
          >
            {screening ? "Look again" : "Look for what to hide"}
          </button>
          <button type="button" disabled={screener.busy} onClick={() => screener.start()}>
            Look in all recordings
          </button>
        </Started>
      </section>
    </>
  );
}
