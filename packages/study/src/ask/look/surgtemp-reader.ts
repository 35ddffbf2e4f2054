import { statSync } from "node:fs";
import type { AnswererOptions, AskOptions, EncodedVideo, SurgTemp } from "@surgkit/surgtemp";
import { describeSpan } from "@surgkit/timeline/format";
import { secondsIn, without } from "@surgkit/timeline/format/internal";
import type { LookRequest, Reader } from "./reader.js";
import { recentViews } from "./recent-views.js";
import { adapterSubject } from "./validation/record.js";
import { judgeFor, REPLACED, UNTUNED } from "./validation/standing.js";

export type SurgTempReaderOptions = AnswererOptions & Pick<AskOptions, "scorer" | "selector">;

/** The share of a view of which a task may know nothing, as at a recording's end, and still count as context. */
const MOST_UNCOVERED = 0.1;

function coversView({ operation, view: { spans } }: LookRequest, task: string): boolean {
  const covered = operation && Object.hasOwn(operation.tasks, task) ? operation.tasks[task]!.covered : [];
  return secondsIn(without(spans, covered)) <= MOST_UNCOVERED * secondsIn(spans);
}

const stampOf = (files: readonly string[]): string =>
  files
    .map((file) => statSync(file, { throwIfNoEntry: false }))
    .map((status) => `${status?.ino}/${status?.size}/${status?.mtimeMs}`)
    .join();

/**
 * A model that has just been loaded, as a study's reader. Questions about one view encode it once, and an adapter that was
 * trained to read a timeline is told what the study knows of the view. The model stays yours to dispose of.
 */
export function surgTempReader(model: SurgTemp, options: SurgTempReaderOptions = {}): Reader {
  const { memory, temporalBank, topK, select, maxTokens, temperature, seed, scorer, selector, fast } = options;
  const given = { memory, temporalBank, topK, select, maxTokens, temperature, seed };
  const { name, frames, settings, weightFiles } = model.answerer({ ...given, frames: options.frames, fast });
  const [recent, subject, loaded] = [recentViews<EncodedVideo>(frames), adapterSubject(model), stampOf(weightFiles)];
  const tasks = model.contextTasks.toSorted();
  return {
    name,
    async look(request, task) {
      const { recording, question, operation, view } = request;
      // A record beside files that were replaced says nothing of the weights in memory.
      const isReplaced = stampOf(weightFiles) !== loaded;
      const judge = !subject ? () => UNTUNED : isReplaced ? () => REPLACED : await judgeFor(subject, task);
      const encode = (): Promise<EncodedVideo> => model.encode(recording, { frames, fast, ...task });
      const video = settings.memory === "none" ? null : await recent(recording, encode);
      const context = operation && describeSpan(operation.tasks, view.spans, tasks);
      const asked = await model.ask(video, question, { ...given, context, scorer, selector, ...task });
      const { answer: text, question: _, ...rest } = asked;
      const reply = { text, ...rest };
      const used = {
        ...settings,
        frames,
        ...(context !== undefined && tasks.every((own) => coversView(request, own)) && { contextTasks: tasks }),
        ...(scorer && { scorer: "your own" }),
        ...(selector && { selector: "your own" }),
      };
      return { ...reply, standing: judge(request, reply, used) };
    },
  };
}
