// What the page's charts share.
import { html, type Content, type Html } from "@surgkit/report";
import { at } from "@surgkit/report/internal";
import { scaleLinear, type ScaleLinear } from "d3-scale";
import { COLOURS } from "@surgkit/timeline/format/internal";

export const WIDTH = 1100;
/** About how wide a letter is, and the room for an axis. */
export const [CHARACTER, AXIS] = [6.8, 22];

export type Scale = ScaleLinear<number, number>;

/** What the figures of a page are given in. */
export interface Unit {
  name: "min" | "s";
  seconds: number;
}

export interface Paint {
  /** It tells the phase apart without its colour. */
  number: number;
  colour: string;
  /** What can be read on that colour. */
  ink: string;
}

export function paintOf(rank: number): Paint {
  const colour = COLOURS[rank % COLOURS.length]!;
  const [red, green, blue] = [1, 3, 5].map((i) => parseInt(colour.slice(i, i + 2), 16)) as [number, number, number];
  return { number: rank + 1, colour, ink: 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? "#000" : "#fff" };
}

export const chip = ({ number, colour, ink }: Paint): Html =>
  html`<b class="chip" style="background:${colour};color:${ink}">${number}</b>`;

export function shortened(text: string, most = 30): string {
  const letters = Array.from(text);
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

export const widthOf = (texts: readonly string[]): number =>
  CHARACTER * texts.reduce((most, text) => Math.max(most, shortened(text).length), 0);

/** From seconds to a place. */
export const timeScale = (most: number, from: number, to: number): Scale =>
  scaleLinear([0, most || 1], [from, to]).clamp(true);

/** Round times in the page's unit, as seconds. */
export const ticksOf = (scale: Scale, { seconds }: Unit, count: number): number[] =>
  scaleLinear([0, scale.domain()[1]! / seconds], [0, 1])
    .ticks(count)
    .map((tick) => tick * seconds);

export const tickText = (tick: number, { name, seconds }: Unit): string =>
  `${Number((tick / seconds).toPrecision(6))} ${name}`;

/** Times along the top, with lines down to `bottom`. */
export const timeAxis = (x: Scale, unit: Unit, bottom: number): Html[] =>
  ticksOf(x, unit, 8).map(
    (tick) =>
      html`<line x1="${at(x(tick))}" x2="${at(x(tick))}" y1="${AXIS - 6}" y2="${bottom}" /><text
          x="${at(x(tick))}"
          y="11"
          text-anchor="middle"
          >${tickText(tick, unit)}</text
        >`,
  );

export const chart = (description: string, height: number, content: Content): Html =>
  html`<div class="chart cohort">
    <svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${description}">${content}</svg>
  </div>`;
