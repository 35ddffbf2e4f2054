import { readFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { FileFormat, messageOf } from "@surgkit/base/internal";
import { z } from "zod";
import { unsupported } from "../errors.js";
import { readWholeFile } from "../file/bytes.js";
import { TIME_SPELLINGS, tryParseTime } from "../time.js";
import { linkTarget } from "./link.js";

export const MANIFEST_SUFFIX = /\.surgkit\.json$/i;

const FORMAT = "surgkit-recording";
/** Version 2 adds the keys that only Surgkit writes. A manifest without them stays at 1. */
const VERSION = 1;
export const MANIFEST_FORMAT = new FileFormat({
  name: FORMAT,
  version: 2,
  noun: "manifest",
  code: "UNSUPPORTED_FORMAT",
});
export const emptyManifest = (): object => MANIFEST_FORMAT.stamp({ version: VERSION });

const MAX_BYTES = 1e6;
const MAX_FILES = 1000;

/** A video file, or a folder's frames whose names start with `prefix`. */
export interface SourcePath {
  path: string;
  prefix?: string;
}

export interface Manifest extends z.infer<typeof schema> {
  path: string;
  /** Nothing that it hides follows the footage. */
  local?: boolean;
}

export const hasSpans = ({ exclude, skip }: Manifest): boolean => exclude.length + skip.length > 0;

const time = z.unknown().transform((value, context) => {
  const seconds = typeof value === "string" ? tryParseTime(value) : value;
  if (typeof seconds === "number" && seconds >= 0 && Number.isFinite(seconds)) return seconds;
  const problem = value === undefined ? "A time is needed" : `${JSON.stringify(value)} is not a time`;
  context.addIssue(`${problem}. ${TIME_SPELLINGS}`);
  return z.NEVER;
});

const span = z.strictObject({ from: time, to: time }).refine(({ from, to }) => from < to, '"to" must be after "from"');

const [offset, length] = [z.int().min(0), z.int().min(1)];
export const rectangleSchema = z.strictObject({ x: offset, y: offset, width: length, height: length });
const fileName = z.string().regex(/^[^\0]+$/, "A file name is needed");
const redactions = {
  exclude: z.array(span).default([]),
  crop: rectangleSchema.optional(),
  masks: z.array(rectangleSchema).default([]),
};

const file = z.preprocess(
  (value) => (typeof value === "string" ? { path: value } : value),
  z.strictObject({
    path: fileName,
    prefix: z.string().optional(),
    gap: time.default(0),
    id: z.string().optional(),
  }),
);

const envelope = z.object({ format: z.literal(FORMAT), version: z.int().min(1) });

// Strict throughout: a misspelt "exclude" that was passed over would let the footage out.
const schema = z.strictObject({
  ...envelope.shape,
  /** Absent when the manifest describes the recording that it is named after. `gap` is the pause before a file. */
  files: z.array(file).min(1).max(MAX_FILES).optional(),
  fps: z.number().min(1e-6).max(1e6).optional(),
  ...redactions,
  /** Its spans were measured with the pieces of each split stream read as one, and not laid end to end. */
  joined: z.literal(true).optional(),
  /** Left out where this manifest is opened, and nowhere else. */
  skip: z.array(span).default([]),
  /** Which of the entries above repeat another manifest's. That one is used instead for as long as it can be read. */
  copied: z.array(z.strictObject({ source: fileName, ...redactions })).default([]),
});

function invalid(path: string, { issues }: z.ZodError): Error {
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
  const place = issue.path.length > 0 ? `at ${z.core.toDotPath(issue.path)}` : "at the top level";
  const keys = issue.path.length > 0 ? "" : `, whose keys are ${Object.keys(schema.shape).join(", ")}`;
  return unsupported(path, `${place}: ${issue.message.replace(/\.$/, "")}. Correct the manifest${keys}.`);
}

/** `JSON.parse` keeps only the last of two equal keys, which would drop a first list of exclusions. */
function findRepeatedKey(json: string): string | undefined {
  const objects: Set<string>[] = [];
  for (const [token, quoted, colon] of json.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/g)) {
    if (token === "{") objects.push(new Set());
    else if (token === "}") objects.pop();
    else if (colon) {
      const [key, seen] = [JSON.parse(quoted!) as string, objects.at(-1)!];
      if (seen.has(key)) return key;
      seen.add(key);
    }
  }
  return undefined;
}

function parseJson(path: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const reason = messageOf(cause).replace(/[\p{Cc}\s]+/gu, " ");
    throw unsupported(path, `it is not valid JSON (${reason}). Correct it, and save it as UTF-8.`, { cause });
  }
}

export function parseManifest(path: string, text: string): Manifest {
  const json = parseJson(path, text);
  const repeated = findRepeatedKey(text);
  if (repeated !== undefined) throw unsupported(path, `the key "${repeated}" appears twice. Merge the two.`);
  if (!envelope.safeParse(json).success) {
    throw unsupported(
      path,
      `it is not a recording's manifest, which has "format": "${FORMAT}" and "version": ${VERSION}.`,
    );
  }
  MANIFEST_FORMAT.versionOf(json, { file: path });
  const result = schema.safeParse(json);
  if (!result.success) throw invalid(path, result.error);
  const { files, copied } = result.data;
  // Manifests are written on Windows too.
  const locate = (name: string): string => (isAbsolute(name) ? name : join(dirname(path), name.replaceAll("\\", "/")));
  return {
    ...result.data,
    path,
    files: files?.map((file) => ({ ...file, path: locate(file.path) })),
    copied: copied.map((copy) => ({ ...copy, source: locate(copy.source) })),
  };
}

export async function readManifestText(path: string): Promise<string> {
  const refusal = "a manifest must be a file of at most 1 MB. Check that it is the right one.";
  return new TextDecoder().decode(await readWholeFile(path, MAX_BYTES, refusal));
}

/** Question sets once wrote version 1 manifests, in which frames that merely lack a label look excluded. */
async function isOfOldQuestionSet({ path, version }: Manifest): Promise<boolean> {
  if (basename(dirname(resolve(path))) !== "recordings" || MANIFEST_SUFFIX.test(path)) return false;
  const about = await readFile(join(dirname(path), "..", "questions.json"), "utf8").catch(() => "");
  return about.includes('"surgkit-question-set"') && version === 1;
}

export async function readManifest(path: string, text?: string): Promise<Manifest> {
  text ??= await readManifestText(path);
  const target = linkTarget(path, text);
  if (target !== undefined) return parseManifest(target, await readManifestText(target));
  const manifest = parseManifest(path, text);
  return { ...manifest, local: await isOfOldQuestionSet(manifest) };
}

/** `list` less one equal entry for each of `taken`. */
export function withoutEach<T>(list: readonly T[], taken: readonly T[]): T[] {
  const left = [...list];
  for (const entry of taken) {
    const at = left.findIndex((other) => isDeepStrictEqual(entry, other));
    if (at >= 0) left.splice(at, 1);
  }
  return left;
}
