import type { VNode } from "preact";
import type { Privacy } from "../../src/privacy/schemas.js";
import { dateText } from "../time.js";
import { extentText } from "./extent.js";

function wordsOf({ hid, restored }: Privacy["changes"][number]): string {
  if (hid && restored[0]) return `Changed ${extentText(restored[0])} into ${extentText(hid)}`;
  return hid ? `Hid ${extentText(hid)}` : `Restored ${restored.map(extentText).join(", ")}`;
}

export function Changes({ changes }: Pick<Privacy, "changes">): VNode | null {
  if (changes.length === 0) return null;
  return (
    <details class="card">
      <summary>Who changed what</summary>
      <ul class="hidden-list">
        {changes.map((change) => (
          <li key={change.id} class="row">
            <span>
              {wordsOf(change)}
              <small class="muted">
                {change.author}, {dateText(change.at)}
              </small>
            </span>
          </li>
        ))}
      </ul>
    </details>
  );
}
