/** Okabe and Ito's, which stay apart for colour-blind readers. */
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a800", "#7f7f7f"];
const INK = "#0005";
const stripes = (degrees: number): string => `repeating-linear-gradient(${degrees}deg, ${INK} 0 2px, #0000 2px 7px)`;
/** One more than there are colours, so that 72 classes each have their own pair. */
const PATTERNS = [
  "none",
  stripes(45),
  `radial-gradient(${INK} 1.6px, #0000 2px) 0 0 / 7px 7px`,
  stripes(0),
  stripes(135),
  stripes(90),
  `${stripes(45)}, ${stripes(135)}`,
  `repeating-conic-gradient(${INK} 0 25%, #0000 0 50%) 0 0 / 10px 10px`,
  `${stripes(0)}, ${stripes(90)}`,
];

export const colourOf = (index: number): string => COLOURS[index % COLOURS.length]!;

/** A CSS background for the class at `index` in its task. Its pattern tells it from the others without its colour. */
export const lookOf = (index: number): string => `${PATTERNS[index % PATTERNS.length]!}, ${colourOf(index)}`;
