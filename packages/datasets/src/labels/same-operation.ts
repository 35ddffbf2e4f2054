// Which labelled operation another source means.
import { distinct, groupBy, idKey } from "@surgkit/base/internal";
import type { Timeline } from "@surgkit/timeline/format";
import { DEFAULT_SITE } from "../hospital/archive.js";
import { withoutSite } from "../loaders/operations.js";
import { findLabelledFor, type LabelledOperation, type LabelSet } from "./label-set.js";

/** Which operation and recording something is of. */
export type Identity = Omit<LabelledOperation, "labels">;

type Labelled<Operation> = LabelSet & { operations: Operation[] };

/** Whether they are different recordings that are both there, or of different hospitals. */
function areApart(a: Identity, b: Identity): boolean {
  if (a.footage && b.footage && a.footage.path === b.footage.path) return false;
  if (a.pinned && b.pinned) return a.operation !== b.operation || a.footage !== b.footage;
  if (a.footage && b.footage) return idKey(a.operation) !== idKey(b.operation) || idKey(a.name) !== idKey(b.name);
  const sites = distinct([a, b].map(({ operation }) => operation.split("/")[0]));
  return sites.length > 1 && !sites.includes(DEFAULT_SITE);
}

/** By its file, its id or its name. */
export async function findSame<Operation extends LabelledOperation>(
  labels: Labelled<Operation>,
  of: Identity,
  timeline?: Timeline,
): Promise<Operation | undefined> {
  const short = withoutSite(of.operation);
  const inFolder = idKey(short) === idKey(of.name) ? undefined : `${short}/${of.name}`;
  const keys = of.pinned ? [of.footage?.path ?? of.operation] : [of.footage?.path, inFolder, of.operation, short];
  for (const key of labels.operations.length > 0 ? keys : []) {
    const own = key && (await findLabelledFor(labels, { operation: key, footage: timeline?.footage }));
    if (own && !areApart(own, of)) return own as Operation;
  }
  return undefined;
}

/** For each case of a table, the recordings that it is of. One that names only an operation is of all its recordings. */
export function findCases<Operation extends LabelledOperation>(
  labels: Labelled<Operation>,
  cases: readonly Identity[],
): Promise<Operation[][]> {
  const byId = groupBy<Operation, string>(labels.operations, ({ operation }) => idKey(operation));
  return Promise.all(
    cases.map(async (of) => {
      const all = idKey(withoutSite(of.operation)) === idKey(of.name) ? byId.get(idKey(of.operation)) : undefined;
      if (all && all.length > 1) return all;
      const own = await findSame(labels, of);
      return own ? [own] : [];
    }),
  );
}
