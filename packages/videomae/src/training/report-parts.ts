import { formatDuration, mean } from "@surgkit/base/internal";
import { stageTotals, stoppedNotices } from "@surgkit/core/internal";
import { facts, html, table, type Html } from "@surgkit/report";
import type { Settings } from "./settings.js";
import type { RunResult } from "./trainer.js";

export type Run = Omit<RunResult<Settings>, "forecast">;

/** Like a model card, a report names neither clips nor operations. */
export function warningsAbout({ curves, skipped }: Run): string[] {
  return [
    ...stoppedNotices(curves),
    curves.validation.length === 0 && "Nothing was validated, so these curves cannot show overfitting.",
    skipped.length > 0 && `Clips left out as unreadable: ${skipped.length}.`,
  ].filter((warning) => warning !== false);
}

export function runDetails({ stages, curves, settings, operations, realSeconds, step }: Run): Html {
  const rows = stages.map(({ name, clips, steps }, stage) => {
    const { done, seconds, percentWaiting } = stageTotals(curves, stage);
    const lastTenth = done.slice(-Math.ceil(done.length / 10)).flatMap(({ metrics }) => metrics.loss ?? []);
    const loss = lastTenth.length > 0 ? mean(lastTenth) : null;
    return [
      name,
      { value: clips, digits: 0 },
      `${done.length} of ${steps}`,
      { value: loss, digits: 3 },
      formatDuration(seconds),
      { value: percentWaiting },
    ];
  });
  const names = ["Stage", "Clips", "Steps", "Loss in its last tenth", "Time", "Waiting for data (%)"];
  const columns = names.map((name) => ({ name }));
  const chosen = Object.entries(settings).filter(([key]) => key !== "model");
  return html`${table({ title: "Stages", columns, rows })}
  ${facts({
    Operations: `${operations.trained.length} trained on, ${operations.validated.length} validated on`,
    "Between frames": `${realSeconds.median} s of surgery`,
    "Weights of": `step ${step}`,
    Settings: chosen.map(([key, value]) => `${key} ${JSON.stringify(value).replaceAll('"', "")}`).join("; "),
  })}`;
}
