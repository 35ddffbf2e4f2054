// What only hides goes through the outbox, which keeps trying. What may show footage again is sent once, when a person
// asks, so that it can never arrive late.
import { useState } from "preact/hooks";
import type { CheckRequest, Decided, DecisionRequest, Privacy, Suggestion } from "../../src/privacy/schemas.js";
import { post, type Failure } from "../api.js";
import { refresh } from "../hooks.js";
import {
  attempt,
  enqueue,
  makeId,
  unsaved,
  useFailedAttempts,
  useGivenUp,
  useUnsaved,
  type Unsaved,
} from "../outbox.js";
import { usePerson } from "../person.js";
import { store } from "../storage.js";
import { extentText, holds, type Extent } from "./extent.js";

const DECISIONS = "api/privacy/decisions";
const OUTDATED = ["api/privacy", "api/copies"];

type Verdict = NonNullable<DecisionRequest["suggestion"]>["verdict"];

const bare = ({ span, mask }: Extent): Extent => ({ span, mask });

export interface Change {
  owner: string;
  add?: Extent;
  remove?: Extent;
  lift?: string[];
}

export interface Saving {
  /** This recording's, in the outbox. */
  pending: Unsaved<DecisionRequest>[];
  /** Whether a change or a check, which goes past the outbox, is under way. */
  busy: boolean;
  /** Whether the last thing that was sent from this view has arrived, or may yet. */
  hasSent: boolean;
  /** Whether something that went past the outbox has failed. */
  hasFailed: boolean;
  uncovered: string[];
  /** What waits for the person's name. */
  unsigned?: (author: string) => void;
  /** `then` is called once the browser has kept it. */
  hide: (extent: Extent, then?: () => void) => void;
  decide: (suggestion: Suggestion, verdict: Verdict, hide?: Extent, then?: () => void) => void;
  /** `here` is what it adds, on this recording's clock. */
  change: (what: string, change: Change, here?: Extent) => Promise<boolean>;
  check: (checked: boolean) => void;
}

export function useSaving(recording: string, privacy: Privacy | undefined): Saving {
  const [person] = usePerson();
  const [unsigned, setUnsigned] = useState<Saving["unsigned"]>();
  const about = `privacy ${recording}`;
  const hasFailed = useFailedAttempts(about).length > 0;
  const [sending, setSending] = useState(0);
  const [sent, setSent] = useState<"queued" | "done">();
  const [uncovered, setUncovered] = useState<string[]>();
  const pending = useUnsaved<DecisionRequest>(DECISIONS).filter(({ body }) => body.recording === recording);
  const isGivenUp = useGivenUp(pending);

  function signed(action: (author: string) => void): void {
    const later = (author: string): void => {
      setUnsigned(undefined);
      action(author);
    };
    if (person) action(person);
    else setUnsigned(() => later);
  }

  function queue(what: string, fields: Pick<DecisionRequest, "hide" | "suggestion">, then?: () => void): void {
    signed((author) => {
      const body: DecisionRequest = { id: makeId(), recording, footage: privacy?.footage, author, ...fields };
      enqueue({ url: DECISIONS, body, what: `${what} in ${recording}`, outdates: OUTDATED });
      setSent("queued");
      setUncovered(undefined);
      then?.();
    });
  }

  const hide: Saving["hide"] = (extent, then) => queue(`Hiding ${extentText(extent)}`, { hide: bare(extent) }, then);

  async function sendOnce(what: string, send: () => Promise<unknown>): Promise<boolean> {
    setSending((count) => count + 1);
    try {
      await attempt({ about, what: `${what} in ${recording}` }, send);
      setSent("done");
      return true;
    } catch {
      setSent(undefined);
      return false;
    } finally {
      await refresh(...OUTDATED);
      setSending((count) => count - 1);
    }
  }

  async function change(what: string, { owner, add, remove, lift }: Change, here?: Extent): Promise<boolean> {
    const author = await new Promise<string>(signed);
    // An older attempt to hide the same must not follow this, and undo it.
    for (const { key, body } of unsaved<DecisionRequest>(DECISIONS)) {
      const isSame = remove && body.hide && holds(remove, body.hide) && holds(body.hide, remove);
      if (isSame && body.recording === owner && !body.suggestion) store(key, undefined);
    }
    const body: DecisionRequest = {
      id: makeId(),
      recording: owner,
      author,
      hide: add && bare(add),
      restore: remove && bare(remove),
      lift,
    };
    return sendOnce(what, async () => {
      try {
        setUncovered((await post<Decided>(DECISIONS, body)).uncovered);
      } catch (error) {
        // What it would have hidden must not be left showing unnoticed, in whichever view the person goes on.
        const hidesMore = add && here && !(remove && holds(remove, add));
        const isQueued = unsaved<DecisionRequest>(DECISIONS).some(
          ({ body: own }) => own.recording === recording && own.hide && here && holds(own.hide, here),
        );
        if (hidesMore && !isQueued && (error as Failure).code !== "INVALID_ARGUMENT") hide(here);
        throw error;
      }
    });
  }

  return {
    pending,
    busy: sending > 0,
    hasSent: sent === "done" || (sent === "queued" && !isGivenUp),
    hasFailed,
    uncovered: uncovered ?? privacy?.uncovered ?? [],
    unsigned,
    hide,
    decide(suggestion, verdict, extent, then) {
      const doing = {
        accepted: "Hiding",
        dismissed: "Dismissing the suggestion",
        reopened: "Reopening the suggestion",
      };
      const fields = { suggestion: { id: suggestion.id, turn: suggestion.turn, verdict } };
      const what = `${doing[verdict]} ${extentText(extent ?? suggestion)}`;
      queue(what, { ...fields, hide: extent && bare(extent) }, then);
    },
    change,
    check: (checked) =>
      signed((author) => {
        const body: CheckRequest = { recording, shown: privacy!.shown, author, checked };
        void sendOnce(checked ? "The check" : "Taking back the check", () => post("api/privacy/check", body));
      }),
  };
}
