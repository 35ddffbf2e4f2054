// Which pairs are listed. All of it is kept in the address.
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Queue, QueuedPair } from "../../src/reviews/schemas.js";
import { Choice, submitting } from "../parts.js";
import { setParams, useParam } from "../route.js";
import { hasDraft, isDone, type Work } from "./work.js";

export type Filter = Record<"show" | "task" | "among" | "search", string>;

const PROGRESS = [
  ["", "All"],
  ["todo", "To do"],
  ["done", "Done by me"],
  ["draft", "With a draft"],
] as const;
const STATES = [
  ["disputed", "Disputed"],
  ["verified", "Verified"],
  ["rejected", "Rejected"],
] as const;
const AMONG = [
  ["", "All pairs"],
  ["sample", "1% sample"],
  ["test", "Test side"],
] as const;

export const useFilter = (): Filter => ({
  show: useParam("show")[0],
  task: useParam("task")[0],
  among: useParam("among")[0],
  search: useParam("search")[0],
});

export function isToDo(work: Work, { id, withdrawn }: QueuedPair): boolean {
  const { state, applied, closed } = work.markOf(id);
  return !withdrawn && !closed && !isDone(work, id) && !(state === "rejected" && applied);
}

/** Answers are not searched, since a hit would tell what one says. */
export function matcher(
  work: Work,
  { tasks }: Queue,
  { show, task, among, search }: Filter,
): (pair: QueuedPair) => boolean {
  const titles = new Map(tasks);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const shows: Partial<Record<string, (pair: QueuedPair) => boolean>> = {
    "": () => true,
    todo: (pair) => isToDo(work, pair),
    done: ({ id }) => isDone(work, id),
    draft: ({ id }) => hasDraft(work, id),
  };
  const isShown = Object.hasOwn(shows, show) ? shows[show]! : ({ id }: QueuedPair) => work.markOf(id).state === show;
  return (pair) => {
    const { closed, own } = work.markOf(pair.id);
    if (work.mode === "golden" && (!pair.test || (closed && !own.golden && !hasDraft(work, pair.id)))) return false;
    if ((task && pair.task !== task) || (among === "sample" && !pair.sampled) || (among === "test" && !pair.test))
      return false;
    const text = (): string =>
      [pair.question, titles.get(pair.task ?? ""), pair.recording, own.comment].join(" ").toLowerCase();
    return isShown(pair) && words.every((word) => text().includes(word));
  };
}

/** A pair stays listed until the filter changes, so that the list holds still, and K leads back to one just judged. */
export function useListed(work: Work, queue: Queue, filter: Filter): QueuedPair[] {
  const matched = useMemo(() => new Set<string>(), Object.values(filter));
  return useMemo(() => {
    for (const { id } of queue.pairs.filter(matcher(work, queue, filter))) matched.add(id);
    return queue.pairs.filter(({ id }) => matched.has(id));
  }, [matched, queue, work.stamp, filter.show === "draft" && work.drafts]);
}

interface Props {
  work: Work;
  queue: Queue;
  filter: Filter;
  go: (number: number) => void;
}

/** Left in focus, a field would take the keys that review. */
const release = (): void => (document.activeElement as HTMLElement | null)?.blur();

export function FilterBar({ work, queue, filter, go }: Props): VNode {
  const [wanted, setWanted] = useState("");
  const goToFirst = (own: Filter): void => {
    release();
    const first = queue.pairs.find(matcher(work, queue, own));
    if (first) go(first.number);
  };
  const choose = (name: keyof Filter) => (value: string) => {
    setParams({ [name]: value });
    goToFirst({ ...filter, [name]: value });
  };
  const jump = (): void => {
    release();
    go(Number(wanted));
    setWanted("");
  };
  const isGolden = work.mode === "golden";
  return (
    <div class="toolbar review-filters">
      <Choice
        label="Show"
        value={filter.show}
        options={[...PROGRESS, ...(isGolden ? [] : STATES)]}
        onChange={choose("show")}
      />
      <Choice
        label="Task"
        value={filter.task}
        options={[["", "All tasks"], ...queue.tasks]}
        onChange={choose("task")}
      />
      <Choice
        label="Among"
        value={filter.among}
        options={isGolden ? AMONG.slice(0, 2) : AMONG}
        onChange={choose("among")}
      />
      <form class="search" onSubmit={submitting(() => goToFirst(filter))}>
        <label class="field">
          <span>Search the questions</span>
          <input
            type="search"
            value={filter.search}
            onInput={({ currentTarget }) => setParams({ search: currentTarget.value })}
          />
        </label>
      </form>
      <form class="jump" onSubmit={submitting(jump)}>
        <label class="field">
          <span>Go to pair</span>
          <input
            type="number"
            required
            min={1}
            max={queue.pairs.length}
            value={wanted}
            onInput={({ currentTarget }) => setWanted(currentTarget.value)}
          />
        </label>
      </form>
    </div>
  );
}
