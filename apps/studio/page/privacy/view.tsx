import "./style.css";
import type { VNode } from "preact";
import { plainText } from "../../src/board/plain.js";
import type { Span } from "../../src/schemas.js";
import { useKeys } from "../hooks.js";
import { Notices } from "../parts.js";
import { WithRecording } from "../player/player.js";
import type { LiveDetails } from "../player/watch.js";
import { Workspace } from "../player/workspace.js";
import { endsOf, NO_ENDS } from "../time.js";
import { readSketch, sketchOf, type Extent, type Sketch } from "./extent.js";
import { Hidden } from "./hidden.js";
import { DraftLane, SuggestedLane } from "./lanes.js";
import { RegionLayer } from "./region.js";
import { Share } from "./share.js";
import { NEW_MASK, NEW_SPAN } from "./sketches.js";
import { Status } from "./status.js";
import { FirstLook, Suggestions } from "./suggestions.js";
import { STEPS, useWork, type Step, type Work } from "./work.js";

/** What a drag or a key changes. */
interface Target {
  key: string;
  sketch: Sketch;
  first?: Extent;
}

function targetOf(
  { current, editing, sketches }: Work,
  step: Step | undefined,
  kind: keyof Extent,
): Target | undefined {
  const target = (key: string, first?: Extent): Target => ({
    key,
    first,
    sketch: sketches.all[key] ?? (first ? sketchOf(first) : {}),
  });
  if (current) return current[kind] && target(current.id, current);
  if (step === "hidden" && editing?.[kind]) return target(editing.key, editing);
  return target(kind === "span" ? NEW_SPAN : NEW_MASK);
}

function PrivacyWorkspace({ details }: { details: LiveDetails }): VNode {
  const { work, step, problem } = useWork(details);
  const { playback, privacy, sketches, waiting, current, entries, choose, showStep } = work;
  const ofSpan = targetOf(work, step, "span");
  const ofMask = targetOf(work, step, "mask");
  const span = ofSpan && readSketch(ofSpan.sketch, details, ofSpan.first).span;

  function sketch({ key }: Target, change: (last: Sketch | undefined) => Sketch): void {
    sketches.set(key, change);
    if (!current && step !== "hidden") showStep("hidden");
  }
  function setEnd(end: keyof Span, time: number): void {
    const text = endsOf({ from: time, to: time })[end];
    if (ofSpan) sketch(ofSpan, (last) => ({ ends: { ...((last ?? ofSpan.sketch).ends ?? NO_ENDS), [end]: text } }));
  }
  async function take(end: keyof Span): Promise<void> {
    const frame = await playback.current.shownFrame();
    if (frame) setEnd(end, frame[end]);
  }
  useKeys({ i: () => take("from"), o: () => take("to") });

  const suggestions = privacy?.suggestions ?? [];
  const counts = { suggestions: waiting.length, hidden: entries.length, share: 0 };
  return (
    <Workspace
      details={details}
      playback={playback}
      chosen={span}
      overlay={
        <RegionLayer
          visible={details.visible}
          saved={entries.flatMap(({ mask }) => mask ?? [])}
          suggested={waiting.flatMap((own) => (own === current ? [] : (own.mask ?? [])))}
          draft={ofMask?.sketch.mask}
          onDraft={ofMask && ((mask) => sketch(ofMask, () => ({ mask })))}
        />
      }
      lanes={
        <>
          <SuggestedLane name="Outside?" suggestions={suggestions.filter((own) => own.span)} {...{ current, choose }} />
          <SuggestedLane name="Text?" suggestions={suggestions.filter((own) => own.mask)} {...{ current, choose }} />
          <DraftLane span={span} onDrag={setEnd} playback={playback} />
        </>
      }
    >
      <div class="privacy-top">
        <div class="privacy-steps" role="group" aria-label="Steps">
          {(Object.keys(STEPS) as Step[]).map((own) => (
            <button type="button" aria-pressed={own === step} onClick={() => showStep(own)}>
              {STEPS[own]}
              {counts[own] > 0 && ` (${counts[own]})`}
            </button>
          ))}
        </div>
        <Status work={work} />
        {problem}
      </div>
      <div class="privacy stack">
        {!step && <p class="muted">Loading…</p>}
        {step === "hidden" && privacy && !privacy.screening && <FirstLook work={work} />}
        {step === "suggestions" && <Suggestions work={work} />}
        {step === "hidden" && <Hidden work={work} />}
        {step === "share" && privacy && <Share work={work} privacy={privacy} />}
        <Notices notices={details.notices.map(plainText)} />
      </div>
    </Workspace>
  );
}

export function PrivacyView({ path }: { path: string }): VNode {
  return <WithRecording path={path}>{(details) => <PrivacyWorkspace details={details} />}</WithRecording>;
}
