// Lists and lifts the registry's rules.
import { existsSync } from "node:fs";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { getOrInsert, groupBy, invalidArgument } from "@surgkit/base/internal";
import { digestOf } from "../identity/picture-digest.js";
import type { Rectangle } from "../image/image.js";
import { locateParts } from "../open.js";
import type { PositionedSource } from "../part.js";
import { internalsOf, type Recording } from "../recording.js";
import { footageId } from "../source.js";
import { SourceOpener } from "../source-opener.js";
import { addSeconds, type Span } from "../time.js";
import { appliesTo, areaOn, positionsOf } from "./apply.js";
import { isStillThere } from "./presence.js";
import {
  changeRecord,
  effectOf,
  readRecord,
  recordedIds,
  type FootageLocation,
  type FootageRecord,
  type ManifestReading,
  type Rule,
} from "./record.js";
import { refresh } from "./refresh.js";

/** One span, mask or crop that follows its footage. It has exactly one of those three fields. */
export interface RememberedExclusion {
  /** Names it to `liftExclusions`. */
  handle: string;
  /** The id of the footage. */
  footage: string;
  /** Where the footage was, and the manifest that gave it. Either may have gone since. */
  path: string;
  manifest: string;
  /** Whether that manifest still gives it for the file at `path`. If so, it is lifted by removing it there. */
  inManifest: boolean;
  /** As the manifest wrote them, or as they fall on the recording that was asked about. */
  span?: Span;
  mask?: Rectangle;
  crop?: Rectangle;
}

interface RuleEntry {
  handle: string;
  location: FootageLocation;
  reading: ManifestReading;
  rule: Rule;
}

const handleOf = (id: string, { manifest }: ManifestReading, rule: Rule): string =>
  digestOf([id, manifest, effectOf(rule)]).slice(0, 10);

const entriesOf = ({ id, locations }: FootageRecord): RuleEntry[] =>
  locations.flatMap((location) =>
    location.readings.flatMap((reading) =>
      reading.rules.map((rule) => ({ handle: handleOf(id, reading, rule), location, reading, rule })),
    ),
  );

type RuleExtent = Pick<RememberedExclusion, "span" | "mask" | "crop">;

const asWritten = (rule: Rule): RuleExtent =>
  "span" in rule ? { span: rule.span } : "mask" in rule ? { mask: rule.mask } : { crop: rule.crop };

function extentOn({ source, place }: PositionedSource, { reading, rule }: RuleEntry): RuleExtent | undefined {
  if (!appliesTo(reading, source)) return undefined;
  if ("mask" in rule) return { mask: areaOn(source, rule.region, "mask") };
  if ("crop" in rule) return { crop: areaOn(source, rule.region, "crop") };
  const positions = positionsOf(source, rule.pictures);
  if (positions.length === 0) return undefined;
  const timeAt = (position: number): number => addSeconds(place.start, source.times[position] ?? source.duration);
  return { span: { from: timeAt(positions[0]!.start), to: timeAt(positions.at(-1)!.end) } };
}

/** The first entry that its manifest still gives, for footage that is still at its location. */
async function findInManifest(
  entries: readonly RuleEntry[],
  isThere: (location: FootageLocation) => Promise<boolean>,
): Promise<RuleEntry | undefined> {
  for (const entry of entries) {
    const { location, reading } = entry;
    if (!reading.detached && existsSync(reading.manifest) && (await isThere(location))) return entry;
  }
  return undefined;
}

/** All that manifests have hidden for this user on this machine, or what they have of one `recording`, or of the one at `path`. */
export async function listExclusions(
  options: TaskOptions & { recording?: Recording; path?: string; onWarning?: (warning: string) => void } = {},
): Promise<RememberedExclusion[]> {
  const { recording, path } = options;
  const [opener, listed] = [new SourceOpener(options), [] as RememberedExclusion[]];
  const { parts, manifest } =
    path === undefined ? { parts: recording && internalsOf(recording).parts } : await locateParts(path, options);
  const wanted: { id: string; part?: PositionedSource }[] =
    parts?.map((part) => ({ id: footageId(part.source), part })) ?? (await recordedIds()).map((id) => ({ id }));
  for (const [rank, { id, part }] of wanted.entries()) {
    // An open recording's files may have changed since, and its manifests have already been read.
    const opened =
      part && !recording
        ? { source: part.source, openedVia: manifest && { path: manifest.path, rank, start: part.place.start } }
        : undefined;
    const { record } = await refresh(id, opener, opened).catch(async (error: unknown) => {
      // One manifest that cannot be read does not keep all other footage from being listed.
      if (parts || !(error instanceof SurgkitError)) throw error;
      options.onWarning?.(`${error.message} What it said when it was last read is listed.`);
      return { record: await readRecord(id) };
    });
    const present = new Map<FootageLocation, Promise<boolean>>();
    const isThere = (location: FootageLocation): Promise<boolean> =>
      getOrInsert(present, location, () => isStillThere(location, id, opener));
    // One manifest may apply to several copies.
    for (const [handle, same] of groupBy(entriesOf(record), ({ handle }) => handle)) {
      const active = await findInManifest(same, isThere);
      const entry = active ?? same[0]!;
      const extent = part ? extentOn(part, entry) : asWritten(entry.rule);
      const where = { path: entry.location.path, manifest: entry.reading.manifest };
      if (extent) listed.push({ handle, footage: id, ...where, inManifest: active !== undefined, ...extent });
    }
  }
  return listed;
}

function withoutHandles(record: FootageRecord, handles: ReadonlySet<string>): FootageRecord {
  const locations = record.locations.map((location) => ({
    ...location,
    readings: location.readings.map((reading) => {
      const isLifted = (rule: Rule): boolean => handles.has(handleOf(record.id, reading, rule));
      // A manifest that was left behind still says it, so `lifted` keeps it from being applied again.
      const lifted = [...(reading.lifted ?? []), ...reading.rules.filter(isLifted).map(effectOf)];
      return {
        ...reading,
        rules: reading.rules.filter((rule) => !isLifted(rule)),
        lifted: lifted.length > 0 ? lifted : undefined,
      };
    }),
  }));
  return { ...record, locations };
}

/** Forgets these, so that the footage shows again. Nothing is lifted if a handle is unknown, or its manifest still gives it. */
export async function liftExclusions(handles: readonly string[], task: TaskOptions = {}): Promise<void> {
  const wanted = new Set(handles.map((handle) => handle.trim().toLowerCase()));
  const opener = new SourceOpener(task);
  const [found, ids] = [new Set<string>(), new Set<string>()];
  for (const id of await recordedIds()) {
    if (!entriesOf(await readRecord(id)).some(({ handle }) => wanted.has(handle))) continue;
    for (const entry of entriesOf((await refresh(id, opener)).record).filter(({ handle }) => wanted.has(handle))) {
      if (await findInManifest([entry], (location) => isStillThere(location, id, opener)))
        throw invalidArgument(
          `${entry.reading.manifest} still gives ${entry.handle}. Remove it there, and it is lifted everywhere.`,
        );
      found.add(entry.handle);
      ids.add(id);
    }
  }
  const unknown = [...wanted].find((handle) => !found.has(handle));
  if (unknown !== undefined)
    throw invalidArgument(`No exclusion has the handle ${JSON.stringify(unknown)}. "surgkit exclusions" lists them.`);
  for (const id of ids)
    await changeRecord(id, (record) => Promise.resolve(withoutHandles(record, wanted)), task.signal);
}
