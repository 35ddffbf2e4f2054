// A person's search, which the browser keeps through reloads and from one recording to the next.
import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import type { RecordingDetails, Span } from "../../src/schemas.js";
import { SEARCH_LIMITS } from "../../src/search/limits.js";
import type { Found, Moment, Search } from "../../src/search/schemas.js";
import { address, get, request, type Failure } from "../api.js";
import { useSession } from "../hooks.js";
import { SLACK } from "../player/frames.js";
import { useDraft } from "../storage.js";

export type Verdict = "yes" | "no";
export type Marked = Moment & { verdict: Verdict };
export type Example = Pick<Moment, "recording" | "time">;

export interface Finding {
  examples: Example[];
  /** While it is set, the results are this class's moments. */
  byClass?: { task: string; label: string };
  marks: Marked[];
  /** The results that have been in sight. They keep their places, and refining changes only those that follow. */
  seen: Moment[];
  /** Shown in place of the results. It is a copy, so that a moment stays put when its mark is changed. */
  shelf?: { verdict: Verdict; moments: Moment[] };
  /** The place in the grid that the keys act on. */
  cursor: number;
}
export type ChangeFinding = (change: (last: Finding) => Partial<Finding>) => void;

export const BLANK: Finding = { examples: [], marks: [], seen: [], cursor: 0 };
/** Back to the top of fresh results. */
export const AFRESH: Partial<Finding> = { seen: [], shelf: undefined, cursor: 0 };
const PAGE = 24;

export function useFinding(): [Finding, ChangeFinding] {
  const [finding, set] = useDraft("find", BLANK);
  return [finding, (change) => set((last) => ({ ...last, ...change(last) }))];
}

const overlap = (a: Span, b: Span): boolean => a.from < b.to - SLACK && b.from < a.to - SLACK;

export const isSame = (a: Moment, b: Moment): boolean =>
  a.recording === b.recording && a.from === b.from && a.to === b.to;

export const isHidden = (span: Span, { hidden }: RecordingDetails): boolean => hidden.some((own) => overlap(own, span));

export const marked = ({ marks }: Finding, verdict: Verdict): Marked[] =>
  marks.filter((own) => own.verdict === verdict);

/** With no verdict, it takes the mark away. */
export function withMark({ marks }: Finding, moment: Moment, verdict?: Verdict): Pick<Finding, "marks"> {
  const others = marks.filter((own) => !isSame(own, moment));
  return { marks: verdict ? [...others, { ...moment, verdict }] : others };
}

function searchOf(finding: Finding): Search | undefined {
  const { examples, byClass, seen } = finding;
  if (byClass) return { ...byClass, top: SEARCH_LIMITS.moments };
  const bare = (all: readonly Example[]): Example[] =>
    all.slice(-SEARCH_LIMITS.examples).map(({ recording, time }) => ({ recording, time }));
  const like = bare([...marked(finding, "yes"), ...examples]);
  const top = Math.min(SEARCH_LIMITS.moments, PAGE * (Math.floor(seen.length / PAGE) + 2));
  return like.length > 0 ? { like, unlike: bare(marked(finding, "no")), top } : undefined;
}

export interface Results {
  moments: Moment[];
  found?: Found;
  searching: boolean;
  failure?: Failure;
  retry: () => void;
}

/** It searches again whenever an example or a mark changes. */
export function useResults(finding: Finding): Results {
  const { byClass, seen, marks } = finding;
  const search = searchOf(finding);
  const body = JSON.stringify(search);
  const signedIn = useSession();
  const { data, error, isFetching, isPlaceholderData, refetch } = useQuery<Found, Failure>({
    queryKey: ["api/find", body, signedIn],
    queryFn: async ({ signal }) => {
      const headers = { "content-type": "application/json" };
      return (await request("api/find", { method: "POST", headers, body, signal })).json() as Promise<Found>;
    },
    enabled: signedIn !== undefined && search !== undefined,
    placeholderData: keepPreviousData,
    // Playing a moment of another recording makes the view anew.
    refetchOnMount: false,
  });
  const isOfAnotherSearch = isPlaceholderData && seen.length === 0;
  const found = search && !isOfAnotherSearch ? data : undefined;
  const isNew = (moment: Moment): boolean =>
    ![...seen, ...marks].some((own) => own.recording === moment.recording && overlap(own, moment));
  const fresh = found?.moments ?? [];
  return {
    moments: byClass ? fresh : [...seen, ...fresh.filter(isNew)],
    found,
    searching: isFetching,
    failure: error ?? undefined,
    retry: () => void refetch(),
  };
}

/** Those of the moments that have been excluded since they were marked, or whose recording has gone. */
export async function findHidden<Own extends Moment>(moments: readonly Own[]): Promise<Own[]> {
  const hidden: Own[] = [];
  for (const recording of new Set(moments.map((own) => own.recording))) {
    const details = await get<RecordingDetails>(address("api/recording", { recording })).catch((failure: unknown) => {
      if (!["FILE_NOT_FOUND", "EXCLUDED_FOOTAGE"].includes((failure as Failure).code)) throw failure;
    });
    hidden.push(...moments.filter((own) => own.recording === recording && (!details || isHidden(own, details))));
  }
  return hidden;
}
