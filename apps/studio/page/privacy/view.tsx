import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ExclusionChange, ExclusionResult, Exclusions } from "../../src/schemas.js";
import { post, type Failure } from "../api.js";
import { Notices, Problem, submitting } from "../parts.js";
import { Player, usePlayback, WithRecording } from "../player/player.js";
import { SpanFields } from "../player/span-fields.js";
import type { LiveDetails } from "../player/watch.js";
import { NO_ENDS, readEnds, spanText } from "../time.js";
import { HiddenList, type Item } from "./list.js";
import { OtherManifests, stillHidden } from "./other-manifests.js";
import { RegionFields, RegionLayer, regionText, type Region } from "./region.js";

const RESTORE: [string, string] = ["Restore", "Restored"];

function ExcludePanel({ details }: { details: LiveDetails }): VNode {
  const playback = usePlayback();
  const [[ends, setEnds], [draft, setDraft]] = [useState(NO_ENDS), useState<Region>()];
  const [outcome, setOutcome] = useState<{
    saving?: boolean;
    uncovered?: string[];
    restored?: ExclusionChange["remove"];
    failure?: Failure;
  }>({});
  const { span, problem } = readEnds(ends, details.duration);

  async function save(change: Omit<ExclusionChange, "recording">, then?: () => void): Promise<void> {
    setOutcome({ saving: true });
    try {
      const saved = await post<ExclusionResult>("api/exclusions", { recording: details.recording, ...change });
      setOutcome({ uncovered: saved.uncovered, restored: change.remove });
      then?.();
    } catch (failure) {
      setOutcome({ failure: failure as Failure });
    }
  }
  const own = (name: string, hidden: Partial<Exclusions>): Item => ({
    key: JSON.stringify(hidden),
    name,
    rank: hidden.exclude?.[0]!.from,
    remove: () => void save({ remove: hidden }),
    undo: () => void save({ add: hidden }),
  });

  return (
    <div class="columns">
      <section class="card" aria-label="Recording">
        <h2>{details.recording}</h2>
        <Player
          details={details}
          playback={playback}
          chosen={span}
          overlay={<RegionLayer details={details} draft={draft} onDraft={setDraft} />}
        />
        <p class="muted">
          What you mark is saved in the recording's manifest, and holds for every copy that you open on this machine. No
          command shows it to a model or puts it in a clip or report, and earlier clips of it are refused. The recording
          itself is not changed, and nor are reports that were exported.
        </p>
        <Notices notices={details.notices} />
      </section>
      <div class="stack">
        <form
          class="card"
          onSubmit={submitting(() => span && save({ add: { exclude: [span] } }, () => setEnds(NO_ENDS)))}
        >
          <h2>Spans</h2>
          <p class="muted">Such as footage from outside the body.</p>
          <div class="row">
            <SpanFields ends={ends} onChange={setEnds} playback={playback} />
          </div>
          <Problem failure={problem ? { message: problem } : undefined} />
          <button class="primary" disabled={!span || outcome.saving}>
            Exclude span
          </button>
          <HiddenList items={details.exclude.map((one) => own(spanText(one, 3), { exclude: [one] }))} words={RESTORE} />
          <Notices notices={stillHidden({ exclude: outcome.restored?.exclude }, details.elsewhere)} />
        </form>
        <form
          class="card"
          onSubmit={submitting(() => draft && save({ add: { masks: [draft] } }, () => setDraft(undefined)))}
        >
          <h2>Regions</h2>
          <p class="muted">Drag over the picture to cover a burned-in name in every frame.</p>
          <RegionFields draft={draft} onDraft={setDraft} />
          <button class="primary" disabled={!draft?.width || !draft.height || outcome.saving}>
            Mask region
          </button>
          <HiddenList items={details.masks.map((one) => own(regionText(one), { masks: [one] }))} words={RESTORE} />
          <Notices notices={stillHidden({ masks: outcome.restored?.masks }, details.elsewhere)} />
        </form>
        <OtherManifests entries={details.elsewhere} save={(change) => void save(change)} />
        <Problem failure={outcome.failure} />
        {outcome.uncovered?.map((message) => (
          <Problem failure={{ message }} />
        ))}
        <p class="saved" role="status">
          {outcome.saving ? "Saving…" : outcome.uncovered && "Saved."}
        </p>
      </div>
    </div>
  );
}

export function PrivacyView({ path }: { path: string }): VNode {
  return <WithRecording path={path}>{(details) => <ExcludePanel details={details} />}</WithRecording>;
}
