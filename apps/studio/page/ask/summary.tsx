import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DraftSummary, Evidence } from "../../src/answer-schemas.js";
import type { Span } from "../../src/schemas.js";
import { address, download } from "../api.js";
import { useLoad } from "../hooks.js";
import { Await, Notices, once, Problem, Tag } from "../parts.js";
import type { LiveDetails } from "../player/watch.js";
import { Spans } from "./answer.js";
import { NextSteps } from "./composer.js";

const SPANS_AT_FIRST = 2;

/** A page that a tablet reaches by plain HTTP has no `navigator.clipboard`. */
async function copy(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  const stop = new AbortController();
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData!.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", fill, stop);
  // oxlint-disable-next-line typescript/no-deprecated -- Nothing else copies there.
  const isCopied = document.execCommand("copy");
  stop.abort();
  if (!isCopied) throw new Error("Not copied");
}

function Takeaway({ recording, text }: { recording: string; text: string }): VNode {
  const [copied, setCopied] = useState<string>();
  const [failure, setFailure] = useState<{ message: string }>();
  const refused = (): void => setFailure({ message: "This browser did not allow copying. Download it instead." });
  const save = (form: string) => (): void => {
    setFailure(undefined);
    download(address("api/summary/export", { recording, form }), `summary.${form}`).catch(setFailure);
  };
  return (
    <div class="composer">
      <Problem failure={failure} />
      <div class="chips">
        <button type="button" aria-live="polite" onClick={() => void copy(text).then(() => setCopied(text), refused)}>
          {copied === text ? "Copied" : "Copy"}
        </button>
        <button type="button" onClick={once(save("html"))}>
          Download as a page
        </button>
        <button type="button" onClick={once(save("md"))}>
          Download as text
        </button>
      </div>
    </div>
  );
}

interface Props {
  details: LiveDetails;
  onPlay: (span: Span, evidence: Evidence) => void;
}

export function SummaryPanel({ details: { recording, version, stale }, onPlay }: Props): VNode {
  const loaded = useLoad<DraftSummary>(address("api/summary", { recording }), version);
  // An earlier draft may tell of footage that is now hidden.
  const draft = !stale && !loaded.failure && loaded.value?.version === version ? loaded.value : undefined;
  if (loaded.failure?.code === "NOT_LABELLED") {
    return (
      <div class="stack">
        <p>{loaded.failure.message}</p>
        <NextSteps />
      </div>
    );
  }
  return (
    <>
      <section class="scrolling" aria-label="Summary" tabIndex={0}>
        <Await loaded={{ ...loaded, value: draft }} label="Drafting the summary">
          {({ sections, notices, warnings }) => (
            <>
              <p class="muted">A draft. Check it against the recording before you rely on it.</p>
              {sections.map(({ title, sentences }) => (
                <div class="card">
                  <h2>{title}</h2>
                  {sentences.map(({ text, evidence, predicted }) => (
                    <div key={text}>
                      <p>
                        {predicted && <Tag tone="unsure">Predicted</Tag>} {text}
                      </p>
                      <Spans evidence={evidence} atFirst={SPANS_AT_FIRST} onPlay={(span) => onPlay(span, evidence)} />
                    </div>
                  ))}
                </div>
              ))}
              <Notices notices={[...notices, ...warnings]} />
            </>
          )}
        </Await>
      </section>
      {draft && <Takeaway recording={recording} text={draft.text} />}
    </>
  );
}
