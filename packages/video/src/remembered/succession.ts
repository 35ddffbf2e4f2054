// What becomes of a rule once its manifest no longer puts it on the same pictures. Only a person lifts one.
import { existsSync } from "node:fs";
import type { Manifest } from "../manifest/manifest.js";
import { effectOf, isSame, type Reading, type Rule, type Sighting } from "./record.js";

/** A sighting as it was, and what its manifests say now, where that has changed. */
export interface Reread {
  sighting: Sighting;
  fresh?: Reading[];
}

const liveOf = ({ sighting, fresh }: Reread): Reading[] =>
  fresh ?? sighting.readings.filter(({ detached }) => !detached);

function isWritten(rule: Rule, { exclude, masks, crop }: Manifest): boolean {
  if ("span" in rule) return exclude.some((span) => isSame(span, rule.span));
  return "mask" in rule ? masks.some((mask) => isSame(mask, rule.mask)) : isSame(crop ?? {}, rule.crop);
}

function without(reading: Reading, others: readonly Reading[]): Reading {
  const given = new Set(others.flatMap(({ rules }) => rules.map(effectOf)));
  return { ...reading, rules: reading.rules.filter((rule) => !given.has(effectOf(rule))) };
}

/** A person who corrects a rate or a gap means the spans to fall on other pictures. */
const isCorrected = ({ manifest, placing }: Reading, fresh: readonly Reading[]): boolean =>
  fresh.some(
    (now) => now.manifest === manifest && now.placing.files === placing.files && now.placing.timing !== placing.timing,
  );

/**
 * A reading that is no longer live keeps its rules. It is tied to its manifest if that still speaks for the footage, even
 * from a new place, so that removing a rule there lifts it. A new manifest only takes over the rules that it repeats.
 */
export function succeed(rereads: readonly Reread[], manifests: ReadonlyMap<string, Manifest>): Sighting[] {
  const live = rereads.flatMap(liveOf);
  const newcomers = rereads.flatMap(({ sighting, fresh = [] }) =>
    fresh
      .filter(({ manifest }) => !sighting.readings.some((old) => old.manifest === manifest && !old.detached))
      .map((reading) => ({ sighting, reading })),
  );

  function remainsOf(old: Reading, sighting: Sighting): Reading {
    const heirs = newcomers.flatMap((heir) =>
      heir.sighting === sighting || !existsSync(sighting.path) ? heir.reading : [],
    );
    const moved = heirs.find(({ inode }) => inode !== undefined && inode === old.inode);
    const manifest = moved?.manifest ?? old.manifest;
    const speaking = live.filter((other) => other.manifest === manifest);
    if (speaking.length === 0 || !(moved ?? old.tied ?? !old.detached))
      return without({ ...old, detached: true, tied: undefined }, heirs);
    const written = manifests.get(manifest);
    const rules = old.rules.filter((rule) => !written || isWritten(rule, written));
    return without({ ...old, manifest, inode: speaking[0]!.inode, rules, detached: true, tied: true }, speaking);
  }

  return rereads.map((reread) => {
    const { sighting, fresh } = reread;
    const former = sighting.readings.filter((old) => old.detached ?? (fresh !== undefined && !isCorrected(old, fresh)));
    // One that hides nothing is kept only as the way back to a manifest that may return.
    const remains = former
      .map((old) => remainsOf(old, sighting))
      .filter(({ manifest, rules }) => rules.length > 0 || !live.some((other) => other.manifest === manifest));
    return { ...sighting, readings: [...liveOf(reread), ...remains] };
  });
}
