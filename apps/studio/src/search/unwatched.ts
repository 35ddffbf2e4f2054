// Where several classes may hold, a mark is no label until its time has been watched. It can be found all the same.
import type { TaskOptions } from "@surgkit/base";
import type { Moment } from "@surgkit/study";
import { intersect, without } from "@surgkit/timeline/spans";
import { openRecording, readExclusions } from "@surgkit/video";
import { partialIn } from "../labels/agree.js";
import { labelOverview } from "../labels/overview.js";
import type { Config } from "../options.js";

export async function unwatchedMoments(
  config: Config,
  taskName: string,
  label: string,
  { signal }: TaskOptions,
): Promise<Moment[]> {
  const moments: Moment[] = [];
  for (const { name, path, tasks } of (await labelOverview(config)).operations) {
    for (const [task, { marks }] of tasks) {
      if (task.name !== taskName || !task.multiLabel) continue;
      const own = marks.filter((mark) => mark.label === label);
      const spans = intersect(own, partialIn(marks, task));
      // One that cannot be opened, or is excluded throughout, shows nothing.
      const recording = spans.length > 0 && (await openRecording(path, { signal }).catch(() => undefined));
      if (!recording) continue;
      for (const span of without(spans, (await readExclusions(recording)).hidden))
        moments.push({ recording: path, name, ...span, time: span.from, score: 1, label, predicted: false });
    }
  }
  return moments;
}

/** People's moments come before a model's, and none twice. */
export function withUnwatched(found: readonly Moment[], unwatched: readonly Moment[]): Moment[] {
  const missing = unwatched.flatMap((own) => {
    const said = found.filter(({ recording, predicted }) => recording === own.recording && !predicted);
    return without([own], said).map((span) => ({ ...own, ...span }));
  });
  return [...found.filter(({ predicted }) => !predicted), ...missing, ...found.filter(({ predicted }) => predicted)];
}
