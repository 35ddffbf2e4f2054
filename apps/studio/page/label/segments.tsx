// The selected segment, and the list of all.
import { without } from "@surgkit/timeline/spans";
import type { VNode } from "preact";
import { settledIn } from "../../src/labels/agree.js";
import type { Mark } from "../../src/labels/schemas.js";
import { Choice, submitting } from "../parts.js";
import { useDraft } from "../storage.js";
import { endsOf, readEnds, spanText, type SpanInput } from "../time.js";
import { VirtualList } from "../virtual.js";
import { Action } from "./action.js";
import { progressInWords } from "./classes.js";
import { copy, declareWatched, listedTrack, merge, nameOf, place, relabel, remove, split } from "./commands.js";
import type { Editor, Selection } from "./editor.js";
import { authorOf } from "./lanes.js";
import { isLasting } from "./marks.js";
import { confirm } from "./predictions.js";
import { captionOf, Swatch } from "./segment.js";

/** What has been typed as the selected segment's ends, and not yet set. */
export function useTypedTimes({ ledger, task, selection }: Editor): ReturnType<typeof useDraft<Partial<SpanInput>>> {
  const mark = selection?.track.kind === "person" ? selection.mark : undefined;
  const name = JSON.stringify([selection?.track.author, ledger.footage, task.name, mark?.label, mark?.from]);
  return useDraft<Partial<SpanInput>>(`times ${name}`, {});
}

function Times({ editor, mark }: { editor: Editor; mark: Mark }): VNode {
  const { task, rules } = editor;
  const [typed, setTyped] = useTypedTimes(editor);
  const ends = { ...endsOf(mark), ...typed };
  function submit(): void {
    const { span, problem } = readEnds(ends, rules.duration);
    if (!span) {
      editor.refuse(problem ?? "Type when it starts and ends.");
      return;
    }
    // An end that was not typed keeps its exact time.
    const from = typed.from === undefined ? mark.from : span.from;
    const to = typed.to === undefined ? mark.to : span.to;
    if (!place(editor, () => ({ from, to }))) return;
    setTyped({});
    (document.activeElement as HTMLElement).blur();
  }
  const type = (end: keyof SpanInput, text: string): void =>
    setTyped({ ...typed, [end]: text === endsOf(mark)[end] ? undefined : text });
  const field = (end: keyof SpanInput, label: string): VNode => (
    <label class="field">
      <span>{label}</span>
      <input value={ends[end]} onInput={({ currentTarget }) => type(end, currentTarget.value)} />
    </label>
  );
  const options = task.classes.map((label) => [label, label] as const);
  return (
    <form class="times" onSubmit={submitting(submit)}>
      <Choice
        label="Class"
        value={mark.label ?? ""}
        options={mark.label === null ? [["", nameOf(mark, task.multiLabel)], ...options] : options}
        onChange={(label) => relabel(editor, label)}
      />
      {field("from", "Start")}
      {field("to", "End")}
      <button disabled={Object.keys(typed).length === 0}>Set</button>
    </form>
  );
}

function Selected({ editor, selection }: { editor: Editor; selection: Selection }): VNode {
  const { track, mark } = selection;
  const done = (
    <Action class="quiet" run={() => editor.select(undefined, track)}>
      Done
    </Action>
  );
  if (editor.isMine(track)) {
    const isSettled = !without([mark], settledIn(track.marks, editor.rules)).some(isLasting);
    return (
      <>
        <Times editor={editor} mark={mark} />
        <div class="actions">
          <Action keys="S" run={() => split(editor)}>
            Split
          </Action>
          <Action keys="M" run={() => merge(editor)}>
            Merge with next
          </Action>
          <Action keys="Delete" run={() => remove(editor)}>
            Delete
          </Action>
          {!isSettled && <Action run={() => declareWatched(editor, mark)}>Count as watched</Action>}
          {done}
        </div>
      </>
    );
  }
  return (
    <div class="actions">
      {track.kind === "model" ? (
        <Action keys="C" run={() => confirm(editor)}>
          Confirm this segment
        </Action>
      ) : (
        <Action run={() => copy(editor, selection)}>Copy to my labels</Action>
      )}
      {done}
    </div>
  );
}

export function Segments({ editor }: { editor: Editor }): VNode {
  const { task, selection } = editor;
  const track = listedTrack(editor);
  const tracks = editor.tracksOf(task.name).filter(({ marks }) => marks.length > 0);
  const show = (mark: Mark): void => {
    editor.question = undefined;
    editor.select(mark, track);
    editor.goTo(mark);
  };
  if (tracks.length === 0) return <p class="muted">No segments yet. Mark them by key, or drag along the lane.</p>;
  return (
    <>
      {selection ? (
        <Selected editor={editor} selection={selection} />
      ) : (
        <div class="actions">
          {(tracks.length > 1 || !editor.isMine(track)) &&
            tracks.map((own) => (
              <button
                type="button"
                class="quiet"
                aria-pressed={own === track}
                onClick={() => editor.select(undefined, own)}
              >
                {authorOf(editor, own)}
              </button>
            ))}
          <span class="muted">{progressInWords(editor)}</span>
          {task.multiLabel && editor.isMine(track) && (
            <Action class="quiet" run={() => declareWatched(editor, { from: 0, to: editor.rules.duration })}>
              I have seen it all
            </Action>
          )}
        </div>
      )}
      <VirtualList
        class="segment-list"
        label="Segments"
        items={track.marks}
        size={28}
        current={selection && track.marks.indexOf(selection.mark)}
      >
        {(mark, { tabIndex }) => (
          <button type="button" tabIndex={tabIndex} aria-current={mark === selection?.mark} onClick={() => show(mark)}>
            <Swatch task={task} label={mark.label} />
            <span class={mark.source}>{captionOf(mark, task.multiLabel)}</span> <small>{spanText(mark)}</small>
          </button>
        )}
      </VirtualList>
    </>
  );
}
