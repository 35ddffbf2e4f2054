// The panels that check predictions and settle differences.
import { secondsIn, unite } from "@surgkit/timeline/spans";
import type { VNode } from "preact";
import type { Standing } from "../../src/learning/schemas.js";
import { useLoad } from "../hooks.js";
import { accuracyInWords } from "../learn/accuracy.js";
import { Choice } from "../parts.js";
import { lengthText, spanText } from "../time.js";
import { VirtualList } from "../virtual.js";
import { Action } from "./action.js";
import { nameOf } from "./commands.js";
import { agreementOf, comparable, comparisonOf, copyRest, nextDifference, readingOf } from "./differences.js";
import { settle, showDifference, type Comparison } from "./differences.js";
import type { Editor } from "./editor.js";
import { leave } from "./keys.js";
import { authorOf } from "./lanes.js";
import { overlaps } from "./marks.js";
import { ask, confirm, confirmAll, doubtsOf, nextDoubt, predictedMarks } from "./predictions.js";
import { Swatch } from "./segment.js";

const sure = (confidence: number): string => `${Math.min(99, Math.round(100 * confidence))}% sure`;

/** It stands where the hint for marking does, since the keys now answer it. */
export function Asked({ editor }: { editor: Editor }): VNode | null {
  const { question, task } = editor;
  if (!question) return null;
  const close = (
    <Action keys="Escape" run={() => leave(editor)}>
      Close
    </Action>
  );
  if (question.about === "prediction") {
    const isUnknown = !task.multiLabel && question.labels.length === 0;
    return (
      <section class="asked" aria-label="Question">
        {isUnknown ? (
          <p>
            <strong>The model does not know this footage,</strong> {spanText(question.span, 0)}. Choose its class, or
            confirm that it has none.
          </p>
        ) : (
          <p>
            <strong>{question.labels.join(", ") || "Nothing"}?</strong> {spanText(question.span, 0)}, predicted,{" "}
            {sure(question.confidence)}.{" "}
            {task.multiLabel ? "Switch classes, then confirm." : "If not, choose its class."}
          </p>
        )}
        <div class="actions">
          <Action class="primary" keys="C" run={() => confirm(editor)}>
            Confirm
          </Action>
          <Action keys="U" run={() => nextDoubt(editor)}>
            Skip
          </Action>
          {close}
        </div>
      </section>
    );
  }
  const tracks = comparisonOf(editor)?.tracks ?? [];
  return (
    <section class="asked" aria-label="Question">
      <p>
        <strong>Which is right</strong> from {spanText(question.span)}?
      </p>
      {tracks.map((track, side) => {
        const other = tracks[1 - side]!;
        return (
          <Action class="answer" keys={"AB"[side]} run={() => settle(editor, side as 0 | 1)}>
            <span>
              {authorOf(editor, track)}: <strong>{readingOf(track, question.span)}</strong>{" "}
              {other.kind === "person" && !editor.isMine(other) && <small>(changes {other.author}'s)</small>}
            </span>
          </Action>
        );
      })}
      <div class="actions">
        <Action keys="D" run={() => nextDifference(editor)}>
          Skip
        </Action>
        {close}
      </div>
    </section>
  );
}

export function Predictions({ editor }: { editor: Editor }): VNode {
  const { task, question } = editor;
  const standing = useLoad<Standing>("api/models").value?.tasks.find(({ name }) => name === task.name);
  const author = editor.tracksOf(task.name).find(({ kind }) => kind === "model")?.author;
  const doubts = doubtsOf(editor);
  const seconds = secondsIn(unite([...predictedMarks(editor), ...doubts.map(({ span }) => span)]));
  const isAsked = ({ span }: (typeof doubts)[number]): boolean =>
    question !== undefined && overlaps(span, question.span);
  return (
    <>
      {!question && (
        <p>
          {lengthText(seconds)} is predicted and unchecked, so nothing learns from it.{" "}
          {standing?.model &&
            author &&
            `The latest model: ${accuracyInWords(standing.model.validation, task.multiLabel)}`}
        </p>
      )}
      <div class="actions">
        {!question && (
          <Action class="primary" keys="U" disabled={doubts.length === 0} run={() => nextDoubt(editor)}>
            Least certain first
          </Action>
        )}
        <Action run={() => confirmAll(editor)}>Confirm all the rest</Action>
      </div>
      <VirtualList class="segment-list" label="Doubts" items={doubts} size={28} current={doubts.findIndex(isAsked)}>
        {(doubt, { tabIndex }) => (
          <button type="button" tabIndex={tabIndex} aria-current={isAsked(doubt)} onClick={() => ask(editor, doubt)}>
            <Swatch task={task} label={doubt.label} />
            <span class="predicted">{nameOf(doubt)}?</span>{" "}
            <small>
              {spanText(doubt.span, 0)}, {sure(doubt.confidence)}
            </small>
          </button>
        )}
      </VirtualList>
    </>
  );
}

function Differences({ editor, comparison }: { editor: Editor; comparison: Comparison }): VNode {
  const { tracks, spans, shared } = comparison;
  const { question } = editor;
  const all = comparable(editor);
  const options = all.map((track, i) => [String(i), authorOf(editor, track)] as const);
  const compare = (side: number, index: string): void => {
    editor.compared = tracks.with(side, all[Number(index)]!);
    showDifference(editor, undefined);
  };
  const names = tracks.map((track) => authorOf(editor, track)).join(" and ");
  const current = spans.findIndex((span) => question && overlaps(span, question.span));
  return (
    <>
      {all.length > 2 && (
        <div class="joined">
          {["Compare", "With"].map((label, side) => (
            <Choice
              label={label}
              value={String(all.indexOf(tracks[side]!))}
              options={options}
              onChange={(index) => compare(side, index)}
            />
          ))}
        </div>
      )}
      <p>
        {shared > 0
          ? `${names} agree on ${agreementOf(comparison)}% of the ${lengthText(shared)} that both labelled.`
          : `${names} have not labelled the same time.`}{" "}
        {spans.length > 0 &&
          tracks.every(({ kind }) => kind === "person") &&
          "Nothing learns from the rest until it is settled."}
      </p>
      {!question && spans.length > 0 && (
        <div class="actions">
          <Action class="primary" keys="D" run={() => nextDifference(editor)}>
            Next difference
          </Action>
        </div>
      )}
      {spans.length > 0 && (
        <VirtualList class="segment-list" label="Differences" items={spans} size={28} current={current}>
          {(span, { tabIndex, index }) => (
            <button
              type="button"
              tabIndex={tabIndex}
              aria-current={index === current}
              onClick={() => showDifference(editor, span)}
            >
              <span>{tracks.map((track) => readingOf(track, span)).join(" or ")}</span> <small>{spanText(span)}</small>
            </button>
          )}
        </VirtualList>
      )}
    </>
  );
}

export function Compare({ editor }: { editor: Editor }): VNode {
  const comparison = comparisonOf(editor);
  const other = (comparison?.tracks ?? comparable(editor)).find((track) => !editor.isMine(track));
  return (
    <>
      {comparison ? (
        <Differences editor={editor} comparison={comparison} />
      ) : (
        <p class="muted">Once you have labelled some of this too, the differences show here.</p>
      )}
      {other && !editor.question && (
        <div class="actions">
          <Action class="quiet" run={() => copyRest(editor, other)}>
            Copy from {other.author} where I have no labels
          </Action>
        </div>
      )}
    </>
  );
}
