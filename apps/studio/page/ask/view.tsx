import "./style.css";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Answers, Evidence } from "../../src/answer-schemas.js";
import type { Span, Status } from "../../src/schemas.js";
import { address } from "../api.js";
import { useLoad } from "../hooks.js";
import { Tabs } from "../parts.js";
import { usePlayback, WithRecording } from "../player/player.js";
import type { LiveDetails } from "../player/watch.js";
import { Workspace } from "../player/workspace.js";
import { useParam } from "../route.js";
import { endsOf, readEnds } from "../time.js";
import { useAsking } from "./asking.js";
import { Conversation } from "./conversation.js";
import { EvidenceLane } from "./evidence.js";
import { Phases } from "./phases.js";
import { SummaryPanel } from "./summary.js";

const PANELS = [
  ["", "Questions"],
  ["summary", "Draft the summary"],
] as const;

function AskWorkspace({ details, classifier }: { details: LiveDetails; classifier: boolean }): VNode {
  const { recording, duration, version, stale } = details;
  const playback = usePlayback();
  const asking = useAsking(recording);
  const history = useLoad<Answers>(address("api/answers", { recording }), `${version} ${stale}`);
  const [panel, setPanel] = useParam("panel");
  const answers = history.value?.answers ?? [];
  // A choice lasts until the next answer comes, and a sentence's until something is hidden.
  const [chosen, setChosen] = useState<{ id: string; latest?: string }>();
  const [cited, setCited] = useState<{ evidence: Evidence; version: string }>();
  const latest = answers[0];
  const shown = answers.find(({ id }) => id === chosen?.id && chosen.latest === latest?.id) ?? latest;
  const vouched = shown?.unvouched === undefined ? shown : undefined;
  const laned = panel ? (cited?.version === version ? cited : undefined) : vouched;
  const play = (span: Span): void => playback.current.playExcerpt(span);

  const lanes = (
    <>
      {classifier && (
        <Phases
          key={version}
          details={details}
          onChoose={(phase) => {
            asking.type({ ends: endsOf(phase) });
            playback.current.seek(phase.from);
          }}
        />
      )}
      <EvidenceLane evidence={laned?.evidence ?? []} frames={panel ? [] : (vouched?.frames ?? [])} onPlay={play} />
    </>
  );
  return (
    <Workspace details={details} playback={playback} chosen={readEnds(asking.typed.ends, duration).span} lanes={lanes}>
      <div class="ask">
        <Tabs label="Show" value={panel} options={PANELS} onChange={setPanel} />
        {panel ? (
          <SummaryPanel
            details={details}
            onPlay={(span, evidence) => {
              setCited({ evidence, version });
              play(span);
            }}
          />
        ) : (
          <Conversation
            details={details}
            playback={playback}
            history={history}
            asking={asking}
            shown={shown}
            onShow={(id) => setChosen({ id, latest: latest?.id })}
            onPlay={play}
          />
        )}
      </div>
    </Workspace>
  );
}

export function AskView({ path, status }: { path: string; status: Status }): VNode {
  return (
    <WithRecording path={path}>
      {(details) => <AskWorkspace details={details} classifier={status.classifier} />}
    </WithRecording>
  );
}
