// SurgBench-E's `path label` lists. The paper and the released lists number the classes differently from 28 on.
import { basename, dirname, resolve } from "node:path";
import { badData, formatOrigin, readLines, type Origin } from "@surgkit/base/internal";
import type { Part } from "../../records/record.js";
import { byFootage, partNamed } from "../common.js";
import { Layout, VIDEO_EXTENSION } from "../layout.js";
import { restricted, type LoadedRecord, type Loader, type LoaderContext } from "../loader.js";
import { sourceOfPath, stemOf, type NamedSource } from "../source-of-path.js";
import { Tally } from "../tally.js";
import { SURGBENCH_TASKS, type SurgBenchTask } from "./surgbench-taxonomy.js";

const PAPER = SURGBENCH_TASKS;
const RELEASED = SURGBENCH_TASKS.toSorted((a, b) => a.listId - b.listId);
/** Cut at the last separator, since some paths hold a space. */
const ROW = /^"?(.*?[^\s",;])"?[\s,;]+"?(\d+)"?[,;]*$/;

interface Clip {
  listed: string;
  id: number;
  source?: NamedSource;
  part?: Part;
  origin: Origin;
}

async function readClips(files: readonly string[]): Promise<Clip[]> {
  const clips: Clip[] = [];
  for (const file of files) {
    const part = partNamed(basename(file).split(".")[0]!);
    for await (const { text, line } of readLines(file)) {
      const origin = { file, line };
      const [, listed = "", id] = (text.length < 5000 && ROW.exec(text)) || [];
      if (!VIDEO_EXTENSION.test(listed)) {
        throw badData(origin, "It is not a video's path, a space and a label.", 'Write rows like "clips/a.mp4 20".');
      }
      if (Number(id) >= PAPER.length) throw badData(origin, `The label ${id!} is not from 0 to 71.`, "Correct it.");
      clips.push({ listed, id: Number(id), source: sourceOfPath(listed), part, origin });
    }
  }
  return clips;
}

/** Whether a clip's name is one that its class's source would give it. */
const fits = ({ source, id }: Clip, numbering: readonly SurgBenchTask[]): boolean =>
  source?.dataset.startsWith(numbering[id]!.source) ?? false;

/** The numbering that the clips' names prove. Failing that, the one that was asked for. */
function findNumbering(clips: readonly Clip[], usual: typeof PAPER, context: LoaderContext): typeof PAPER {
  const paper = clips.find((clip) => fits(clip, PAPER) && !fits(clip, RELEASED));
  const released = clips.find((clip) => fits(clip, RELEASED) && !fits(clip, PAPER));
  if (paper && released) {
    const problem = `Its label is in the paper's numbering, and that of ${formatOrigin(released.origin)} in the released lists'.`;
    throw badData(paper.origin, problem, "Use one numbering throughout.");
  }
  const numbering = paper ? PAPER : released ? RELEASED : usual;
  const whose = numbering === PAPER ? "the paper's" : "the released lists'";
  if (numbering !== usual)
    context.warn(`The clips' names show that the labels are in ${whose} numbering, so that is used.`);
  else if (!paper && !released && clips.some(({ id }) => PAPER[id] !== RELEASED[id])) {
    const other = numbering === PAPER ? "surgbench" : "surgbench-paper";
    context.warn(
      `The clips' names do not show how the labels are numbered, so ${whose} numbering is used. For the other, load them as ${other}.`,
    );
  }
  return numbering;
}

const taskOf = ({ source, task }: SurgBenchTask): string => `${source}/${task}`;

function surgBenchLoader(name: string, usual: typeof PAPER): Loader {
  return {
    name,
    licence: restricted(
      "mixed",
      "Each clip keeps the terms of the dataset that it was cut from.",
      "Wei et al., 2025, and the makers of each source",
    ),
    async *read(path, context) {
      const layout = await Layout.of(path);
      const files = layout.root === path ? await layout.find(/^(train|val|test)\.(csv|txt)$/i) : [path];
      if (files.length === 0) throw layout.lacks("train.csv or test.csv");
      const clips = await readClips(files);
      const numbering = findNumbering(clips, usual, context);
      for (const row of PAPER) context.declare(taskOf(row), [row.label]);
      const [unnamed, foreign] = [new Tally(), new Tally()];
      const records = clips.map((clip): LoadedRecord => {
        const { listed, id, source, part, origin } = clip;
        if (!source) unnamed.add(listed);
        else if (!fits(clip, numbering)) foreign.add(formatOrigin(origin));
        return {
          operation: source?.operation ?? `surgbench/${stemOf(listed)}`,
          patient: source?.patient,
          surgeon: source?.surgeon,
          part,
          footage: { path: resolve(dirname(origin.file), listed), kind: "video" },
          labels: { [taskOf(numbering[id]!)]: [numbering[id]!.label] },
          origin,
        };
      });
      if (unnamed.count > 0)
        context.warn(
          `The names of ${unnamed.count} clips, such as ${unnamed.first}, do not give their operations, so each counts as its own.`,
        );
      if (foreign.count > 0)
        context.warn(
          `${foreign.count} clips are named as one source's and labelled as another's, such as at ${foreign.first}.`,
        );
      yield* byFootage(records).flat();
    },
  };
}

/**
 * Reads the clips of `train.csv` and `test.csv`, or of one list that you name, as tasks such as `jigsaws/gesture`. The
 * clips' names show whether a list numbers its classes as the paper or the released lists do, and a mixture is an
 * error. Where they do not show it, this takes the released lists' numbers.
 */
export const surgBench = surgBenchLoader("surgbench", RELEASED);
/** As `surgbench`, but it takes the paper's numbers where the clips' names do not decide. */
export const surgBenchPaper = surgBenchLoader("surgbench-paper", PAPER);
