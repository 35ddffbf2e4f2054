import { useQuery } from "@tanstack/preact-query";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { LabelEdit, RecordingLabels, Task, Tasks } from "../../src/labels/schemas.js";
import { counted } from "../../src/learning/words.js";
import { address, get, type Failure } from "../api.js";
import { useLoad } from "../hooks.js";
import { editTasks, saveEdit } from "../label/ledger.js";
import { isRefused, useUnsaved } from "../outbox.js";
import { Await, focus, Notices, Problem, submitting } from "../parts.js";
import { useDraft } from "../storage.js";
import { findHidden, marked, type Finding, type Marked } from "./finding.js";
import { newLabels, type Target } from "./new-labels.js";

interface Props {
  author: string;
  finding: Finding;
  /** With what was done, in a sentence. */
  onClose: (outcome?: string) => void;
}

/** `choice` is the JSON of a task and a class. A new class is empty, and so is the task that it gets to itself. */
const BLANK = { choice: JSON.stringify(["", ""]), name: "", withAbsent: false };

const sameName = (a: string, b: string): boolean => a.localeCompare(b, undefined, { sensitivity: "accent" }) === 0;

async function readLabels(marks: Marked[]): Promise<{ shown: Marked[]; labels: RecordingLabels[] }> {
  const hidden = await findHidden(marks);
  const shown = marks.filter((own) => !hidden.includes(own));
  const labels: RecordingLabels[] = [];
  for (const recording of new Set(shown.map((own) => own.recording)))
    labels.push(await get<RecordingLabels>(address("api/labels", { recording })));
  return { shown, labels };
}

async function declare({ author, task, label }: Target, known: Task | undefined): Promise<void> {
  if (!known) await editTasks(author, { do: "add task", name: task, multiLabel: true, classes: [label] });
  else if (!known.classes.includes(label)) await editTasks(author, { do: "add class", task, label });
}

/** No class is added to a task of several at once, since all its watched time would have to be checked again. */
function ClassChoice(props: { tasks: Task[]; value: string; onChange: (value: string) => void }): VNode {
  return (
    <label class="field">
      <span>Class</span>
      <select aria-label="Class" value={props.value} onChange={(event) => props.onChange(event.currentTarget.value)}>
        <option value={BLANK.choice}>A new class of its own</option>
        {props.tasks.map(({ name, classes, multiLabel }) => (
          <optgroup label={name}>
            {classes.map((label) => (
              <option value={JSON.stringify([name, label])}>{label}</option>
            ))}
            {!multiLabel && <option value={JSON.stringify([name, ""])}>A new class of {name}</option>}
          </optgroup>
        ))}
      </select>
    </label>
  );
}

