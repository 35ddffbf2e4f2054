// The page on which a person checks a copy before it leaves.
import { formatClock, formatSeconds } from "@surgkit/base/internal";
import { facts, html, image, notices, type Html, type Page } from "@surgkit/report";
import type { Timeline } from "@surgkit/timeline/format";
import { secondsIn } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import type { CopyClock } from "@surgkit/video/internal";
import { MOST_CUTS, type Outline, type Picture, type SheetPictures } from "./pictures.js";
import type { ScreenedRecording } from "./result.js";

export interface Sheet extends ScreenedRecording {
  /** Absent if nothing is left. */
  video: string | undefined;
  /** The original's length, and the file that its exclusions go in. */
  seconds: number;
  manifest: string;
  caveat: string;
  timelines: Pick<Timeline, "task" | "classes">[];
}

const STYLE = `
.ribbon { position: relative; height: 2rem; margin-top: 1rem; background: var(--line) }
.ribbon > * { position: absolute; top: 0; height: 100%; min-width: 2px }
.ends { display: flex; justify-content: space-between; margin: 0 }
.swatch { display: inline-block; width: 1.4em; height: .9em; margin-right: .4em; vertical-align: -.1em }
.legend > span { margin-right: 1.5rem; white-space: nowrap }
.kept { background: var(--accent) }
.suggested { background: repeating-linear-gradient(45deg, #e8590c 0 4px, #ffd8a8 4px 7px) }
.saved { background: #343a40; outline: 1px solid var(--muted) }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(12.5rem, 1fr)); gap: .5rem }
.pictures.large { grid-template-columns: repeat(auto-fill, minmax(min(28rem, 100%), 1fr)); margin-top: 1rem }
figure { margin: 0; content-visibility: auto; contain-intrinsic-size: auto 8rem }
figure img { display: block; width: 100% }
figcaption { font-size: .75rem; color: var(--muted) }
figcaption b { color: var(--text) }
.frame { position: relative; overflow: hidden }
.outline { position: absolute; box-sizing: border-box; border: 2px solid #ff922b }
.outline.is-saved { border: 2px dashed #fff }
pre { overflow-x: auto; padding: .5rem .8rem; background: var(--page); border-radius: 6px }
code { overflow-wrap: anywhere }`;

const clock = (seconds: number): string => formatClock(seconds, 2);
const between = ({ from, to }: Span): string => `${clock(from)} to ${clock(to)}`;
const percent = (share: number): string => `${(100 * share).toFixed(3)}%`;

function outline({ x, y, width, height, isSaved }: Outline): Html {
  const place = `left:${percent(x)};top:${percent(y)};width:${percent(width)};height:${percent(height)}`;
  return html`<span class="outline ${isSaved ? "is-saved" : ""}" style="${place}"></span>`;
}

function figure({ jpeg, time }: Picture, caption: Html, outlines: readonly Outline[] = []): Html {
  const picture = image(jpeg, "jpeg", `The frame at ${clock(time)}`);
  return html`<figure>
    <div class="frame">${picture}${outlines.map(outline)}</div>
    <figcaption>${caption}</figcaption>
  </figure>`;
}

const ofOriginal = ({ time }: Picture): Html => html`Original <b>${clock(time)}</b>`;
const ofCopy = ({ index, time }: Picture, { originalTimes }: CopyClock): Html =>
  html`Copy ${clock(time)} · original <b>${clock(originalTimes[index]!)}</b>`;

function overview({ removed, seconds, masks }: Sheet, { stretches, duration }: CopyClock): Html {
  const bar = (kind: string, span: Span): Html => {
    const place = `left:${percent(span.from / seconds)};width:${percent((span.to - span.from) / seconds)}`;
    return html`<span class="${kind}" style="${place}" title="${between(span)}: ${kind}"></span>`;
  };
  const total = (reason: string): string => clock(secondsIn(removed.filter((span) => span.reason === reason)));
  const key = (kind: string, text: string): Html => html`<span><span class="swatch ${kind}"></span>${text}</span> `;
  const bars = [
    ...stretches.map(({ original }) => bar("kept", original)),
    ...removed.map((own) => bar(own.reason, own)),
  ];
  return html`<div class="ribbon" role="img" aria-label="What was kept and removed, along the original">${bars}</div>
    <p class="ends muted"><span>0:00</span><span>The original's clock</span><span>${clock(seconds)}</span></p>
    <p class="legend">
      ${key("kept", `Kept: ${clock(duration)}`)}${key("suggested", `Removed as suggested: ${total("suggested")}`)}
      ${key("saved", `Saved exclusions, never pictured: ${total("saved")}`)}
      <span>Suggested masks: ${masks.length}</span>
    </p>`;
}

