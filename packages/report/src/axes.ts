import type { ScaleLinear } from "d3-scale";
import { at, html, type Html } from "./html.js";

/** About `count` labelled horizontal lines, from `left` to `right`. */
export function gridLines(y: ScaleLinear<number, number>, count: number, left: number, right: number): Html[] {
  return y
    .ticks(count)
    .map(
      (tick) =>
        html`<line x1="${left}" x2="${right}" y1="${at(y(tick))}" y2="${at(y(tick))}" />
          <text x="${left - 8}" y="${at(y(tick) + 4)}" text-anchor="end">${y.tickFormat(count)(tick)}</text>`,
    );
}
