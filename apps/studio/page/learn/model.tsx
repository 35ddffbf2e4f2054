import type { VNode } from "preact";
import type { Model, TaskStanding } from "../../src/learning/schemas.js";
import { counted, listed } from "../../src/learning/words.js";
import { lookOf } from "../looks.js";
import { Notices, Problem } from "../parts.js";
import { lengthText } from "../time.js";
import {
  accuracyInWords,
  changeInWords,
  guessInWords,
  partsInWords,
  percent,
  trustInWords,
  verdictOn,
} from "./accuracy.js";

export const amountText = (seconds: number): string =>
  seconds < 5400 ? lengthText(seconds) : `${(seconds / 3600).toFixed(1)} hours`;

const WITHDRAWN = "It learnt from footage that has since been hidden, so it predicts nothing until you train it again.";

function ClassTable({ task, model }: { task: TaskStanding; model: Model }): VNode {
  return (
    <table>
      <caption class="unseen">Each class of {task.name}</caption>
      <thead>
        <tr>
          {["Class", "Labelled", "Found", "Right when named", "Verdict"].map((name) => (
            <th scope="col">{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {Object.entries(model.validation.classes).map(([label, scores]) => (
          <tr>
            <th scope="row">
              {task.classes.includes(label) && (
                <span class="learn-swatch" style={{ background: lookOf(task.classes.indexOf(label)) }} />
              )}
              {label}
            </th>
            <td>{amountText(scores.seconds)}</td>
            <td>{percent(scores.recall ?? 0)}</td>
            <td>{scores.precision === null ? "Never named" : percent(scores.precision)}</td>
            <td>{verdictOn(scores)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function ModelCard({ task, model }: { task: TaskStanding; model: Model }): VNode {
  const { validation, multiLabel, seconds, trained } = model;
  const when = new Date(trained).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const unlearnt = task.classes.filter((label) => !Object.hasOwn(validation.classes, label));
  return (
    <section class="card learn-model" aria-label={`Model of ${task.name}`}>
      <div>
        <h3>Model of {task.name}</h3>
        <small class="muted">
          Learnt from {amountText(seconds)} of {counted(validation.operations)}, on {when}
        </small>
      </div>
      {task.outdated === "footage" && <Problem failure={{ message: WITHDRAWN }} />}
      {task.outdated === "labels" && (
        <Notices notices={["Labels have changed since. Train again to learn from them."]} />
      )}
      <p class="learn-score">{accuracyInWords(validation, multiLabel)}</p>
      <ul class="learn-points">
        {[guessInWords(model), changeInWords(model), partsInWords(model), trustInWords(validation)].map(
          (text) => text && <li>{text}</li>,
        )}
        {unlearnt.length > 0 && <li>It has not learnt {listed(unlearnt)}, and never predicts that.</li>}
      </ul>
      <ClassTable task={task} model={model} />
      <small class="muted">
        “Found” is how much of a class's labelled time the model recognised. “Right when named” is how often it was
        right when it named that class. For each test, it was trained afresh without the operations that it was tested
        on. The figures flatter it a little, since the same tests chose its method.
      </small>
    </section>
  );
}
