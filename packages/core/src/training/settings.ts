import { invalidArgument } from "@surgkit/base/internal";
import { z } from "zod";

/** The kinds of number that training settings have. */
export const SETTING_NUMBERS = {
  count: z.int().min(1),
  amount: z.number().min(0),
  share: z.number().min(0).max(1),
  seed: z.int().min(0).max(4_294_967_296),
};

const isGroup = (value: unknown): value is object => typeof value === "object" && !!value && !Array.isArray(value);

/** `changes` on top of `settings`, key by key within a group. */
function overlay(settings: object, changes: object): object {
  const merged = new Map<string, unknown>(Object.entries(settings));
  for (const [key, value] of Object.entries(changes) as [string, unknown][]) {
    const earlier = merged.get(key);
    if (value !== undefined) merged.set(key, isGroup(earlier) && isGroup(value) ? overlay(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}

function describeIssue(schema: z.ZodObject, issue: z.core.$ZodIssue): string {
  if (issue.code !== "unrecognized_keys") return `${issue.path.join(".")}: ${issue.message}`;
  const group: unknown = issue.path[0] === undefined ? schema : schema.shape[String(issue.path[0])];
  const known = group instanceof z.ZodObject ? ` The settings there are ${Object.keys(group.shape).join(", ")}` : "";
  return `${issue.keys.map((key) => [...issue.path, key].join(".")).join(", ")}: there is no such setting.${known}`;
}

/** Checks `layers` of changes, of which a later one wins, over the preset that they name. An error names the key. */
export function settingsOverPreset<Schema extends z.ZodObject>(
  schema: Schema,
  presets: Record<string, object> & { small: object },
  layers: readonly object[],
): z.output<Schema> {
  const given: { preset?: string } = layers.reduce(overlay, {});
  const preset = Object.hasOwn(presets, given.preset ?? "") ? presets[given.preset!]! : presets.small;
  const parsed = schema.safeParse(overlay(preset, given));
  if (parsed.success) return parsed.data;
  throw invalidArgument(`${parsed.error.issues.map((issue) => describeIssue(schema, issue)).join("; ")}.`);
}
