import type { ComponentChildren, VNode } from "preact";
import type { Standing, TaskStanding } from "../../src/learning/schemas.js";
import { counted } from "../../src/learning/words.js";
import { linkTo } from "../route.js";
import { needsTraining } from "./next.js";

const MOST_LINKS = 3;

interface StepProps {
  title: string;
  purpose: string;
  state: "Done" | "To do" | "Running" | "Not yet" | "Checking";
  children: ComponentChildren;
}

function Step({ title, purpose, state, children }: StepProps): VNode {
  return (
    <li class="card">
      <div class="learn-step-head">
        <h3>{title}</h3>
        <span class="learn-state" data-state={state}>
          {state}
        </span>
      </div>
      <small class="muted">{purpose}</small>
      {children}
    </li>
  );
}

function taskText({ name, labelled, lack, model, outdated }: TaskStanding): string {
  if (lack) return lack;
  if (!model) return `Ready to learn ${name} from ${counted(labelled)}.`;
  if (outdated === "footage") return `The model of ${name} must be trained again, since footage has been hidden.`;
  return outdated ? `The labels of ${name} have changed since training.` : `The model of ${name} is up to date.`;
}

interface StepsProps {
  standing: Standing;
  /** Undefined while that is being looked up. */
  unindexed: number | undefined;
  /** The kind of the job that is running. */
  running: string | undefined;
}

export function Steps({ standing, unindexed, running }: StepsProps): VNode {
  const { operations, tasks, unlabelled, unpredicted } = standing;
  const canPredict = tasks.some(({ model, outdated, labelled }) => model && outdated !== "footage" && labelled > 0);
  const isLacking = tasks.length === 0 || tasks.some(({ lack }) => lack);
  const stateOf = (kind: string, isDue: boolean, isPossible = true): StepProps["state"] =>
    running === kind ? "Running" : isDue ? "To do" : isPossible ? "Done" : "Not yet";
  const share = (left: number): string => `${Math.max(0, operations - left)} of ${counted(operations)}`;
  return (
    <ol class="learn-steps">
      <Step
        title="1. Index"
        purpose="The computer looks once at every second of each recording."
        state={unindexed === undefined && running !== "index" ? "Checking" : stateOf("index", !!unindexed)}
      >
        {unindexed !== undefined && <p>{share(unindexed)} indexed.</p>}
      </Step>
      <Step
        title="2. Train"
        purpose="A model learns from what people have marked or confirmed."
        state={stateOf("train", tasks.some(needsTraining), canPredict)}
      >
        {tasks.length === 0 && <p>Label at least two operations; none has labels so far.</p>}
        {tasks.map((task) => (
          <p>{taskText(task)}</p>
        ))}
        {isLacking && (
          <p class="learn-links">
            {unlabelled.slice(0, MOST_LINKS).map(({ name, recording }) => (
              <a href={linkTo("label", { recordings: recording })}>Label {name}</a>
            ))}
            <a href={linkTo("home")}>All operations</a>
          </p>
        )}
      </Step>
      <Step
        title="3. Predict"
        purpose="The model drafts each timeline, for a person to check."
        state={stateOf("predict", unpredicted > 0, canPredict)}
      >
        <p>
          {canPredict ? `${share(unpredicted)} predicted with the latest training.` : "This needs a trained model."}
        </p>
      </Step>
    </ol>
  );
}
