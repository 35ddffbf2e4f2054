import { byCodeUnit, checkChoice } from "@surgkit/base/internal";
import { blindSpots, type SideView } from "./blind-spots.js";
import { findCopies, view } from "./copies.js";
import { identify } from "./footage.js";
import { readSamples, type Name, type Place, type Sample } from "./samples.js";
import type { Audit, AuditCounts, AuditOptions, Overlap, OverlapReason, SideRows } from "./types.js";

/** The surest first. */
const REASONS: OverlapReason[] = ["path", "operation", "footage", "look", "patient", "surgeon"];
/** How many of those fail the audit. */
const FAILING = { certain: 3, likely: 5, any: 6 };

interface Match {
  reason: OverlapReason;
  /** Equal for the test rows of one overlap. */
  key: string;
  shared: string;
  train: string;
}
type Matcher = (sample: Sample) => Match | undefined;

function matcher(reason: OverlapReason, train: readonly Sample[], namesOf: (sample: Sample) => Name[]): Matcher {
  const holders = new Map<string, Sample>();
  for (const sample of train) for (const { key } of namesOf(sample)) if (!holders.has(key)) holders.set(key, sample);
  return (sample) => {
    const found = namesOf(sample).find(({ key }) => holders.has(key));
    return found && { reason, key: found.key, shared: found.name, train: holders.get(found.key)!.label };
  };
}

const present = (samples: readonly Sample[]): Place[] =>
  [...new Set(samples.map(({ place }) => place))].filter(({ kind }) => kind !== "absent");

/** Decodes nothing unless both sides have something to show. */
async function compareLooks(train: SideView, test: SideView, options: AuditOptions): Promise<Matcher> {
  const [originals, suspects] = [present(train.samples), present(test.samples)];
  if (options.pixels === false || originals.length === 0 || suspects.length === 0) return () => undefined;
  test.viewing = await view(suspects, "test", options);
  train.viewing = await view(originals, "train", options);
  const copies = await findCopies(train.viewing.seen, test.viewing.seen, options);
  return ({ place }) => {
    const copy = copies.get(place);
    return copy && { reason: "look", key: place.path, shared: copy.evidence, train: copy.original.path };
  };
}

function tally(test: readonly Sample[], match: Matcher): AuditCounts & Pick<Audit, "bySource" | "overlaps"> {
  const zero = (): AuditCounts => ({ testRows: 0, leakedRows: 0, suspectedRows: 0 });
  const [total, bySource, overlaps] = [zero(), new Map<string, AuditCounts>(), new Map<string, Overlap>()];
  for (const sample of test) {
    const found = match(sample);
    const own = bySource.get(sample.dataset) ?? zero();
    bySource.set(sample.dataset, own);
    for (const counts of [total, own]) {
      counts.testRows++;
      if (found) counts[REASONS.indexOf(found.reason) < FAILING.certain ? "leakedRows" : "suspectedRows"]++;
    }
    if (!found) continue;
    const { reason, key, shared, train } = found;
    const overlap = overlaps.get(`${reason} ${key}`) ?? { reason, shared, testRows: 0, train, test: sample.label };
    overlaps.set(`${reason} ${key}`, overlap);
    overlap.testRows++;
  }
  return {
    ...total,
    bySource: Object.fromEntries([...bySource].sort(([a], [b]) => byCodeUnit(a, b))),
    overlaps: [...overlaps.values()].sort(
      (a, b) => REASONS.indexOf(a.reason) - REASONS.indexOf(b.reason) || b.testRows - a.testRows,
    ),
  };
}

const rowsSeen = ({ samples, viewing }: SideView): number =>
  samples.filter(({ place }) => viewing?.seen.has(place)).length;

/** Compares the rows of two sides by name, id and pixels. `auditSplit` also reads the rows from files. */
export async function findLeaks(train: SideRows, test: SideRows, options: AuditOptions = {}): Promise<Audit> {
  const { failOn = "likely" } = options;
  checkChoice("failOn", failOn, Object.keys(FAILING));
  options.signal?.throwIfAborted();
  const notices: string[] = [];
  const [known, tested] = [await readSamples(train, "train", options), await readSamples(test, "test", options)];
  const byPath = matcher("path", known, ({ place }) => place.keys.map((key) => ({ key, name: place.path })));
  const byOperation = matcher("operation", known, ({ operations }) => operations);
  const byPatient = matcher("patient", known, ({ patients }) => patients);
  const bySurgeon = matcher("surgeon", known, ({ surgeons }) => surgeons);
  const byName: Matcher = (sample) => byPath(sample) ?? byOperation(sample);
  const { idsOf, failures } = await identify(
    known,
    tested.filter((sample) => !byName(sample)),
    options,
  );
  const byFootage = matcher("footage", known, (sample) => idsOf(sample).map((id) => ({ key: id, name: id })));
  const certain: Matcher = (sample) => byName(sample) ?? byFootage(sample);
  // Comparing pixels tells of each file that it cannot read.
  if (options.pixels === false && failures.length > 0)
    notices.push(`${failures.length} files were compared by name alone. ${failures[0]!}`);

  // A row that is already known to leak need not be decoded.
  const sides: [SideView, SideView] = [
    { name: "train", all: known, samples: known },
    { name: "test", all: tested, samples: tested.filter((sample) => !certain(sample)) },
  ];
  const byLook = await compareLooks(...sides, options);
  const { bySource, overlaps, ...counts } = tally(
    tested,
    (sample) => certain(sample) ?? byLook(sample) ?? byPatient(sample) ?? bySurgeon(sample),
  );
  const shared = new Map(tested.flatMap((sample) => byOperation(sample) ?? []).map(({ key, shared }) => [key, shared]));
  return {
    passed: overlaps.every(({ reason }) => REASONS.indexOf(reason) >= FAILING[failOn]),
    trainRows: known.length,
    ...counts,
    bySource,
    sharedOperations: [...shared.values()].sort(byCodeUnit),
    overlaps,
    looked: { trainRows: rowsSeen(sides[0]), testRows: rowsSeen(sides[1]) },
    warnings: [...notices, ...blindSpots(sides, options)],
  };
}
