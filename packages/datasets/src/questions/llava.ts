// LLaVA's conversation JSON: [{id, video, conversations: [{from: "human", value}, {from: "gpt", value}]}].
import { basename, dirname, extname, join, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import {
  badData,
  checked,
  increment,
  invalidArgument,
  storedPath,
  writeJson,
  type Origin,
} from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { z } from "zod";
import { refuseWithdrawnClips } from "../clips/withdrawn.js";
import { Pseudonymizer, type PseudonymOptions } from "../records/pseudonyms.js";
import type { Question } from "../records/question.js";
import { describeUnread, type WarningOptions } from "../tables/columns.js";
import { matchFields } from "./field-names.js";
import type { Pair } from "./pair-checks.js";
import { collectQuestions, fromObject, jsonRows, type RawRow } from "./question-file.js";
import { cutSegments } from "./segment-clips.js";

const PLACEHOLDER = /<(?:image|video)>/g;

export interface LlavaExportOptions extends TaskOptions, PseudonymOptions {
  /** False cuts nothing, and names each recording with `start` and `end`, which LLaVA's own loader cannot follow. */
  clips?: boolean;
  /** The most frames in a clip. The default is 64. */
  frames?: number;
}

/** Gives pseudonyms to whatever a pair from elsewhere, or from an earlier release, still calls by its name. */
function hideNames(question: Question, pseudonymizer: Pseudonymizer): Question {
  const { id, operation, patient, surgeon, pseudonyms, peoplePseudonyms, provenance } = question;
  const people = peoplePseudonyms === undefined && (patient || surgeon) ? pseudonymizer.people(question) : {};
  if (!pseudonymizer.hidesFiles) return { ...question, ...people };
  const reviewers = Array.isArray(provenance?.reviewers) ? provenance.reviewers.map(String) : undefined;
  return {
    ...question,
    ...people,
    // A golden answer's id ends in its writer's name.
    id: pseudonyms === undefined || question.golden ? pseudonymizer.name("question", id) : id,
    ...(pseudonyms === undefined &&
      operation && { operation: pseudonymizer.name("operation", operation), pseudonyms: pseudonymizer.marker }),
    provenance: provenance && {
      ...provenance,
      // An import goes by the name of its file.
      dataset: provenance.writer === "imported" ? undefined : provenance.dataset,
      reviewers: reviewers?.map((reviewer) => pseudonymizer.name("reviewer", reviewer)),
    },
  };
}

/**
 * Writes LLaVA's conversation JSON. LLaVA reads whole files, so each segment is cut into a folder beside `file`.
 * What its format has no place for is kept under `surgkit`, which `importLlava` reads back.
 */
export async function exportLlava(
  file: string,
  questions: readonly Question[],
  options: LlavaExportOptions = {},
): Promise<void> {
  const clash = questions.find(({ question, reference }) => `${question} ${reference}`.match(PLACEHOLDER));
  if (clash)
    throw invalidArgument(`The text of "${clash.id}" has <image> or <video>, where LLaVA would put frames. Reword it.`);
  if (options.pseudonyms && options.clips === false && questions.some(({ pseudonyms }) => pseudonyms === undefined)) {
    throw invalidArgument(
      "Without clips, the file would name each recording. Leave out --no-clips, or build the set with --pseudonyms.",
    );
  }
  await refuseWithdrawnClips(
    questions.map(({ video }) => video),
    { signal: options.signal },
  );
  const folder = join(dirname(file), `${basename(file, extname(file))}-clips`);
  const pseudonymizer = await Pseudonymizer.open(folder, options);
  const clips = options.clips === false ? undefined : await cutSegments(folder, questions, options);
  const rows = questions.map((given) => {
    const { id, video, span, question, reference, support, ...rest } = hideNames(given, pseudonymizer);
    const times: Partial<Span> = clips ? {} : { ...span };
    return {
      id,
      video: storedPath(file, clips?.get(given) ?? video),
      start: times.from,
      end: times.to,
      conversations: [
        { from: "human", value: `<image>\n${question}` },
        { from: "gpt", value: reference },
      ],
      // Supporting frames are timed on the recording's clock, which a clip does not keep.
      surgkit: { ...rest, support: clips ? undefined : support },
    };
  });
  await pseudonymizer.key.save(options);
  await writeJson(file, rows);
}

const name = z.union([z.string(), z.number()]);

const rowSchema = z.looseObject({
  id: name.nullish(),
  video: z.string().nullish(),
  image: z.string().nullish(),
  data_source: z.string().nullish(),
  conversations: z.array(z.object({ from: z.string().trim().toLowerCase(), value: name })),
  surgkit: z.record(z.string(), z.unknown()).nullish(),
});

function exchangesIn({ conversations }: z.infer<typeof rowSchema>, origin: Origin): Pair[] {
  const turns = conversations.filter(({ from }) => from !== "system");
  const speakers = [
    ["human", "user"],
    ["gpt", "assistant"],
  ];
  if (turns.length === 0 || turns.length % 2 === 1 || turns.some(({ from }, i) => !speakers[i % 2]!.includes(from))) {
    throw badData(origin, 'Its turns do not go "human", "gpt", in pairs.', "Give each question one answer.");
  }
  const textAt = (i: number): string => String(turns[i]!.value);
  return Array.from({ length: turns.length / 2 }, (_, i) => ({
    question: textAt(2 * i)
      .replace(PLACEHOLDER, "")
      .trim(),
    reference: textAt(2 * i + 1),
  }));
}

/** What a row may say beside LLaVA's own fields. The rest could be another tool's, with another meaning. */
const OWN_FIELDS = ["from", "to", "span", "operation", "patient", "surgeon"];

function ownFields(row: object, origin: Origin, unread: Set<string>): Record<string, unknown> {
  const others = Object.entries(row).filter(([key, value]) => !Object.hasOwn(rowSchema.shape, key) && value !== null);
  const matched = matchFields(
    others.map(([key]) => key),
    origin,
  );
  const read = OWN_FIELDS.map((field) => matched.get(field));
  for (const [key] of others) if (!read.includes(key)) unread.add(key);
  return fromObject(Object.fromEntries(others.filter(([key]) => read.includes(key))), origin, unread);
}

/**
 * Reads LLaVA's conversation JSON, or the same as JSON Lines. Each exchange becomes a pair of its own.
 * `videos` is the folder that its paths start from, by default the file's. Patients and surgeons get pseudonyms.
 */
export async function importLlava(
  file: string,
  options: { videos?: string } & WarningOptions = {},
): Promise<Question[]> {
  const { videos = dirname(file), onWarning } = options;
  async function* fields(): AsyncGenerator<RawRow, void> {
    // LLaVA's own sets give every row on one video the same id.
    const uses = new Map<string, number>();
    const unread = new Set<string>();
    let item = 0;
    for await (const { value, origin } of jsonRows(file, "conversations")) {
      const row = checked(rowSchema, value, origin);
      const [path, stem] = [row.video ?? row.image, String(row.id ?? item + 1)];
      if (!path) throw badData(origin, "This row has no video.", 'Give it one, under "video".');
      const shared = {
        ...ownFields(row, origin, unread),
        subset: row.data_source ?? undefined,
        provenance: { writer: "imported", dataset: basename(file) },
        ...row.surgkit,
        video: resolve(videos, path.replaceAll("\\", "/")),
      };
      item++;
      for (const exchange of exchangesIn(row, origin)) {
        const use = increment(uses, stem);
        yield { fields: { ...shared, ...exchange, id: use === 1 ? stem : `${stem}#${use}` }, origin, item };
      }
    }
    for (const text of describeUnread(file, [...unread], "fields")) onWarning?.(text);
  }
  const pseudonymizer = await Pseudonymizer.open(undefined, {});
  const questions = (await collectQuestions(file, fields())).map((question) => hideNames(question, pseudonymizer));
  await pseudonymizer.key.save();
  return questions;
}
