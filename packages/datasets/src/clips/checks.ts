import { refuseLeaks } from "../leaks/find-leaks.js";
import type { Audit } from "../leaks/types.js";
import type { BuildContext } from "./options.js";
import type { Manifests } from "./output.js";
import type { ClipBuildSummary } from "./summary.js";

/** The audit of each held-out side, against every clip that a model sees before it. */
export type Audits = Partial<Record<"val" | "test", Audit>>;

/** Throws on a leak. */
export async function auditManifests(manifests: Manifests, key: string, context: BuildContext): Promise<Audits> {
  const { auditPixels = false, signal, onProgress, warnings } = context;
  const audits: Audits = {};
  for (const part of ["val", "test"] as const) {
    const earlier = [...manifests].flatMap(([name, rows]) => (name === part || name === "test" ? [] : rows));
    const seen = [...new Map(earlier.map((row) => [row.video, row])).values()];
    const audit = await refuseLeaks(seen, manifests.get(part) ?? [], { pixels: auditPixels, key, signal, onProgress });
    if (!audit) continue;
    for (const warning of audit.warnings) warnings.add(warning);
    audits[part] = audit;
  }
  return audits;
}

const MOST_NAMED = 8;

/** What is wrong with a build that is nonetheless usable. */
export function summaryWarnings({ classes, manifests, sources }: ClipBuildSummary): string[] {
  const present = classes.filter(({ rows }) => rows.train + rows.val + rows.test > 0);
  const gaps = (["train", "test"] as const).flatMap((part) => {
    const absent = present.filter(({ rows }) => rows[part] === 0).map(({ task, label }) => `${task} ${label}`);
    if (absent.length === 0 || !manifests[part]) return [];
    const more = absent.length > MOST_NAMED ? ` and ${absent.length - MOST_NAMED} more` : "";
    return `No clip in ${part} shows ${absent.slice(0, MOST_NAMED).join("; ")}${more}.`;
  });
  const closed = new Set(sources.flatMap(({ dataset, licence }) => (licence.redistributable ? [] : dataset)));
  const terms = `The terms of ${[...closed].join(", ")} do not say that clips may be passed on. --share leaves them out.`;
  return [...gaps, ...(closed.size > 0 ? [terms] : [])];
}
