// The cohort's charts as SVG. Observable Plot runs only once this is imported.
import * as Plot from "@observablehq/plot";
import type { CohortCharts, Figure } from "../../src/overview/schemas.js";

export type Dot = Figure & Omit<CohortCharts["operations"][number], "figures"> & { row: string };

/** Without rows, the dots are drawn by their dates. */
export interface Drawing {
  dots: Dot[];
  rows?: string[];
}

const ROW_PIXELS = 44;
const LONGEST_NAME = 28;
const LETTER_PIXELS = 7.2;

/** The same at each drawing, and even for any number of dots. */
const scatter = (index: number): number => ((index * 0.618034) % 1) - 0.5;
const shortened = (name: string): string => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);

function optionsFor({ dots, rows }: Drawing): Plot.PlotOptions {
  const inMinutes = dots.some(({ seconds }) => seconds > 180);
  const length = ({ seconds }: Dot): number => (inMinutes ? seconds / 60 : seconds);
  const axis = { label: inMinutes ? "Minutes" : "Seconds", labelArrow: false, grid: true, zero: true, nice: true };
  const look: Plot.DotOptions = {
    className: "dots",
    r: dots.length / (rows?.length ?? 1) > 200 ? 2.2 : 3.8,
    symbol: ({ unusual }: Dot) => (unusual ? "triangle" : "circle"),
    stroke: ({ unusual }: Dot) => (unusual ? "var(--danger)" : "var(--accent)"),
    fill: ({ unusual }: Dot) => (unusual ? "var(--danger)" : "var(--accent)"),
    fillOpacity: ({ predicted }: Dot) => (predicted ? 0 : 0.7),
    strokeWidth: 1.2,
  };
  const scales = { color: { type: "identity" }, opacity: { type: "identity" }, symbol: { type: "identity" } } as const;
  if (!rows) {
    const marks = [Plot.dot(dots, { ...look, x: ({ date }: Dot) => new Date(date!), y: length })];
    return { ...scales, height: 260, marginTop: 28, marginBottom: 40, x: { inset: 10 }, y: axis, marks };
  }
  const middle = { x: length, fy: "row" };
  return {
    ...scales,
    height: ROW_PIXELS * rows.length + 50,
    marginLeft: 16 + LETTER_PIXELS * Math.max(...rows.map((row) => shortened(row).length)),
    marginBottom: 40,
    marginTop: 6,
    x: axis,
    y: { domain: [-0.8, 0.8], axis: null },
    fy: { domain: rows, label: null, tickFormat: shortened, axis: "left", padding: 0.1 },
    marks: [
      Plot.rectX(dots, Plot.groupZ({ x1: "p25", x2: "p75" }, { ...middle, fill: "var(--line)" })),
      Plot.dot(dots, { ...look, ...middle, y: (_: Dot, index: number) => scatter(index) }),
      Plot.ruleX(dots, Plot.groupZ({ x: "median" }, { ...middle, strokeWidth: 2 })),
    ],
  };
}

/** With the element of each dot, in the order in which the keyboard visits them. */
export function draw(drawing: Drawing, width: number): { svg: Element; marks: Map<Element, Dot> } {
  const svg = Plot.plot({ ...optionsFor(drawing), width, marginRight: 20 });
  // The page's policy forbids it, and is only asked once the chart is in the document. Our own sheet stands in for it.
  svg.querySelector("style")?.remove();
  svg.setAttribute("aria-hidden", "true");
  // D3 leaves each dot's index on its element.
  const elements = [...svg.querySelectorAll<Element & { __data__: number }>(".dots :is(path, circle)")];
  const { dots, rows } = drawing;
  const marks = elements.map((element) => [element, dots[element.__data__]!] as const);
  marks.sort(([, a], [, b]) =>
    rows ? rows.indexOf(a.row) - rows.indexOf(b.row) || a.seconds - b.seconds : a.date!.localeCompare(b.date!),
  );
  return { svg, marks: new Map(marks) };
}