function Form({ author, finding, onClose, tasks }: Props & Pick<Tasks, "tasks">): VNode {
  const [form, setForm] = useDraft("find labels", BLANK);
  const set = (changed: Partial<typeof BLANK>): void => setForm((last) => ({ ...last, ...changed }));
  const unsaved = useUnsaved<LabelEdit>("api/labels").flatMap((save) => (isRefused(save) ? [] : save.body));
  const [saving, setSaving] = useState<{ isBusy?: boolean; failure?: Failure }>({});
  const { data, error, isFetching, refetch } = useQuery<Awaited<ReturnType<typeof readLabels>>, Failure>({
    queryKey: ["api/labels", finding.marks],
    queryFn: () => readLabels(finding.marks),
  });

  const [chosenTask, chosenLabel] = JSON.parse(form.choice) as [string, string];
  const labelName = chosenLabel || form.name.trim();
  const known = tasks.find(({ name }) => sameName(name, chosenTask || labelName));
  const label = known?.classes.find((own) => sameName(own, labelName)) ?? labelName;
  const target = { author, task: known?.name ?? labelName, label, multiLabel: known?.multiLabel ?? true };
  const otherClasses = known?.classes.filter((own) => own !== label) ?? [];
  const isTaken = !chosenTask && otherClasses.length > 0;
  // A no speaks of this class alone, and time that is marked as watched speaks of all.
  const canDeny = target.multiLabel && otherClasses.length === 0;
  const shown = { ...finding, marks: data?.shown ?? [] };
  const yes = marked(shown, "yes");
  const no = marked(shown, "no");
  const plans = (data?.labels ?? []).map((labels) => {
    const here = (marks: Marked[]): Marked[] => marks.filter(({ recording }) => recording === labels.recording);
    const spans = { present: here(yes), absent: canDeny && form.withAbsent ? here(no) : [] };
    return { recording: labels.recording, footage: labels.footage, ...newLabels(labels, unsaved, target, spans) };
  });
  const total = (key: "kept" | "corrected" | "disputed"): number => plans.reduce((sum, plan) => sum + plan[key], 0);
  const gone = data ? marked(finding, "yes").length - yes.length : 0;
  const changed = plans.filter(({ change }) => change);
  const notices = [
    gone > 0 && `Left out, as excluded or no longer in the folder: ${counted(gone, "moment")}.`,
    total("kept") > 0 &&
      `You have marked something else in ${counted(total("kept"), "moment")}. Those marks stay, and only the time around them is filled.`,
    total("disputed") > 0 &&
      `Other people's labels say something else in ${counted(total("disputed"), "moment")}. That time will show as disputed under Label.`,
    total("corrected") > 0 &&
      `You had marked it as absent in ${counted(total("corrected"), "moment")}. It will now count as present there.`,
    isTaken && `There is already a task called ${target.task}. Choose one of its classes, or another name.`,
    !isTaken &&
      !canDeny &&
      target.multiLabel &&
      `This says nothing of the other classes of ${target.task}. A model learns from these moments once you have marked them as watched, under Label.`,
    data && label !== "" && changed.length === 0 && "There is nothing to add to your labels.",
  ].filter((notice) => typeof notice === "string");

  async function save(): Promise<void> {
    setSaving({ isBusy: true });
    await declare(target, known);
    for (const { recording, footage, change } of changed) saveEdit({ recording, footage, author, changes: [change!] });
    onClose(`Saved as ${label} in ${counted(changed.length, "operation")}, under the name ${author}.`);
  }

  return (
    <form
      class="stack"
      onSubmit={submitting(() => void save().catch((failure: unknown) => setSaving({ failure: failure as Failure })))}
    >
      <ClassChoice tasks={tasks} value={form.choice} onChange={(choice) => set({ choice })} />
      {!chosenLabel && (
        <label class="field">
          <span>Name of the class</span>
          <input
            ref={focus}
            required
            maxLength={100}
            value={form.name}
            onInput={({ currentTarget }) => set({ name: currentTarget.value })}
          />
        </label>
      )}
      {canDeny && no.length > 0 && (
        <label>
          <input type="checkbox" checked={form.withAbsent} onChange={() => set({ withAbsent: !form.withAbsent })} />{" "}
          Also save that it is absent from the {counted(no.length, "moment")} marked no
        </label>
      )}
      <p class="muted">Only these moments are labelled. The rest of each operation is left as it is.</p>
      <Notices notices={notices} />
      <Problem failure={error ?? undefined} retry={() => void refetch()} />
      <Problem failure={saving.failure} />
      <div class="find-row">
        <button class="primary" disabled={isFetching || saving.isBusy || changed.length === 0 || !label || isTaken}>
          Save
        </button>
        <span class="muted" role="status">
          {isFetching && "Checking what is labelled already…"}
        </span>
      </div>
    </form>
  );
}

export function SaveLabels(props: Props): VNode {
  const tasks = useLoad<Tasks>("api/tasks");
  return (
    <Await loaded={tasks} label="Reading the classes">
      {(value) => <Form {...props} tasks={value.tasks} />}
    </Await>
  );
}
