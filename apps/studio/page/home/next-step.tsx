// The one thing to do next, from the state of the whole study.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isOpen } from "../../src/board/is-open.js";
import { counted } from "../../src/learning/words.js";
import type { Operation } from "../../src/overview/schemas.js";
import type { Failure } from "../api.js";
import { startJob, useJobs } from "../board/jobs.js";
import { Problem } from "../parts.js";
import { linkTo } from "../route.js";
import { linkToMoment } from "./ribbon.js";
import { having } from "./states.js";

/** With fewer, a model has little to learn from, and nothing to be tested on. */
const FEW = 3;

/** One without a link is the indexing, whose button is there whenever it is needed. */
interface Step {
  text: string;
  action?: string;
  link?: string;
}

function stepFor(all: readonly Operation[], isIndexing: boolean): Step | undefined {
  const open = (view: string, { recording }: Operation): string => linkTo(view, { recordings: recording });
  const [unchecked, unindexed] = [having("unchecked", all), having("unindexed", all)];
  const [labelled, unlabelled] = [having("labelled", all), having("unlabelled", all)];
  const [predicted, disputed] = [having("predicted", all), having("disputed", all)];
  const untouched = unlabelled.filter((own) => own.predicted === 0);
  const privacy = unchecked[0] && {
    text: `Check ${counted(unchecked.length)} for names in the picture and footage from outside the body.`,
    action: "Check privacy",
    link: open("exclude", unchecked[0]),
  };
  const hasBegun = isIndexing || all.some((own) => own.privacy.state === "checked" || own.indexed || own.authors[0]);
  if (!hasBegun) return privacy;
  if (unindexed.length > 0 && !isIndexing) {
    const text = `Index ${counted(unindexed.length)}, so that Surgkit can search and learn from the footage. You can go on working meanwhile.`;
    return { text };
  }
  if (disputed[0]) {
    const text = `People's labels differ in ${counted(disputed.length, "operation")}. Nothing learns from that time until they agree.`;
    return {
      text,
      action: "See where",
      link: linkToMoment(disputed[0].recording, disputed[0].ribbon!.disputes[0]!.from),
    };
  }
  if (untouched[0] && predicted.length === 0 && labelled.length < FEW) {
    const text = `Label ${FEW} or more operations, for a model to learn from. So far you have ${labelled.length || "none"}.`;
    return { text, action: "Start labelling", link: open("label", untouched[0]) };
  }
  if (predicted[0]) {
    const text = `Confirm or correct what the model predicted in ${counted(predicted.length, "operation")}. Your corrections teach the next model.`;
    return { text, action: "Correct", link: open("label", predicted[0]) };
  }
  if (untouched.length > 0) {
    const text = `Train a model on the ${labelled.length} labelled operations, and let it predict the other ${untouched.length}.`;
    return { text, action: "Train a model", link: linkTo("learn") };
  }
  return privacy;
}

export function NextStep({ operations }: { operations: readonly Operation[] }): VNode | null {
  const [failure, setFailure] = useState<Failure>();
  const isIndexing = useJobs().some((job) => job.kind === "index" && isOpen(job));
  const step = stepFor(operations, isIndexing);
  if (!step) return null;
  const unindexed = having("unindexed", operations);
  function index(): void {
    setFailure(undefined);
    // The names of thousands would not fit in a request, and what is indexed already is passed over.
    const recordings = unindexed.length <= 200 ? unindexed.map(({ recording }) => recording) : undefined;
    startJob("api/index", { recordings }).catch(setFailure);
  }
  return (
    <section class="actions next-step" aria-label="What to do next">
      <p>
        <strong>Next:</strong> {step.text}
      </p>
      {step.link && (
        <a class="button primary" href={step.link}>
          {step.action}
        </a>
      )}
      {unindexed.length > 0 && !isIndexing && (
        <button type="button" class={step.link ? undefined : "primary"} onClick={index}>
          Index {counted(unindexed.length)}
        </button>
      )}
      <Problem failure={failure} />
    </section>
  );
}
