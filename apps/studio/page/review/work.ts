// One reviewer's work on a set: what the server has, with their unsaved changes and drafts drawn over it.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { amend, type Touched } from "../../src/reviews/amend.js";
import type { Mark, Marks, MarksQuery, Own, QueuedPair, ReviewChange, Settlement } from "../../src/reviews/schemas.js";
import { refresh } from "../hooks.js";
import { enqueue, isRefused, useUnsaved } from "../outbox.js";
import { useDraft } from "../storage.js";

const CHANGES = "api/reviews/changes";
const SETTLEMENTS = "api/reviews/settlements";
const OUTDATED = ["api/reviews/marks", "api/reviews/shown", "api/reviews/progress"];

export type Mode = MarksQuery["mode"];
export type Draft = Partial<Record<"comment" | "question" | "reference" | "golden", string>>;
/** A pair, in the words that are on screen. */
export interface Target {
  id: string;
  version: string;
}

export interface Work extends MarksQuery {
  markOf: (id: string) => Mark & { own: Own };
  drafts: Partial<Record<string, Draft>>;
  /** An undefined part is forgotten. */
  setDraft: (id: string, parts: Draft) => void;
  change: (target: Target, touched: Touched) => void;
  settle: (target: Target, settlement: Pick<Settlement, "wording" | "settles">, after: number) => void;
  saving: "nothing" | "saving" | "failed" | "saved";
  /** Changes whenever any pair's mark does. */
  stamp: unknown;
}

/** While it is true no answer may be fetched, or a golden answer that was written blind would arrive too late to count. */
export const useGoldenWaits = (reviewer: string): boolean =>
  useUnsaved<ReviewChange>(CHANGES).some(
    (save) => save.body.golden !== undefined && save.body.reviewer === reviewer && !save.sent && !isRefused(save),
  );

export function useWork(query: MarksQuery, { marks }: Marks): Work {
  const { set, reviewer } = query;
  const [drafts, setDrafts] = useDraft<Work["drafts"]>(`review ${JSON.stringify([set, reviewer])}`, {});
  const everything = useUnsaved<ReviewChange>();
  const unsaved = useMemo(
    () =>
      everything.filter(
        ({ url, body }) => [CHANGES, SETTLEMENTS].includes(url) && body.set === set && body.reviewer === reviewer,
      ),
    [everything],
  );
  const onServer = useMemo(() => new Map(marks.map((mark) => [mark.id, mark])), [marks]);
  const owns = useMemo(() => {
    const changed = new Map<string, Own>();
    for (const save of unsaved.filter(({ url }) => url === CHANGES)) {
      const { id } = save.body;
      if (!isRefused(save)) changed.set(id, amend(changed.get(id) ?? onServer.get(id)?.own ?? {}, save.body));
    }
    return changed;
  }, [onServer, unsaved]);
  const markOf: Work["markOf"] = (id) => {
    const mark = onServer.get(id) ?? { id, state: "open", applied: true };
    return { ...mark, own: owns.get(id) ?? mark.own ?? {} };
  };

  // Another tab may have sent them, and has then reloaded only itself.
  const hadUnsaved = useRef(false);
  const isEmpty = unsaved.length === 0;
  useLayoutEffect(() => {
    if (hadUnsaved.current && isEmpty && !isLastOnServer()) void refresh(...OUTDATED);
    hadUnsaved.current = !isEmpty;
  }, [isEmpty]);

  const last = useRef<ReviewChange | undefined>(undefined);
  function isLastOnServer(): boolean {
    const own = last.current && onServer.get(last.current.id)?.own;
    return own !== undefined && amend(own, last.current!) === own;
  }
  function send(url: string, body: object, texts: (string | undefined)[]): void {
    const [what, typed] = [`${reviewer}'s reviews of ${set}`, texts.flatMap((text) => text || [])];
    enqueue({ url, body: { set, reviewer, ...body }, what, typed, outdates: OUTDATED });
  }

  return {
    ...query,
    markOf,
    drafts,
    stamp: owns,
    setDraft: (id, parts) =>
      setDrafts((all) => {
        const draft = { ...all[id], ...parts };
        return { ...all, [id]: Object.values<unknown>(draft).some((text) => text !== undefined) ? draft : undefined };
      }),
    change({ id, version }, touched) {
      // Later than all that is known, even if this device's clock is behind another's.
      const known = [last.current?.at ?? 0, ...Object.values(markOf(id).own.times ?? {})];
      last.current = { set, reviewer, id, version, at: Math.max(Date.now(), Math.max(...known) + 1), ...touched };
      send(CHANGES, last.current, [touched.edit?.question, touched.edit?.reference, touched.comment]);
    },
    settle: ({ id, version }, settlement, after) =>
      send(
        SETTLEMENTS,
        { id, version, at: Math.max(Date.now(), after + 1), ...settlement },
        Object.values(settlement.wording ?? {}),
      ),
    saving: unsaved.some(({ failure }) => failure)
      ? "failed"
      : !isEmpty
        ? "saving"
        : isLastOnServer()
          ? "saved"
          : "nothing",
  };
}

export const hasDraft = ({ drafts, mode }: Work, id: string): boolean =>
  Object.keys(drafts[id] ?? {}).some((part) => (part === "golden") === (mode === "golden"));

export function isDone({ markOf, mode }: Work, id: string): boolean {
  const { golden, verdict } = markOf(id).own;
  return (mode === "golden" ? golden : verdict) !== undefined;
}

/** What the desk gives the form of a pair. */
export interface FormProps {
  work: Work;
  pair: QueuedPair;
  /** Its task's. */
  title?: string;
  step: (by: 1 | -1) => void;
  play: () => void;
}
