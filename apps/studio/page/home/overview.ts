import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import type { Overview } from "../../src/overview/schemas.js";
import { address, get, type Failure } from "../api.js";
import { queries, useSession, type LoadState } from "../hooks.js";

const POLL_MILLISECONDS = 1000;

/** It follows what is worked out in the background, and what others save. The list is sent only when it has changed. */
export function useOverview(task: string): LoadState<Overview> {
  const signedIn = useSession();
  const queryKey = [address("api/operations", { task }), signedIn];
  const { data, error, isPending, refetch } = useQuery<Overview, Failure>({
    queryKey,
    async queryFn({ signal }) {
      const last = queries.getQueryData<Overview>(queryKey);
      const next = await get<Overview>(address("api/operations", { task, since: last?.version }), signal);
      return next.version === last?.version ? last : next;
    },
    enabled: signedIn !== undefined,
    refetchInterval: POLL_MILLISECONDS,
    placeholderData: keepPreviousData,
  });
  return { value: data, failure: error ?? undefined, loading: isPending, reload: () => void refetch() };
}
