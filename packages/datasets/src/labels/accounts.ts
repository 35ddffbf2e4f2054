// From a dataset's records of one recording to what it says of each task there.
import type { Recording } from "@surgkit/video";
import type { DataRecord, Dataset } from "../records/record.js";
import { Account } from "../spans/account.js";
import { multiLabelByName } from "../spans/tasks.js";

/** By task. `open` is called only where frames have no time, which the recording then gives. */
export async function accountsOf(
  records: readonly DataRecord[],
  open: () => Promise<Recording | undefined>,
): Promise<Map<string, Account>> {
  const untimed = records.some(({ frame, time }) => frame !== undefined && time === undefined);
  const recording = untimed ? await open() : undefined;
  const times = new Map(recording?.sample(recording.frameCount).map(({ index, time }) => [index, time]));
  return Account.byTask(records, (frame) => times.get(frame));
}

/** Whether several classes may hold, where the dataset, its codebook or the task's name says. */
export function statedMultiLabel({ multiLabel, codebook }: Dataset, task: string): boolean | undefined {
  if (multiLabel && Object.hasOwn(multiLabel, task)) return multiLabel[task];
  const finding = codebook?.findings.find(({ name }) => name === task);
  return finding ? Boolean(finding.multiple) : multiLabelByName(task);
}
