// What other manifests hide of the same footage.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { ExclusionChange, Exclusions, RecordingDetails } from "../../src/schemas.js";
import { address } from "../api.js";
import { spanText } from "../time.js";
import { HiddenList, type Item } from "./list.js";
import { regionText, type Region } from "./region.js";

type Entry = RecordingDetails["elsewhere"][number];

const nameOf = ({ span, mask, crop }: Entry): string =>
  span ? spanText(span, 3) : mask ? regionText(mask) : `All but ${regionText(crop!)}`;

const placeOf = ({ manifest, owner }: Entry): string =>
  owner === null ? `${manifest}, outside this folder` : manifest;

const meet = (a: Region, b: Region): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Says by what, for whatever was restored and does not show. */
export function stillHidden(restored: Partial<Exclusions>, entries: readonly Entry[]): string[] {
  const overlaps = ({ span, mask }: Entry): boolean | undefined =>
    span
      ? restored.exclude?.some(({ from, to }) => from < span.to && span.from < to)
      : mask && restored.masks?.some((own) => meet(own, mask));
  return entries.filter(overlaps).map((entry) => `${nameOf(entry)} is still hidden, by ${placeOf(entry)}.`);
}

export function OtherManifests({
  entries,
  save,
}: {
  entries: readonly Entry[];
  save: (change: Omit<ExclusionChange, "recording">) => void;
}): VNode | null {
  const [given, left] = [
    entries.filter(({ inManifest }) => inManifest),
    entries.filter(({ inManifest }) => !inManifest),
  ];
  // A row that has been lifted stays, to be undone.
  const hadLeft = useRef(false);
  hadLeft.current ||= left.length > 0;
  if (given.length === 0 && !hadLeft.current) return null;
  const item = (entry: Entry): Item => {
    const { handle, span, mask, crop } = entry;
    return {
      key: handle + nameOf(entry),
      name: nameOf(entry),
      detail: `Remembered from ${placeOf(entry)}`,
      remove: () => (!crop || confirm("Lift this crop? That cannot be undone here.")) && save({ lift: [handle] }),
      undo: crop ? undefined : () => save({ add: { exclude: span ? [span] : [], masks: mask ? [mask] : [] } }),
    };
  };
  return (
    <section class="card" aria-label="Hidden by other manifests">
      <h2>Hidden by other manifests</h2>
      <p class="muted">An exclusion follows its footage under any name. To lift one lifts it for every copy.</p>
      {hadLeft.current && <HiddenList items={left.map(item)} words={["Lift", "Lifted"]} />}
      {given.length > 0 && (
        <ul class="hidden">
          {given.map((entry) => (
            <li key={entry.handle + nameOf(entry)} class="row">
              <span>
                {nameOf(entry)}
                <small class="muted">
                  In {placeOf(entry)}
                  {(entry.owner === null || entry.crop) && ". Remove it there to lift it."}
                </small>
              </span>
              {entry.owner !== null && !entry.crop && (
                <a class="button quiet" href={address("#exclude", { recordings: entry.owner })}>
                  Restore it there
                </a>
              )}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
