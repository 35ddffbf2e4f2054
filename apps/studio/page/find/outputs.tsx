// What becomes of the moments marked yes: labels, or a reel.
import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { counted } from "../../src/learning/words.js";
import type { Reel, ReelRequest } from "../../src/search/schemas.js";
import { request, type Failure } from "../api.js";
import { JobCard } from "../board/card.js";
import { startJob, useJobs } from "../board/jobs.js";
import { useLoad } from "../hooks.js";
import { useGivenUp, useUnsaved } from "../outbox.js";
import { once, Problem } from "../parts.js";
import { WithPerson } from "../person.js";
import { downloadByTicket } from "../ticket.js";
import { findHidden, marked, type Finding } from "./finding.js";
import { SaveLabels } from "./save-labels.js";

const POLL_MILLISECONDS = 500;

function LatestReel({ onFailure }: { onFailure: (failure?: Failure) => void }): VNode | null {
  const job = useJobs().find(({ kind }) => kind === "reel");
  const { value, reload } = useLoad<{ reels: Reel[] }>("api/reels", "", { every: POLL_MILLISECONDS });
  const [isFetching, setFetching] = useState(false);
  const reel = value?.reels[0];
  if (job && job.id !== reel?.id && job.state !== "done" && job.state !== "cancelled") return <JobCard job={job} />;
  if (!reel) return null;
  const url = `api/reels/${reel.id}`;
  function save(): void {
    onFailure(undefined);
    setFetching(true);
    downloadByTicket(`${url}/ticket`)
      .catch(onFailure)
      .finally(() => setFetching(false));
  }
  return (
    <div class="actions reel">
      <p role="status">
        {reel.withdrawn
          ? "The reel was deleted, since footage in it has been hidden. Make it again."
          : `A reel of ${counted(reel.moments, "moment")}, ${formatClock(reel.seconds)} long. It is not de-identified.`}
      </p>
      {!reel.withdrawn && (
        <button type="button" disabled={isFetching} onClick={save}>
          Download
        </button>
      )}
      <button
        type="button"
        class="quiet"
        onClick={once(() => request(url, { method: "DELETE" }).then(reload, onFailure))}
      >
        {reel.withdrawn ? "Dismiss" : "Delete"}
      </button>
    </div>
  );
}

function LabelDialog({ finding, onClose }: { finding: Finding; onClose: (outcome?: string) => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const outcome = useRef<string>(undefined);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  const close = (said?: string): void => {
    outcome.current = said;
    dialog.current!.close();
  };
  const title = `Save ${counted(marked(finding, "yes").length, "moment")} as labels`;
  return (
    <dialog
      ref={dialog}
      class="find-dialog"
      aria-label={title}
      onClose={() => onClose(outcome.current)}
      // The keys of the grid and the player are not for here.
      onKeyDown={(event) => event.stopPropagation()}
    >
      <h2>{title}</h2>
      <WithPerson>{(author) => <SaveLabels author={author} finding={finding} onClose={close} />}</WithPerson>
      <button type="button" class="quiet" onClick={() => close()}>
        Cancel
      </button>
    </dialog>
  );
}

export function Outputs({ finding }: { finding: Finding }): VNode {
  const [isSaving, setSaving] = useState(false);
  const [outcome, setOutcome] = useState<{ text: string; ofLabels?: boolean }>();
  const [failure, setFailure] = useState<{ message: string }>();
  const saves = useUnsaved("api/labels");
  const unsaved = saves.filter(({ sent }) => !sent);
  const isGivenUp = useGivenUp(saves);
  const chosen = marked(finding, "yes");
  useLayoutEffect(() => setOutcome(undefined), [chosen.length]);

  async function makeReel(): Promise<void> {
    setFailure(undefined);
    const hidden = await findHidden(chosen);
    const moments: ReelRequest["moments"] = chosen.filter((own) => !hidden.includes(own));
    const text = `Left out, as hidden or no longer in the folder: ${counted(hidden.length, "moment")}.`;
    setOutcome(hidden.length > 0 ? { text } : undefined);
    if (moments.length > 0) await startJob("api/reels", { moments });
  }

  const waiting = unsaved.some((save) => save.failure) ? "Not saved yet. See the message above." : "Saving…";
  const progress = unsaved.length > 0 ? waiting : isGivenUp ? "What you gave up was not saved." : undefined;
  return (
    <div class="outputs">
      <Problem failure={failure} />
      <LatestReel onFailure={setFailure} />
      {outcome && <p role="status">{outcome.ofLabels && progress ? progress : outcome.text}</p>}
      <div class="actions">
        <span class="muted">{counted(chosen.length, "moment")} marked yes</span>
        <button type="button" class="last" disabled={chosen.length === 0} onClick={() => setSaving(true)}>
          Save as labels
        </button>
        <button type="button" disabled={chosen.length === 0} onClick={once(() => makeReel().catch(setFailure))}>
          Make a reel
        </button>
      </div>
      {isSaving && (
        <LabelDialog
          finding={finding}
          onClose={(text) => {
            setSaving(false);
            setOutcome(text === undefined ? undefined : { text, ofLabels: true });
          }}
        />
      )}
    </div>
  );
}
