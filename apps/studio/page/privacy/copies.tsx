import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Copy, CopyPart } from "../../src/privacy/schemas.js";
import { post, type Failure } from "../api.js";
import { refresh, useLoad } from "../hooks.js";
import { Await, once, Problem } from "../parts.js";
import { downloadByTicket, takeTicket } from "../ticket.js";
import { dateText } from "../time.js";

const TICKETS = "api/copies/ticket";
const POLL_MILLISECONDS = 1000;

const sizeText = (bytes: number): string =>
  bytes < 1e9 ? `${Math.max(0.1, Number((bytes / 1e6).toPrecision(2)))} MB` : `${(bytes / 1e9).toFixed(1)} GB`;

/** Within the page, so that it closes once it pictures something that has been hidden. */
function Sheet({ copy, url, close }: { copy: Copy; url: string; close: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const { value, failure } = useLoad<{ copies: Copy[] }>(`api/copies?footage=${copy.footage}`, "", {
    every: POLL_MILLISECONDS,
  });
  const isStale = failure !== undefined || (value && !value.copies[0]?.hasSheet);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  useLayoutEffect(() => {
    if (isStale) dialog.current!.close();
  }, [isStale]);
  return (
    <dialog
      ref={dialog}
      class="sheet"
      aria-label="Contact sheet"
      onClose={close}
      onKeyDown={(event) => event.stopPropagation()}
    >
      <div class="row heading">
        <p>
          <strong>For your eyes only. Do not pass this sheet on:</strong> it names the original, and shows what was
          removed.
        </p>
        <button type="button" onClick={() => dialog.current!.close()}>
          Close
        </button>
      </div>
      <iframe title={`Contact sheet of ${copy.recording}`} src={url} sandbox="" />
    </dialog>
  );
}

function About({ copy: { state, made, hasSheet }, making }: { copy: Copy; making: boolean }): VNode {
  if (!made) {
    const withdrawn =
      "This copy rests on something that has been hidden or reopened since, so it is refused. Export it again.";
    const unfinished = making ? "This copy is being made." : "This copy was not finished. Export it again.";
    return <small>{state === "withdrawn" ? withdrawn : unfinished}</small>;
  }
  const { name, at, duration, bytes, hasLabels, undecided } = made;
  return (
    <>
      <span>{name}.mp4</span>
      <small class="muted">
        {formatClock(duration)}, {sizeText(bytes)}, made {dateText(at)}.{!hasLabels && " It has no labels."}
        {undecided > 0 &&
          ` It also hides ${undecided === 1 ? "1 suggestion" : `${undecided} suggestions`} that nobody had decided.`}
        {!hasSheet && " Its contact sheet pictured something that is hidden now. Export it again for a new one."}
      </small>
    </>
  );
}

export function CopyCard({ copy, making, named }: { copy: Copy; making: boolean; named?: boolean }): VNode {
  const { footage, recording, made, hasSheet } = copy;
  const [failure, setFailure] = useState<Failure>();
  const [sheet, setSheet] = useState<string>();

  async function attempt(action: () => Promise<unknown>): Promise<void> {
    setFailure(undefined);
    await action().catch((error: unknown) => setFailure(error as Failure));
    await refresh("api/privacy", "api/copies");
  }
  const fetchPart = (part: CopyPart["part"]): Promise<void> =>
    attempt(async () => {
      if (part === "sheet") setSheet(await takeTicket(TICKETS, { footage, part }));
      else await downloadByTicket(TICKETS, { footage, part });
    });
  const remove = (): unknown =>
    confirm(`Delete the copy of ${recording}? The recording itself stays.`) &&
    attempt(() => post("api/copies/delete", { footage }));

  return (
    <div class="copy" role="group" aria-label={`Copy of ${recording}`}>
      {named && <strong>{recording}</strong>}
      <About copy={copy} making={making} />
      <div class="row wrapped">
        {hasSheet && (
          <button type="button" onClick={once(() => fetchPart("sheet"))}>
            Check the contact sheet
          </button>
        )}
        {made && (
          <button type="button" onClick={once(() => fetchPart("video"))}>
            Download the copy
          </button>
        )}
        {made?.hasLabels && (
          <button type="button" onClick={once(() => fetchPart("labels"))}>
            Download its labels
          </button>
        )}
        {(made ?? !making) && (
          <button type="button" class="quiet" onClick={once(remove)}>
            Delete the copy
          </button>
        )}
      </div>
      <Problem failure={failure} />
      {sheet && <Sheet copy={copy} url={sheet} close={() => setSheet(undefined)} />}
    </div>
  );
}

export function OtherCopies({ footage, making }: { footage: string; making: boolean }): VNode {
  const loaded = useLoad<{ copies: Copy[] }>("api/copies");
  return (
    <Await loaded={loaded} label="Looking for other copies">
      {({ copies }) => {
        const others = copies.filter((copy) => copy.footage !== footage);
        return (
          others.length > 0 && (
            <section class="card" aria-label="Copies of other recordings">
              <h2>Copies of other recordings</h2>
              {others.map((copy) => (
                <CopyCard key={copy.footage} copy={copy} making={making} named />
              ))}
            </section>
          )
        );
      }}
    </Await>
  );
}
