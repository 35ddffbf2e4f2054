// What is being looked for: frames like these, or a class.
import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import type { Tasks } from "../../src/labels/schemas.js";
import { counted } from "../../src/learning/words.js";
import { useKeys, useLoad } from "../hooks.js";
import { Select } from "../parts.js";
import { SLACK } from "../player/frames.js";
import type { PlaybackRef } from "../player/player.js";
import { AFRESH, BLANK, type ChangeFinding, type Example, type Finding } from "./finding.js";
import { Still } from "./still.js";

interface Props {
  recording: string;
  playback: PlaybackRef;
  finding: Finding;
  change: ChangeFinding;
}

const without = (examples: Example[], { recording, time }: Example): Example[] =>
  examples.filter((own) => own.recording !== recording || own.time !== time);

function ClassChoice({ finding, change }: Pick<Props, "finding" | "change">): VNode | null {
  const tasks = useLoad<Tasks>("api/tasks").value?.tasks.filter(({ classes }) => classes.length > 0) ?? [];
  if (tasks.length === 0) return null;
  const choose = (value: string): void =>
    change(() => ({ ...AFRESH, byClass: value ? (JSON.parse(value) as Finding["byClass"]) : undefined }));
  return (
    <Select label="Find by class" value={finding.byClass ? JSON.stringify(finding.byClass) : ""} onChange={choose}>
      <option value="">Or find by class…</option>
      {tasks.map(({ name: task, classes }) => (
        <optgroup label={task}>
          {classes.map((label) => (
            <option value={JSON.stringify({ task, label })}>{label}</option>
          ))}
        </optgroup>
      ))}
    </Select>
  );
}

export function SearchBar({ recording, playback, finding, change }: Props): VNode {
  const { examples, marks, byClass } = finding;
  async function addExample(): Promise<void> {
    const frame = await playback.current.shownFrame();
    if (!frame) return;
    const example = { recording, time: frame.from };
    change((last) => ({ ...AFRESH, byClass: undefined, examples: [...without(last.examples, example), example] }));
  }
  const remove = (example: Example): void =>
    change((last) => ({ ...AFRESH, examples: without(last.examples, example) }));
  function startOver(): void {
    if (marks.length > 0 && !confirm(`Forget your ${counted(marks.length, "mark")}? Saved labels stay.`)) return;
    change(() => ({ ...BLANK, ...AFRESH, byClass: undefined }));
  }
  useKeys({ m: addExample });
  return (
    <>
      <div class="actions">
        <button type="button" class="primary" aria-keyshortcuts="M" onClick={() => void addExample()}>
          More like this <kbd aria-hidden="true">M</kbd>
        </button>
        <ClassChoice finding={finding} change={change} />
        {(byClass || examples.length + marks.length > 0) && (
          <button type="button" class="quiet last" onClick={startOver}>
            Start over
          </button>
        )}
      </div>
      {!byClass && examples.length > 0 && (
        <ul class="examples" aria-label="Examples">
          {examples.map((example) => {
            const title = `Remove the example at ${formatClock(example.time)} of ${example.recording}`;
            const span = { from: example.time, to: example.time + 2 * SLACK };
            return (
              <li key={`${example.recording} ${example.time}`}>
                <Still {...example} span={span} onExcluded={(isExcluded) => isExcluded && remove(example)} />
                <button type="button" class="quiet" aria-label={title} title={title} onClick={() => remove(example)}>
                  ✕
                </button>
              </li>
            );
          })}
        </ul>
      )}
    </>
  );
}
