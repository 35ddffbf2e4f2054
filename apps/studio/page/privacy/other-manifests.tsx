// What hides the same footage from elsewhere, and cannot be edited here.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Privacy } from "../../src/privacy/schemas.js";
import type { RecordingDetails } from "../../src/schemas.js";
import { linkTo } from "../route.js";
import { extentText, meet, regionText, type Extent } from "./extent.js";
import { HiddenList, type Item } from "./list.js";
import type { Saving } from "./saving.js";

type Other = RecordingDetails["elsewhere"][number];

const nameOf = (other: Other): string => (other.crop ? `All but ${regionText(other.crop)}` : extentText(other));

const placeOf = ({ manifest, owner }: Other): string => owner ?? `${manifest}, outside this folder`;

/** Says by what, if something was restored and does not show. */
export const stillHidden = (restored: Extent, others: readonly Other[]): string[] =>
  others
    .filter((other) => meet(restored, other))
    .map((other) => `${nameOf(other)} is still hidden, by ${placeOf(other)}.`);

interface Props {
  details: RecordingDetails;
  /** Those that are listed with the recording's own. Undefined until that is known. */
  editable: Privacy["others"] | undefined;
  saving: Saving;
}

export function OtherManifests({ details: { recording, elsewhere }, editable, saving }: Props): VNode | null {
  const left = elsewhere.filter(({ inManifest }) => !inManifest);
  const given = elsewhere.filter(
    ({ handle, inManifest }) => inManifest && editable?.every((own) => own.handle !== handle),
  );
  // A row that has been lifted stays, to be undone.
  const hadLeft = useRef(false);
  hadLeft.current ||= left.length > 0;
  if (given.length === 0 && !hadLeft.current) return null;
  const item = (other: Other): Item => {
    const { handle, span, mask, crop } = other;
    const name = nameOf(other);
    return {
      key: handle + name,
      name,
      detail: `Remembered from ${placeOf(other)}`,
      remove() {
        if (!crop || confirm("Lift this crop? That cannot be undone here."))
          void saving.change(`Lifting ${name}`, { owner: recording, lift: [handle] });
      },
      undo: crop ? undefined : () => saving.hide({ span, mask }),
    };
  };
  return (
    <section class="card" aria-label="Hidden from elsewhere">
      <h2>Hidden from elsewhere</h2>
      <small class="muted">An exclusion follows its footage under any name. To lift one lifts it for every copy.</small>
      {hadLeft.current && <HiddenList items={left.map(item)} words={["Lift", "Lifted"]} />}
      {given.length > 0 && (
        <ul class="hidden-list">
          {given.map((other) => (
            <li key={other.handle + nameOf(other)} class="row">
              <span>
                {nameOf(other)}
                <small class="muted">
                  {other.owner === null || other.crop
                    ? `In ${other.owner === null ? placeOf(other) : other.manifest}. Remove it there to lift it.`
                    : `In ${other.owner}`}
                </small>
              </span>
              {other.owner !== null && !other.crop && (
                <a class="button quiet" href={linkTo("exclude", { recordings: other.owner, step: "hidden" })}>
                  Edit it there
                </a>
              )}
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
