// A rule outlives its manifest: deleting or moving either file must not show footage again. Only a person lifts a rule.
import { existsSync } from "node:fs";
import type { Manifest } from "../manifest/manifest.js";
import { effectOf, isSameJson, type FootageLocation, type ManifestReading, type Rule } from "./record.js";

/** A location as it was recorded, and what its manifests say now, where that has changed. */
export interface RereadLocation {
  location: FootageLocation;
  fresh?: ManifestReading[];
}

const attachedReadings = ({ location, fresh }: RereadLocation): ManifestReading[] =>
  fresh ?? location.readings.filter(({ detached }) => !detached);

function isInManifest(rule: Rule, { exclude, masks, crop }: Manifest): boolean {
  if ("span" in rule) return exclude.some((span) => isSameJson(span, rule.span));
  return "mask" in rule ? masks.some((mask) => isSameJson(mask, rule.mask)) : isSameJson(crop ?? {}, rule.crop);
}

function withoutRulesOf(reading: ManifestReading, others: readonly ManifestReading[]): ManifestReading {
  const effects = new Set(others.flatMap(({ rules }) => rules.map(effectOf)));
  return { ...reading, rules: reading.rules.filter((rule) => !effects.has(effectOf(rule))) };
}

/** A person who corrects a rate or a gap means the spans to fall on other pictures. */
const isTimingCorrected = ({ manifest, placing }: ManifestReading, fresh: readonly ManifestReading[]): boolean =>
  fresh.some(
    (now) => now.manifest === manifest && now.placing.files === placing.files && now.placing.timing !== placing.timing,
  );

/**
 * Gives each location its fresh readings, plus what is left of its old ones, which become `detached`.
 * An old reading is also `tied` if its manifest still applies to the footage, even from a new path, so that removing a
 * rule there lifts it. Otherwise it keeps every rule that no new manifest repeats.
 */
export function keepDetachedRules(
  rereads: readonly RereadLocation[],
  manifests: ReadonlyMap<string, Manifest>,
): FootageLocation[] {
  const attached = rereads.flatMap(attachedReadings);
  const newManifests = rereads.flatMap(({ location, fresh = [] }) =>
    fresh
      .filter(({ manifest }) => !location.readings.some((old) => old.manifest === manifest && !old.detached))
      .map((reading) => ({ location, reading })),
  );

  function detach(old: ManifestReading, location: FootageLocation): ManifestReading {
    const replacements = newManifests.flatMap((candidate) =>
      candidate.location === location || !existsSync(location.path) ? candidate.reading : [],
    );
    const moved = replacements.find(({ inode }) => inode !== undefined && inode === old.inode);
    const manifest = moved?.manifest ?? old.manifest;
    const stillApplying = attached.filter((other) => other.manifest === manifest);
    if (stillApplying.length === 0 || !(moved ?? old.tied ?? !old.detached))
      return withoutRulesOf({ ...old, detached: true, tied: undefined }, replacements);
    const written = manifests.get(manifest);
    const rules = old.rules.filter((rule) => !written || isInManifest(rule, written));
    return withoutRulesOf(
      { ...old, manifest, inode: stillApplying[0]!.inode, rules, detached: true, tied: true },
      stillApplying,
    );
  }

  return rereads.map((reread) => {
    const { location, fresh } = reread;
    const former = location.readings.filter(
      (old) => old.detached ?? (fresh !== undefined && !isTimingCorrected(old, fresh)),
    );
    // A reading with no rules is kept only for its manifest's path, in case that manifest comes back.
    const detachedReadings = former
      .map((old) => detach(old, location))
      .filter(({ manifest, rules }) => rules.length > 0 || !attached.some((other) => other.manifest === manifest));
    return { ...location, readings: [...attachedReadings(reread), ...detachedReadings] };
  });
}
