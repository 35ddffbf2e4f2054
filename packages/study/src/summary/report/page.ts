// The summary as a page: the account, and beside it a player that its citations drive.
import { groupBy, storedPath } from "@surgkit/base/internal";
import { html, notices, writePage, type Html } from "@surgkit/report";
import { intersect, unite } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { clock, spoken } from "../../ask/words.js";
import { paintOf } from "../../cohort/report/drawing.js";
import { SCORES } from "../testimony.js";
import type { Summary, SummarySentence } from "../types.js";
import { citationsOf, headingOf, sectionsOfSummary, type Citation } from "./outline.js";
import type { Playback } from "./playback.js";

const STYLE = `
body { max-width: 80rem } h2 { font-size: 1.1rem } section { padding: 1.1rem 1.3rem } section p, .notice { overflow-wrap: anywhere }
.summary { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 0 1.2rem; align-items: start }
.summary aside { grid-area: 1 / 2; position: sticky; top: 0; max-height: 100vh; overflow-y: auto }
article p { margin: .6rem 0 0 } article small { color: var(--muted); font-size: .75rem } article .inner { margin: .1rem 0 0 1.2rem; font-size: .92rem }
.cite { display: inline-block; padding: 0 .4rem; border-radius: 4px; background: var(--page); color: var(--muted); font-size: .8rem; text-decoration: none }
a.cite { color: var(--accent) } a.cite::before { content: "▶ " / ""; font-size: .7em }
a.cite:hover, a.cite[aria-current] { background: var(--accent); color: var(--card) }
video { display: block; width: 100%; max-height: 45vh; border-radius: 6px; background: #000 }
.lanes { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 2px .6rem; align-items: center; margin: .8rem 0; font-size: .78rem }
.lanes > span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; text-align: right }
.lanes svg { width: 100%; height: .8rem; background: var(--page) } .lanes .axis { grid-column: 2; display: flex; justify-content: space-between }
@media (max-width: 56rem) { .summary { display: block } .summary aside { position: static } }
@media print { .summary { display: block } .summary aside { position: static; max-height: none } video { display: none } }`;

/** Plays a citation's spans one after another, and stops after the last. Seeking elsewhere lets the video run on. */
const SCRIPT = `
const video = document.querySelector("video");
let spans = [];
for (const link of document.querySelectorAll("a.cite"))
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector("[aria-current]")?.removeAttribute("aria-current");
    link.setAttribute("aria-current", "true");
    spans = JSON.parse(link.dataset.spans);
    video.currentTime = spans[0][0];
    video.scrollIntoView({ block: "nearest" });
    video.play().catch(() => {});
  });
video.addEventListener("seeking", () => {
  spans = spans.filter(([, to]) => video.currentTime < to);
  if (video.currentTime < spans[0]?.[0] - 0.01) spans = [];
});
video.addEventListener("timeupdate", () => {
  if (video.seeking || !(video.currentTime >= spans[0]?.[1])) return;
  spans.shift();
  if (spans.length > 0) video.currentTime = spans[0][0];
  else video.pause();
});
const explain = () => (document.querySelector("#lost").hidden = false);
if (video.error) explain();
video.addEventListener("error", explain);`;

interface Player {
  url: string;
  shown: Span[];
}

function citation({ text, spans }: Citation, player: Player | undefined): Html {
  const played = intersect(spans, player?.shown ?? []).map(({ from, to }) => [from, to]);
  if (!player || !played[0]) return html` <span class="cite">${text}</span>`;
  const href = `${player.url}#t=${played[0].join()}`;
  return html` <a class="cite" href="${href}" data-spans="${JSON.stringify(played)}">${text}</a>`;
}

/** A lane for each class that the account cites. */
function lanes(sentences: readonly SummarySentence[]): Html {
  const end = sentences.flatMap(({ evidence }) => evidence).reduce((latest, { to }) => Math.max(latest, to), 0);
  // The overview names the longest phase out of its turn.
  const told = sentences.flatMap(({ section, evidence }) => (section === "overview" ? [] : evidence));
  const named = told.filter(({ label }) => label !== undefined);
  const rows = [...groupBy(named, ({ task }) => task).values()]
    .flatMap((own) => [...groupBy(own, ({ label }) => label!)])
    .map(([label, spans], rank) => {
      const bars = unite(spans).map(({ from, to }) => `M${from} 0H${Math.max(to, from + end / 400)}V1H${from}z`);
      return html`<span>${spoken(label)}</span>
        <svg viewBox="0 0 ${end} 1" preserveAspectRatio="none" aria-hidden="true">
          <path d="${bars.join("")}" fill="${paintOf(rank).colour}" />
        </svg>`;
    });
  return html`<div class="lanes">
    ${rows}
    <div class="axis">${[0, end / 2, end].map((time) => html`<span>${clock(time)}</span>`)}</div>
  </div>`;
}

export function writeSummaryPage(path: string, summary: Summary, { video, notice }: Playback): Promise<void> {
  const player = video && {
    url: `./${storedPath(path, video.path).split("/").map(encodeURIComponent).join("/")}`,
    shown: video.shown,
  };
  const sections = sectionsOfSummary(summary).map(({ title, sentences }) => {
    const outer = sentences[0]!.evidence[0]!.task;
    const paragraphs = sentences.map(({ section, text, evidence }) => {
      const isInner = section === "course" && evidence[0]!.task !== outer;
      const citations = citationsOf(evidence).map((own) => citation(own, player));
      const [statement, scores] = text.split(SCORES);
      const words = scores ? html`${statement!}<small>${scores}</small>.` : text;
      return html`<p class="${isInner ? "inner" : ""}">${words}${citations}</p>`;
    });
    return html`<section>
      <h2>${title}</h2>
      ${paragraphs}
    </section>`;
  });
  const screen = player
    ? html`<video src="${player.url}" controls muted preload="metadata"></video>
        <p id="lost" class="notice" hidden>
          The video cannot be played. Keep it and this page where they were, or write the summary again.
        </p>`
    : "";
  return writePage(path, {
    ...headingOf(summary),
    style: STYLE,
    script: player && SCRIPT,
    body: html`${notices(summary.notices)}
      <div class="summary">
        <aside>
          <section>
            ${screen}${lanes(summary.sentences)}
            <p class="muted">${notice}</p>
          </section>
        </aside>
        <article>${sections}</article>
      </div>`,
  });
}
