import { byCodeUnit, checkChoice, getOrInsert } from "@surgkit/base/internal";
import { blindSpots, type Side } from "./blind-spots.js";
import { findCopies, hashSide } from "./copies.js";
import { leakError } from "./describe.js";
import { identify } from "./footage-ids.js";
import { existingMedia } from "./media.js";
import { readSamples, type Name, type Sample } from "./samples.js";
import type { Audit, AuditCounts, AuditOptions, AuditRow, Overlap, OverlapReason, SideRows } from "./types.js";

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
  const firstSamples = new Map<string, Sample>();
  for (const sample of train)
    for (const { key } of namesOf(sample)) if (!firstSamples.has(key)) firstSamples.set(key, sample);
  return (sample) => {
    const found = namesOf(sample).find(({ key }) => firstSamples.has(key));
    return found && { reason, key: found.key, shared: found.name, train: firstSamples.get(found.key)!.label };
  };
}

/** Decodes nothing unless both sides have something to show. */
async function comparePixels(train: Side, test: Side, options: AuditOptions): Promise<Matcher> {
  const [originals, suspects] = [existingMedia(train.samples), existingMedia(test.samples)];
  if (options.pixels === false || originals.length === 0 || suspects.length === 0) return () => undefined;
  test.hashed = await hashSide(suspects, "test", options);
  train.hashed = await hashSide(originals, "train", options);
  const copies = await findCopies(train.hashed.seen, test.hashed.seen, options);
  return ({ media }) => {
    const copy = copies.get(media);
    return copy && { reason: "look", key: media.path, shared: copy.evidence, train: copy.original.path };
  };
}

function tally(test: readonly Sample[], match: Matcher): AuditCounts & Pick<Audit, "bySource" | "overlaps"> {
  const zero = (): AuditCounts => ({ testRows: 0, leakedRows: 0, suspectedRows: 0 });
  const [total, bySource, overlaps] = [zero(), new Map<string, AuditCounts>(), new Map<string, Overlap>()];
  for (const sample of test) {
    const found = match(sample);
    for (const counts of [total, getOrInsert(bySource, sample.dataset, zero)]) {
      counts.testRows++;
      if (found) counts[REASONS.indexOf(found.reason) < FAILING.certain ? "leakedRows" : "suspectedRows"]++;
    }
    if (!found) continue;
    const { reason, key, shared, train } = found;
    const first = (): Overlap => ({ reason, shared, testRows: 0, train, test: sample.label });
    getOrInsert(overlaps, `${reason} ${key}`, first).testRows++;
  }
  return {
    ...total,
    bySource: Object.fromEntries([...bySource].sort(([a], [b]) => byCodeUnit(a, b))),
    overlaps: [...overlaps.values()].sort(
      (a, b) => REASONS.indexOf(a.reason) - REASONS.indexOf(b.reason) || b.testRows - a.testRows,
    ),
  };
}

const rowsCompared = ({ samples, hashed }: Side): number =>
  samples.filter(({ media }) => hashed?.seen.has(media)).length;

/** Compares the rows of two sides by name, id and pixels. `auditSplit` also reads the rows from files. */
export async function findLeaks(train: SideRows, test: SideRows, options: AuditOptions = {}): Promise<Audit> {
  const { failOn = "likely" } = options;
  checkChoice("failOn", failOn, Object.keys(FAILING));
  options.signal?.throwIfAborted();
  const [known, tested] = [await readSamples(train, "train", options), await readSamples(test, "test", options)];
  const byPath = matcher("path", known, ({ media }) => media.keys.map((key) => ({ key, name: media.path })));
  const byOperation = matcher("operation", known, ({ operations }) => operations);
  const byPatient = matcher("patient", known, ({ patients }) => patients);
  const bySurgeon = matcher("surgeon", known, ({ surgeons }) => surgeons);
  const byName: Matcher = (sample) => byPath(sample) ?? byOperation(sample);
  const unmatched = tested.filter((sample) => !byName(sample));
  const { idsOf, failures } = await identify(known, unmatched, options);
  const byFootage = matcher("footage", known, (sample) => idsOf(sample).map((id) => ({ key: id, name: id })));
  const certain: Matcher = (sample) => byName(sample) ?? byFootage(sample);

  // A row that is already known to leak need not be decoded.
  const sides: [Side, Side] = [
    { name: "train", all: known, samples: known },
    { name: "test", all: tested, samples: tested.filter((sample) => !certain(sample)) },
  ];
  const byPixels = await comparePixels(...sides, options);
  const { bySource, overlaps, ...counts } = tally(
    tested,
    (sample) => certain(sample) ?? byPixels(sample) ?? byPatient(sample) ?? bySurgeon(sample),
  );
  const shared = new Map(tested.flatMap((sample) => byOperation(sample) ?? []).map(({ key, shared }) => [key, shared]));
  return {
    passed: overlaps.every(({ reason }) => REASONS.indexOf(reason) >= FAILING[failOn]),
    trainRows: known.length,
    ...counts,
    bySource,
    sharedOperations: [...shared.values()].sort(byCodeUnit),
    overlaps,
    looked: { trainRows: rowsCompared(sides[0]), testRows: rowsCompared(sides[1]) },
    warnings: blindSpots(sides, failures, options),
  };
}

/** Throws if the `heldOut` rows leak into those that a model has `seen`. There is no audit where either has none. */
export async function refuseLeaks(
  seen: readonly AuditRow[],
  heldOut: readonly AuditRow[],
  options: AuditOptions,
): Promise<Audit | undefined> {
  if (seen.length === 0 || heldOut.length === 0) return undefined;
  const audit = await findLeaks(seen, heldOut, options);
  if (!audit.passed) throw leakError(audit);
  return audit;
}
