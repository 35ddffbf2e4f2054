// The library's progress, in a person's words.
import type { Progress } from "@surgkit/base";

type Report = (progress: Progress) => void;

/** Before this, a pace says little. */
const SETTLING_MILLISECONDS = 2000;

/** Adds the time left, by the pace since the stage began. */
export function paced(report: Report): Report {
  let first: (Progress & { at: number }) | undefined;
  return (progress) => {
    const { stage, done, total } = progress;
    if (first?.stage !== stage || first.total !== total) first = { ...progress, at: performance.now() };
    const elapsed = performance.now() - first.at;
    const isKnown = total && done > first.done && elapsed > SETTLING_MILLISECONDS;
    const secondsLeft = isKnown ? ((total - done) * elapsed) / (done - first.done) / 1000 : undefined;
    report({ ...progress, secondsLeft });
  };
}

export function whileLoading(report: Report): Report {
  const timed = paced(report);
  return ({ stage, done, total }) =>
    stage.startsWith("Downloading")
      ? timed({ stage: "Downloading the model that looks at pictures", detail: "Only the first time", done, total })
      : report({ stage: "Getting ready", done: 0 });
}

/** `names` are the operations', in order. The share and the time left are of them all. */
export function whileIndexing(report: Report, names: readonly string[]): Report {
  const loading = whileLoading(report);
  const timed = paced(report);
  let hasBegun = false;
  return (progress) => {
    const { stage, done, total, unit, detail = "" } = progress;
    hasBegun ||= unit === "operations";
    if (stage === "Indexing")
      report({ ...progress, stage: `Indexing operation ${names.indexOf(detail) + 1} of ${names.length}` });
    else if (unit === "operations") timed({ stage, done, total, unit, detail: `Operation ${done + 1} of ${total!}` });
    else if (!hasBegun) loading(progress);
  };
}

/** `place` is the task's among `count`. Its stages get the shares of the time that they roughly take. */
export function whileTraining(report: Report, task: string, place: number, count: number): Report {
  const timed = paced(({ secondsLeft, ...rest }) => report(place + 1 === count ? { ...rest, secondsLeft } : rest));
  return ({ stage, done, total }) => {
    const part = total ? done / total : 0;
    const isLong = stage.startsWith("Training networks");
    const [from, width, detail] = isLong
      ? [20, 70, "Learning from the order of events"]
      : stage.startsWith("Fitting heads")
        ? [0, 20, "Learning from single pictures"]
        : stage.startsWith("Learning what")
          ? [90, 10, "Learning what is familiar"]
          : [0, 0, "Reading the operations"];
    const now = { stage: `Learning ${task}`, detail, done: 100 * place + from + width * part, total: 100 * count };
    (isLong ? timed : report)(now);
  };
}
