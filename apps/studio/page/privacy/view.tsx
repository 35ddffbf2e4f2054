import "./style.css";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { plainText } from "../../src/board/plain.js";
import type { Privacy, Suggestion } from "../../src/privacy/schemas.js";
import type { Span } from "../../src/schemas.js";
import { address } from "../api.js";
import { useKeys, useLoad } from "../hooks.js";
import { Notices, Problem } from "../parts.js";
import { usePlayback, WithRecording, type PlaybackRef } from "../player/player.js";
import type { LiveDetails } from "../player/watch.js";
import { Workspace } from "../player/workspace.js";
import { currentRoute, useParam } from "../route.js";
import { useDraft } from "../storage.js";
import { endsOf, NO_ENDS } from "../time.js";
import { entriesOf, readSketch, sketchOf, type Entry, type Extent, type Sketch } from "./extent.js";
import { Hidden } from "./hidden.js";
import { useStarter, type Starter } from "./jobs.js";
import { DraftLane, SuggestedLane } from "./lanes.js";
import { RegionLayer } from "./region.js";
import { useSaving, type Saving } from "./saving.js";
import { Share } from "./share.js";
import { NEW_MASK, NEW_SPAN, useSketches, type Sketches } from "./sketches.js";
import { Status } from "./status.js";
import { FirstLook, Suggestions } from "./suggestions.js";

/** A job over all recordings may be done with this one long before it ends. */
const POLL_MILLISECONDS = 5000;

const STEPS = { suggestions: "Suggestions", hidden: "Hidden", share: "Check and share" };
type Step = keyof typeof STEPS;

/** What the parts of this view share. */
export interface Work {
  details: LiveDetails;
  playback: PlaybackRef;
  /** Undefined until it has loaded. */
  privacy: Privacy | undefined;
  saving: Saving;
  sketches: Sketches;
  /** Whether anything that is typed or drawn has yet to be saved. */
  hasSketch: boolean;
  waiting: Suggestion[];
  current: Suggestion | undefined;
  choose: (suggestion: Suggestion) => void;
  /** True once, if the address named a moment, which the first suggestion must not move from. */
  keepsMoment: () => boolean;
  entries: Entry[];
  editing: Entry | undefined;
  edit: (entry: Entry | undefined) => void;
  screener: Starter;
  exporter: Starter;
  showStep: (step: Step) => void;
}

function useWork(details: LiveDetails): { work: Work; step: Step | undefined; problem: VNode } {
  const { recording } = details;
  const screener = useStarter("screen", recording);
  const exporter = useStarter("deidentify", recording);
  const version = JSON.stringify([details.version, details.elsewhere, details.stale]);
  const every = screener.busy || exporter.busy ? POLL_MILLISECONDS : undefined;
  const loaded = useLoad<Privacy>(address("api/privacy", { recording }), version, { every });
  const privacy = loaded.value;
  const saving = useSaving(recording, privacy);
  const sketches = useSketches(recording);
  const [editing, edit] = useDraft<Entry | null>(`privacy editing ${recording}`, null);
  const [chosen, setChosen] = useParam("suggestion");
  const [given, showStep] = useParam("step");
  const hasMoment = useRef(Number(currentRoute().params.t) > 0);

  const isPending = ({ id }: Suggestion): boolean => saving.pending.some(({ body }) => body.suggestion?.id === id);
  const waiting = privacy?.suggestions.filter((own) => own.status === "waiting" && !isPending(own)) ?? [];
  const entries = entriesOf(details, privacy?.others);
  const isByHand = [NEW_SPAN, NEW_MASK, editing?.key ?? "", ...entries.map(({ key }) => key)].some(
    (key) => sketches.all[key],
  );

  // It is chosen once, so that the panel never changes under a person's hands.
  const [first, setFirst] = useState<Step | undefined>(isByHand || editing ? "hidden" : undefined);
  useEffect(() => {
    if (first || !(privacy ?? loaded.failure)) return;
    setFirst(!privacy?.screening ? "hidden" : waiting.length > 0 ? "suggestions" : "share");
  });
  const step = Object.hasOwn(STEPS, given) ? (given as Step) : first;

  const work: Work = {
    details,
    playback: usePlayback(),
    privacy,
    saving,
    sketches,
    hasSketch: isByHand || waiting.some(({ id }) => sketches.all[id]),
    waiting,
    current: step === "suggestions" ? (waiting.find(({ id }) => id === chosen) ?? waiting[0]) : undefined,
    choose({ id }) {
      hasMoment.current = false;
      setChosen(id);
      showStep("suggestions");
    },
    keepsMoment() {
      const had = hasMoment.current;
      hasMoment.current = false;
      return had;
    },
    entries,
    editing: editing ?? undefined,
    edit: (entry) => edit(entry ?? null),
    screener,
    exporter,
    showStep(next) {
      hasMoment.current = false;
      showStep(next);
    },
  };
  return {
    work,
    step,
    problem: <Problem failure={details.stale ? undefined : loaded.failure} retry={loaded.reload} />,
  };
}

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
