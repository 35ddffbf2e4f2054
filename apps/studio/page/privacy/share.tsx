// The check, and the copy that may be passed on.
import type { VNode } from "preact";
import type { Privacy } from "../../src/privacy/schemas.js";
import { Notices, once } from "../parts.js";
import { dateText } from "../time.js";
import { CopyCard, OtherCopies } from "./copies.js";
import { Started } from "./jobs.js";
import type { Work } from "./work.js";

function hindrance({ privacy, saving, hasSketch }: Work): string | undefined {
  if (saving.pending.length > 0) return "Some of your decisions have not been saved yet.";
  if (privacy?.privacy.state === "waiting")
    return "Suggestions are still waiting. Accept or dismiss each of them first.";
  return hasSketch ? "Something that you typed or drew is not saved. Save or discard it first." : undefined;
}

function Check({ work, privacy: { privacy, check, screening } }: { work: Work; privacy: Privacy }): VNode {
  const isChecked = privacy.state === "checked";
  const hindered = isChecked ? undefined : hindrance(work);
  return (
    <section class="card" aria-label="Check">
      <h2>{isChecked ? `Checked by ${privacy.by}` : "Not checked yet"}</h2>
      <small class="muted">
        {isChecked
          ? `${dateText(privacy.at)}. The check lapses if anything hidden is restored, or the file is replaced.`
          : (hindered ?? "Mark it once you are satisfied that nothing in it shows who or where.")}
        {check?.lapsed && ` The check by ${check.author} has lapsed, since something that was hidden shows again.`}
        {!isChecked && !screening && " The studio has not looked for what to hide in it."}
      </small>
      <button
        type="button"
        class={isChecked ? "quiet" : "primary"}
        disabled={hindered !== undefined}
        onClick={once(() => work.saving.busy || work.saving.check(!isChecked))}
      >
        {isChecked ? "Take the check back" : "Mark as checked"}
      </button>
    </section>
  );
}

export function Share({ work, privacy }: { work: Work; privacy: Privacy }): VNode {
  const { details, exporter, saving, hasSketch } = work;
  const { copy, screening, footage } = privacy;
  // A copy would show what the person has meant to hide.
  const isUnsaved = saving.pending.length > 0 || hasSketch;
  const disabled = exporter.busy || isUnsaved;
  return (
    <>
      <Check work={work} privacy={privacy} />
      <section class="card" aria-label="De-identified copy">
        <h2>De-identified copy</h2>
        {copy && (isUnsaved ? null : <CopyCard copy={copy} making={exporter.busy} />)}
        <small class="muted">
          A copy has a made-up name and no sound, and lacks all that you have hidden. A suggestion that nobody has
          decided is removed too. What you dismissed, or left out when you adjusted one, stays in.
        </small>
        {isUnsaved && (
          <Notices notices={["Save or discard your unsaved changes first, or the copy would lack them."]} />
        )}
        <Started starter={exporter}>
          <button
            type="button"
            class={copy?.made || privacy.privacy.state !== "checked" ? "" : "primary"}
            disabled={disabled}
            onClick={() => exporter.start(details.recording)}
          >
            {copy ? "Export it again" : "Export a de-identified copy"}
          </button>
          <button type="button" disabled={disabled} onClick={() => exporter.start()}>
            Export all that are checked
          </button>
        </Started>
        {screening && <Notices notices={[`Check every copy before it leaves. ${screening.caveat}`]} />}
      </section>
      <OtherCopies footage={footage} making={exporter.busy} />
    </>
  );
}
