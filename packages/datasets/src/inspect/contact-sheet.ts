import { getOrInsert } from "@surgkit/base/internal";
import { html, image, type Html } from "@surgkit/report";
import type { Box } from "../records/record.js";
import type { Example, TaskExamples } from "./inspection.js";
import type { Thumbnail } from "./thumbnails.js";

export const SHEET_STYLE = `
.sheet { display: grid; grid-template-columns: repeat(4, 1fr); gap: .9rem .6rem }
@media (max-width: 50rem) { .sheet { grid-template-columns: repeat(2, 1fr) } }
.sheet figure { margin: 0; min-width: 0 }
.sheet figcaption { margin-top: .2rem; color: var(--muted); font-size: .72rem; line-height: 1.35; overflow-wrap: anywhere }
.picture { position: relative; overflow: hidden; border-radius: 4px; font-size: .72rem; line-height: 1.35 }
.picture img { display: block; width: 100% }
.picture > b { position: absolute; left: 0; bottom: 0; padding: .1rem .4rem; background: #000c; color: #fff; overflow-wrap: anywhere }
.box { position: absolute; box-sizing: border-box; border: 2px solid var(--colour) }
.box span { position: absolute; padding: 0 .2rem; background: var(--colour); color: #000; font-size: .65rem; white-space: nowrap }
.box.low span { left: -2px; bottom: 100% }`;

/** Colours that tissue does not have. */
const COLOURS = ["#5ef38c", "#4dd8ff", "#ffe14d", "#d9a6ff", "#ffffff", "#b6ff3b", "#8fb0ff"];

const percent = (fraction: number): string => `${(100 * fraction).toFixed(2)}%`;
const listed = (names: readonly string[]): string => names.join(" · ") || "none";

function describeExample({ record: { operation, frame, time, span, footage }, index }: Example): string {
  if (footage.kind === "image") return operation;
  const seconds = (value: number): number => Number(value.toFixed(2));
  if (span) return `${operation}, frame ${index}, within ${seconds(span.from)} to ${seconds(span.to)} s`;
  return `${operation}, frame ${index}${frame !== undefined && time !== undefined ? `, ${seconds(time)} s` : ""}`;
}

/** Draws labels and boxes on their frames. A label keeps its colour throughout. */
export class ContactSheet {
  readonly #colours = new Map<string, string>();

  constructor(private readonly thumbnails: ReadonlyMap<Example, Thumbnail | string>) {}

  draw({ task, classes, changes }: TaskExamples): Html {
    const samples = classes.map((example) => this.#figure(example, example.name ?? "none"));
    const pairs = changes.flatMap((pair) =>
      pair.map((example, i) =>
        this.#figure(example, `${i === 0 ? "Before" : "After"}: ${listed(example.record.labels[task]!)}`),
      ),
    );
    const changed = html`<h3>Either side of a change</h3>
      <div class="sheet">${pairs}</div>`;
    return html`<h3>Examples</h3>
      <div class="sheet">${samples}</div>
      ${pairs.length > 0 ? changed : ""}`;
  }

  #figure(example: Example, title: string): Html {
    const thumbnail = this.thumbnails.get(example)!;
    const { labels, caption } = example.record;
    const lines = Object.entries(labels).map(([task, names]) => `${task}: ${listed(names)}`);
    const drawn =
      typeof thumbnail === "string"
        ? html`<p class="notice">${thumbnail}</p>`
        : html`<div class="picture">
            ${image(thumbnail.jpeg, "jpeg", title)}${thumbnail.boxes.map((box) => this.#box(box))}<b>${title}</b>
          </div>`;
    const notes = [...lines, ...(caption ? [caption] : [])].map((line) => html`<br />${line}`);
    return html`<figure>
      ${drawn}
      <figcaption><b>${describeExample(example)}</b>${notes}</figcaption>
    </figure>`;
  }

  #box({ label, x, y, width, height }: Box): Html {
    const colour = getOrInsert(this.#colours, label, () => COLOURS[this.#colours.size % COLOURS.length]!);
    const style = `left: ${percent(x)}; top: ${percent(y)}; width: ${percent(width)}; height: ${percent(height)}`;
    // The name goes above the box where there is room, so that it hides nothing inside.
    return html`<div class="box${y > 0.11 ? " low" : ""}" style="${style}; --colour: ${colour}">
      <span>${label}</span>
    </div>`;
  }
}
