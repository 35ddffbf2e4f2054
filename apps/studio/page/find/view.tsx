import "./style.css";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../src/learning/words.js";
import type { Moment } from "../../src/search/schemas.js";
import { useKeys } from "../hooks.js";
import { Notices, Problem, Tabs } from "../parts.js";
import { Lane, laneStyle, useTimeWindow } from "../player/lanes.js";
import { usePlayback } from "../player/player.js";
import { useRecording, type LiveDetails } from "../player/watch.js";
import { Workspace } from "../player/workspace.js";
import { linkTo } from "../route.js";
import { AFRESH, isHidden, isSame, marked, useFinding, useResults } from "./finding.js";
import type { ChangeFinding, Finding, Results, Verdict } from "./finding.js";
import { Grid } from "./grid.js";
import { Outputs } from "./outputs.js";
import { SearchBar } from "./search-bar.js";
import { watched } from "./still.js";
import { Unindexed } from "./unindexed.js";

interface Props {
  finding: Finding;
  change: ChangeFinding;
  results: Results;
}

function FoundLane({ details, finding, results }: Omit<Props, "change"> & { details: LiveDetails }): VNode {
  const shown = useTimeWindow();
  const here = (moments: Moment[]): Moment[] =>
    moments.filter((own) => own.recording === details.recording && !isHidden(own, details));
  const unmarked = results.moments.filter((moment) => !finding.marks.some((own) => isSame(own, moment)));
  const bars = (moments: Moment[], kind: string): VNode[] =>
    here(moments)
      .filter(({ from, to }) => from < shown.to && to > shown.from)
      .map((moment) => <span class={kind} style={laneStyle(moment, shown)} />);
  return (
    <Lane name="Found here">
      {bars(unmarked, "found")}
      {bars(marked(finding, "yes"), "found accepted")}
    </Lane>
  );
}

function Shelves({ finding, change, results }: Props): VNode {
  const { shelf, byClass, marks } = finding;
  const show = (verdict?: Verdict): void =>
    change((last) => ({ cursor: 0, shelf: verdict && { verdict, moments: marked(last, verdict) } }));
  const again = (): void => change(() => AFRESH);
  const unmarked = results.moments.filter((moment) => !marks.some((own) => isSame(own, moment)));
  const acceptRest = (): void =>
    change((last) => ({ marks: [...last.marks, ...unmarked.map((own) => ({ ...own, verdict: "yes" as const }))] }));
  useKeys({ r: again });
  const shelves = (["yes", "no"] as const).map(
    (verdict) => [verdict, `Marked ${verdict} (${marked(finding, verdict).length})`] as const,
  );
  return (
    <div class="actions">
      <Tabs label="Show" value={shelf?.verdict} options={[[undefined, "Results"], ...shelves]} onChange={show} />
      {byClass ? (
        <button type="button" class="last" disabled={unmarked.length === 0 || shelf !== undefined} onClick={acceptRest}>
          Yes to the rest
        </button>
      ) : (
        <button
          type="button"
          class="last"
          title="Put the best unmarked moments first"
          aria-keyshortcuts="R"
          onClick={again}
        >
          Search again
        </button>
      )}
    </div>
  );
}

function statusOf({ shelf, byClass }: Finding, { moments, found, searching }: Results): string {
  if (shelf) return shelf.moments.length === 0 ? `Nothing is marked ${shelf.verdict} yet.` : "";
  if (searching) return moments.length > 0 ? "Refining…" : "Searching…";
  if (!found || (moments.length === 0 && found.unindexed.length > 0)) return "";
  if (moments.length === 0) return byClass ? "No operation has this class yet." : "Nothing more was found.";
  return (found.total ?? 0) > moments.length
    ? `${moments.length} of ${found.total!}`
    : counted(moments.length, "moment");
}

function Introduction(): VNode {
  return (
    <ol class="introduction">
      <li>Stop at a frame that shows what you are looking for, and choose More like this.</li>
      <li>Mark the results yes or no. Each mark sharpens the search.</li>
      <li>Save those you marked yes as labels, or as one video.</li>
    </ol>
  );
}

function FindWorkspace({ details, ...props }: Props & { details: LiveDetails }): VNode {
  const { finding, change, results } = props;
  const { examples, marks, byClass, shelf } = finding;
  const { unindexed = [], notices = [] } = results.found ?? {};
  const leftOut = unindexed.length > 0 && <Unindexed paths={unindexed} examples={examples} />;
  const playback = usePlayback();
  function play({ recording, from, to }: Moment): void {
    if (recording === details.recording) playback.current.playExcerpt({ from, to });
    else location.hash = linkTo("find", { recordings: recording, t: from, until: to });
  }
  return (
    <Workspace details={details} playback={playback} lanes={<FoundLane details={details} {...props} />}>
      <section class="find" aria-label="Find">
        <SearchBar recording={details.recording} playback={playback} finding={finding} change={change} />
        {!byClass && examples.length + marks.length === 0 ? (
          <Introduction />
        ) : (
          <>
            {results.moments.length === 0 && leftOut}
            <Shelves {...props} />
            {results.searching && !shelf && results.moments.length === 0 && <progress aria-label="Searching" />}
            <Grid moments={shelf?.moments ?? results.moments} finding={finding} change={change} onPlay={play} />
            {/* Below the grid, so that no result moves when it comes or goes. */}
            {results.moments.length > 0 && leftOut}
            <Problem failure={results.failure} retry={results.retry} />
            {notices.length > 0 && (
              <details>
                <summary>{counted(notices.length, "note")} on this search</summary>
                <Notices notices={notices} />
              </details>
            )}
            <div class="actions muted">
              <small role="status">{statusOf(finding, results)}</small>
              <small class="last keys">
                <kbd>Y</kbd> yes <kbd>N</kbd> no <kbd>U</kbd> unmark <kbd>P</kbd> play <kbd>↑</kbd>
                <kbd>↓</kbd> move <kbd>R</kbd> search again
              </small>
            </div>
          </>
        )}
        <Outputs finding={finding} />
      </section>
    </Workspace>
  );
}

export function FindView({ path }: { path: string }): VNode {
  const [finding, change] = useFinding();
  const results = useResults(finding);
  const { details: live, failure } = useRecording(path);
  // A result's own picture knows its recording already, so the grid need not vanish while that opens.
  const [known] = useState(() => watched.get(path));
  const details = live ?? (failure ? undefined : known);
  return (
    <div class="stack recording">
      <Problem failure={failure} />
      {details && <FindWorkspace details={details} finding={finding} change={change} results={results} />}
      {!details && !failure && (
        <p class="muted" role="status">
          Opening the recording…
        </p>
      )}
    </div>
  );
}
