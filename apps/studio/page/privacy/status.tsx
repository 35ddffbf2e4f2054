import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Problem } from "../parts.js";
import { WithPerson } from "../person.js";
import type { Work } from "./work.js";

function Sign({ author, action }: { author: string; action: (author: string) => void }): null {
  useEffect(() => action(author), []);
  return null;
}

function wordsOf({ saving, hasSketch }: Work): string {
  if (saving.unsigned) return "Nothing changes until you give your name.";
  if (saving.busy || saving.pending.some(({ failure }) => !failure)) return "Saving…";
  if (saving.pending.length > 0 || saving.hasFailed) return "Not saved.";
  if (hasSketch) return "What you typed or drew is not saved yet.";
  return saving.hasSent ? "Saved." : "";
}

/** Whether all is on disk. It stays in sight while the panel scrolls. */
export function Status({ work }: { work: Work }): VNode {
  const { uncovered, unsigned } = work.saving;
  const state = work.privacy?.privacy;
  const words = wordsOf(work);
  return (
    <>
      <div class="row heading">
        <small class="muted">{state && (state.state === "checked" ? `Checked by ${state.by}` : "Not checked")}</small>
        <small class={words === "Saved." ? "saved" : ""} role="status">
          {words}
        </small>
      </div>
      {uncovered.map((message) => (
        <Problem failure={{ message }} />
      ))}
      {unsigned && <WithPerson>{(author) => <Sign author={author} action={unsigned} />}</WithPerson>}
    </>
  );
}
