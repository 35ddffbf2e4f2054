// The pages of docs/api that list what the code holds as data: datasets, settings, stored rows and error codes.
import type { Loader } from "@surgkit/datasets";
import { EXPERIMENTS, trainingSettings } from "@surgkit/surgtemp";
import { finetuningSettings, pretrainingSettings } from "@surgkit/videomae";
import { Sources } from "./source.js";

const code = (text: string): string => `\`${text}\``;
const page = (title: string, ...blocks: string[]): string =>
  [`# ${title}`, ...blocks.filter(Boolean)].join("\n\n") + "\n";

function table(header: string[], rows: string[][]): string {
  const cell = (text: string): string => text.replaceAll("|", "\\|").replaceAll("\n", " ");
  return [header, header.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");
}

async function datasetsPage(sources: Sources): Promise<string> {
  const comments = sources.elementComments("datasets", "BUILT_IN");
  const loaders = await sources.value<Loader[]>("datasets", "BUILT_IN");
  const sections = loaders.flatMap(({ name, licence: { terms, credit, redistributable, ...licence } }, i) => [
    `## ${name}`,
    comments[i]!,
    `- Licence: ${licence.name}. ${terms}${redistributable ? "" : " `--share` leaves it out."}\n- Credit: ${credit}`,
  ]);
  const intro =
    "The licence terms are summaries, and the owners' own text decides. Classes keep the source's spelling.";
  return page("Built-in datasets", intro, ...sections);
}

const valueAt = (settings: object, path: string): unknown =>
  path.split(".").reduce<unknown>((group, key) => (group as Record<string, unknown> | null)?.[key], settings);

function settingsPage(sources: Sources): string {
  const presets = (folder: string, type: string, resolve: (changes: { preset: never }) => object): string => {
    const all = sources.fields(folder, type);
    const preset = all.find(({ name }) => name === "preset");
    const fields = all.filter((field) => field !== preset);
    const names = preset!.type.split(" | ").map((literal) => JSON.parse(literal) as string);
    const rows = fields.map(({ name, type, comment }) => {
      const values = names.map((preset) => valueAt(resolve({ preset: preset as never }), name));
      const choices = type.startsWith('"') ? ` One of ${code(type)}.` : "";
      return [
        code(name),
        ...values.map((value) => (type === "object" ? "" : code(JSON.stringify(value, null, 1).replace(/\s+/g, " ")))),
        comment + choices,
      ];
    });
    return table(["Setting", ...names.map(code), "Meaning"], rows);
  };
  const runs = Object.entries(EXPERIMENTS).flatMap(([grid, runs]) =>
    Object.entries(runs).map(([run, changes]) => [grid, run, JSON.stringify(changes)].map(code)),
  );
  return page(
    "Training settings",
    "A config names a `preset`, which is `small` by default, and any setting replaces that preset's.",
    "## SurgTEMP",
    presets("surgtemp", "TrainingSettings", trainingSettings),
    "### Experiments",
    table(["`grid`", "Run", "Changes"], runs),
    "## VideoMAE pretraining",
    presets("videomae", "PretrainingSettings", pretrainingSettings),
    "## VideoMAE fine-tuning",
    presets("videomae", "FinetuningSettings", finetuningSettings),
  );
}

const FORMATS = [
  ["Records", "datasets", "DataRecord"],
  ["Mappings", "datasets", "Mapping"],
  ["Findings", "datasets", "Finding"],
  ["Clips", "datasets", "Clip"],
  ["Questions", "datasets", "Question"],
  ["Reviews", "datasets", "Review"],
  ["Answers", "eval", "AnswerRow"],
  ["Classifications", "eval", "ClassificationRow"],
] as const;

async function formatsPage(sources: Sources): Promise<string> {
  const spellingsOf = await sources.value<(field: string) => string[]>("eval", "spellingsOf");
  const sections = FORMATS.flatMap(([title, folder, type]) => {
    const rows = sources.fields(folder, type).map(({ name, type, optional, comment }) => {
      const others = folder === "eval" ? spellingsOf(name).filter((other) => other !== name) : [];
      const also = others.length > 0 ? ` Also called ${others.map(code).join(", ")}.` : "";
      return [code(optional ? `${name}?` : name), code(type), comment + also];
    });
    return [`## ${title}`, sources.comment(folder, type), table(["Field", "Type", "Meaning"], rows)];
  });
  return page(
    "Data formats",
    "A row that Surgkit stores also has a `format` and a `version`. A `?` marks an optional field.",
    ...sections,
  );
}

function errorsPage(sources: Sources): string {
  const union = sources.declaration("base", "ErrorCode").getText();
  const members = [...union.matchAll(/(?:\/\*\* (.*) \*\/\s*)?\| "(\w+)"/g)];
  const rows = members.map(([, comment = "", name]) => [code(name!), comment]);
  return page("Error codes", table(["`SurgkitError.code`", "Usual cause, and remedy"], rows));
}

/** By their path from the root. */
export async function tablePages(): Promise<Map<string, string>> {
  const sources = new Sources(["base", "datasets", "eval", "surgtemp", "videomae"]);
  return new Map([
    ["docs/api/settings.md", settingsPage(sources)],
    ["docs/api/sources.md", await datasetsPage(sources)],
    ["docs/api/formats.md", await formatsPage(sources)],
    ["docs/api/errors.md", errorsPage(sources)],
  ]);
}