function keptSection({ kept, every, large }: SheetPictures, times: CopyClock): Html {
  let next = 0;
  const stretches = times.stretches.map(({ frames, copy, original }) => {
    const first = next;
    while (next < kept.length && kept[next]!.index < frames.end) next++;
    if (next === first) return html``;
    return html`<h3>${between(copy)} of the copy is ${between(original)} of the original</h3>
      <div class="pictures">${kept.slice(first, next).map((picture) => figure(picture, ofCopy(picture, times)))}</div>`;
  });
  const count = times.stretches.length - 1;
  const cuts = count > MOST_CUTS ? `the ${MOST_CUTS} longest of its ${count} cuts` : "each cut";
  return html`<section>
    <h2>What the copy shows</h2>
    <p>
      These pictures come from the copy itself: one every ${formatSeconds(every)}, and the frames on both sides of
      ${cuts}. Look for people, rooms and text. Something brief can lie between two pictures, so play the copy too.
    </p>
    <div class="pictures large">${large.map((picture) => figure(picture, ofCopy(picture, times)))}</div>
    ${stretches}
  </section>`;
}

function masksSection({ masks }: Sheet, { masked }: SheetPictures): Html {
  if (masked.length === 0) return html``;
  const listed = masks.map(
    ({ seen, ...area }) => html`<li><code>${JSON.stringify(area)}</code>, seen from ${between(seen)}</li>`,
  );
  return html`<section>
    <h2>Masks</h2>
    <p>
      These pictures come from the original. What is outlined is black in every frame of the copy. A solid line is a
      suggested mask, and a dashed line a saved one.
    </p>
    <div class="pictures large">${masked.map((picture) => figure(picture, ofOriginal(picture), picture.outlines))}</div>
    <ul>
      ${listed}
    </ul>
  </section>`;
}

function removedSection({ removed }: Sheet, { suggested }: SheetPictures): Html {
  const spans = suggested.map(
    ({ span, pictures }) =>
      html`<h3>${between(span)} of the original</h3>
        <div class="pictures">${pictures.map((picture) => figure(picture, ofOriginal(picture)))}</div>`,
  );
  const count = removed.filter(({ reason }) => reason === "suggested").length;
  const which = count > MOST_CUTS ? `These are the ${spans.length} longest of ${count} spans. ` : "";
  return html`<section>
    <h2>Removed as suggested</h2>
    <p>${spans.length > 0 ? `${which}None of this is in the copy.` : "Nothing."}</p>
    ${spans}
  </section>`;
}

function labelsSection({ timelines }: Sheet): Html {
  if (timelines.length === 0) return html``;
  return html`<section>
    <h2>Words in the labels</h2>
    <p>These names of tasks and classes go with the copy. Check that none tells who or when.</p>
    <ul>
      ${timelines.map(({ task, classes }) => html`<li><b>${task}</b>: ${classes.join(", ")}</li>`)}
    </ul>
  </section>`;
}

const EXAMPLE = `{
  "format": "surgkit-recording",
  "version": 1,
  "exclude": [{ "from": "1:05", "to": "1:12" }],
  "masks": [{ "x": 0, "y": 0, "width": 300, "height": 40 }]
}`;

function adviceSection({ manifest }: Sheet): Html {
  return html`<section>
    <h2>To hide more</h2>
    <p>In the studio, hide it under Privacy, and export the copy again.</p>
    <p>
      Without the studio, add spans to <code>exclude</code>, or rectangles to <code>masks</code>, in
      <code>${manifest}</code>. Use the original's times, which are in bold on this page, and pixels of its whole frame.
      If that file does not exist, make it like this:
    </p>
    <pre>${EXAMPLE}</pre>
    <p>Then run the same command again. It replaces the copy, its labels and this sheet.</p>
  </section>`;
}

export function sheetPage(sheet: Sheet, clockOfCopy: CopyClock, pictures: SheetPictures): Page {
  const { name, source, video, caveat } = sheet;
  const warnings = ["Do not pass this page on. It names the original, and shows what was removed.", caveat];
  return {
    title: `Contact sheet of ${name}`,
    subtitle: video ? "Check the copy before it leaves." : "Nothing is left of this recording, so it has no copy.",
    style: STYLE,
    body: html`<section>
        ${notices(warnings)}${overview(sheet, clockOfCopy)}${facts({ Original: source, Copy: video ?? "None" })}
      </section>
      ${masksSection(sheet, pictures)}${video ? keptSection(pictures, clockOfCopy) : ""}${removedSection(sheet, pictures)}
      ${labelsSection(sheet)}${adviceSection(sheet)}`,
  };
}
