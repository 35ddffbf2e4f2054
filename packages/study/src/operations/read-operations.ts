import type { TaskOptions } from "@surgkit/base";
import { readLabels, type Dataset } from "@surgkit/datasets";
import { spansOf, unite } from "@surgkit/timeline/format/internal";
import type { KnownOperations, KnownTask } from "./known.js";

export async function readOperations(datasets: readonly Dataset[], task: TaskOptions = {}): Promise<KnownOperations> {
  const { operations, ...rest } = await readLabels(datasets, task);
  return {
    ...rest,
    operations: operations.map((own) => {
      const tasks = Object.entries(own.labels).map(([name, spans]): [string, KnownTask] => {
        const segments = spans.flatMap(({ span, labels }) =>
          labels.map((label) => ({ span, label, confidence: 1, source: "labelled" as const })),
        );
        return [name, { segments, covered: unite(spansOf(spans)), predicted: [] }];
      });
      return { ...own, tasks: Object.fromEntries(tasks), excluded: [] };
    }),
  };
}
