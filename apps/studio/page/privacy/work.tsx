import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Privacy, Suggestion } from "../../src/privacy/schemas.js";
import { address } from "../api.js";
import { useLoad } from "../hooks.js";
import { Problem } from "../parts.js";
import { usePlayback, type PlaybackRef } from "../player/player.js";
import type { LiveDetails } from "../player/watch.js";
import { currentRoute, useParam } from "../route.js";
import { useDraft } from "../storage.js";
import { entriesOf, type Entry } from "./extent.js";
import { useStarter, type Starter } from "./jobs.js";
import { useSaving, type Saving } from "./saving.js";
import { NEW_MASK, NEW_SPAN, useSketches, type Sketches } from "./sketches.js";

/** A job over all recordings may be done with this one long before it ends. */
const POLL_MILLISECONDS = 5000;

export const STEPS = { suggestions: "Suggestions", hidden: "Hidden", share: "Check and share" };
export type Step = keyof typeof STEPS;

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

export function useWork(details: LiveDetails): { work: Work; step: Step | undefined; problem: VNode } {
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
