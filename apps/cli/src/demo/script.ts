// What happens when in each made-up operation. The pictures and the labels both follow from it.
import { randomUniform } from "@surgkit/base/internal";
import type { Evidence } from "@surgkit/study";
import type { Span } from "@surgkit/video";

export type Phase = "exposure" | "dissection" | "clipping" | "extraction";
export type Instrument = "grasper" | "hook" | "clipper" | "scissors" | "bag";

/** Times are whole seconds. */
export interface Script {
  name: string;
  seed: number;
  phases: Record<Phase, Span>;
  instruments: (Span & { label: Instrument })[];
}

/** About 300 seconds in all, which a slow processor indexes in about a minute. */
const OPERATIONS = 8;

function scriptOf(seed: number): Script {
  const draws = [...randomUniform({ seed, purpose: "demo script" }, 8)];
  const between = (least: number, most: number): number => least + Math.floor(draws.pop()! * (most - least + 1));
  // The last is a hard case, so that the reports have something to find.
  const dissecting = seed === OPERATIONS ? 28 : between(10, 13);
  const exposed = between(5, 8);
  const dissected = exposed + dissecting;
  const clipped = dissected + between(5, 7);
  const cut = clipped + between(4, 5);
  const end = cut + between(6, 8);
  const pause = exposed + between(4, dissecting - 6);
  return {
    name: `case${seed}`,
    seed,
    phases: {
      exposure: { from: 0, to: exposed },
      dissection: { from: exposed, to: dissected },
      clipping: { from: dissected, to: cut },
      extraction: { from: cut, to: end },
    },
    instruments: [
      { label: "grasper", from: between(2, 3), to: cut },
      { label: "hook", from: exposed, to: pause },
      { label: "hook", from: pause + 2, to: dissected },
      { label: "clipper", from: dissected, to: clipped },
      { label: "scissors", from: clipped, to: cut },
      { label: "bag", from: cut, to: end },
    ],
  };
}

export const writeScripts = (): Script[] => Array.from({ length: OPERATIONS }, (_, i) => scriptOf(i + 1));

/** Each phase and each use of an instrument. */
export const drawnIn = ({ phases, instruments }: Script): Required<Evidence>[] => [
  ...Object.entries(phases).map(([label, span]) => ({ task: "phase", label, ...span })),
  ...instruments.map((own) => ({ task: "instrument", ...own })),
];

/** Their labels, as a CSV table. */
export function tableOf(scripts: readonly Script[]): string {
  const rows = scripts.flatMap((script) =>
    drawnIn(script).map(({ task, label, from, to }) => {
      const classes = task === "phase" ? [label, ""] : ["", label];
      return [script.name, `P${script.seed}`, from, to, ...classes].join();
    }),
  );
  return ["operation,patient,start,end,phase,instrument", ...rows, ""].join("\n");
}
