import type { VNode } from "preact";
import type { QueuedPair } from "../../src/reviews/schemas.js";
import { Tag } from "../parts.js";
import { VirtualList } from "../virtual.js";
import { StateBadge, VERDICTS } from "./words.js";
import { hasDraft, type Work } from "./work.js";

interface Props {
  work: Work;
  listed: QueuedPair[];
  current: number;
  go: (number: number) => void;
}

export function PairList({ work, listed, current, go }: Props): VNode {
  if (listed.length === 0) return <p class="card review-list muted">No pair matches. Try another filter or search.</p>;
  const place = listed.findIndex(({ number }) => number === current);
  return (
    <VirtualList items={listed} label="Pairs" class="review-list" size={34} current={place}>
      {({ id, number, question, withdrawn }, { tabIndex }) => {
        const { own, state } = work.markOf(id);
        return (
          <button
            type="button"
            tabIndex={tabIndex}
            aria-current={number === current || undefined}
            onClick={() => go(number)}
          >
            <span class="number muted">{number}</span>
            <span class="question">{withdrawn ? "Its footage has been hidden" : question}</span>
            {hasDraft(work, id) && <Tag tone="unsure">Draft</Tag>}
            {(own.verdict ?? own.golden) && (
              <small class="muted">You {own.verdict ? VERDICTS[own.verdict] : "answered"}</small>
            )}
            {state !== "open" && <StateBadge state={state} />}
          </button>
        );
      }}
    </VirtualList>
  );
}
