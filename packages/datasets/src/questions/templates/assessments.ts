// Segments that carry findings or captions: a keyframe's surroundings, a phase, a listed span or a whole recording.
import { badData, distinct, groupBy } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { CVS_FINDINGS } from "../../hospital/cvs.js";
import { spellingsOf, valueKey } from "../../hospital/values.js";
import type { Finding } from "../../records/codebook.js";
import type { DataRecord } from "../../records/record.js";
import { quoted } from "../../tables/cells.js";
import { meansAbsent } from "../pair-checks.js";
import { plainName, the } from "../phrases.js";
import type { TemplateSegment } from "../segment.js";
import type { Phase, SourceLabels } from "../source.js";
import { spanKey } from "../spans.js";
import { anatomyDrafts, captionDrafts, findingDrafts, ratingFact, type Rating } from "./findings.js";

/** Seconds around a keyframe (SurgTEMP 3.2.2, Endoscapes). */
const KEYFRAME_LENGTH = 5;

interface Observation {
  record: DataRecord;
  span?: Span;
  rating?: Rating;
  /** The phase around a span that is said to lack a finding. */
  within?: Span;
}

function onScale(value: string, finding: Finding, { origin }: DataRecord): string {
  const found = spellingsOf(finding).find(([key]) => key === valueKey(value));
  if (found) return found[1];
  const problem = `${quoted(value)} is not on the scale of ${finding.name}, which is ${finding.scale.join(", ")}.`;
  throw badData(origin, problem, "Correct it, or add it to the codebook.");
}

function ratingsOf(record: DataRecord, findings: readonly Finding[]): Rating[] {
  const met = record.labels.cvs;
  const criteria = met && !findings.some(({ name }) => name === "cvs") ? CVS_FINDINGS : [];
  return [
    ...criteria.map((finding) => ({ finding, values: [finding.scale[Number(met!.includes(finding.name))]!] })),
    ...findings.flatMap((finding) => {
      const values = record.labels[finding.name]?.map((value) => onScale(value, finding, record));
      if (!values) return [];
      return { finding, values: values.length > 0 || finding.multiple ? values : [finding.scale[0]!] };
    }),
  ];
}

function ownSpan({ frame, span, footage }: DataRecord, sourceLabels: SourceLabels): Span | undefined {
  if (frame === undefined || footage.kind === "image") return span;
  const around = (offset: number): number => Math.max(0, Math.round((sourceLabels.timeOf(frame) + offset) * 1e3) / 1e3);
  return { from: around(-KEYFRAME_LENGTH / 2), to: around(KEYFRAME_LENGTH / 2) };
}

/** The only phase that has one of these names. */
function phaseNamed(names: readonly string[] = [], phases: readonly Phase[]): Span | undefined {
  const named = phases.filter(({ name }) => names.some((other) => plainName(other) === name));
  return named.length === 1 && names.length === 1 ? { from: named[0]!.from, to: named[0]!.to } : undefined;
}

/** An event is asked about on its whole phase, since a video cut to the event would always be answered "yes". */
function observationOf(record: DataRecord, rating: Rating, sourceLabels: SourceLabels): Observation {
  const [{ finding, values }, { phases }] = [rating, sourceLabels];
  const span = ownSpan(record, sourceLabels);
  if (!span) return { record, rating, span: phaseNamed(record.labels.phase ?? finding.phases, phases) };
  const isEvent = record.span && ["adverse-event", "difficulty"].includes(finding.kind);
  const phase = phases.find(({ from, to }) => from <= span.from && span.to <= to && to - from > span.to - span.from);
  if (!isEvent || !phase) return { record, rating, span };
  if (values.every(meansAbsent)) return { record, rating, span, within: phase };
  return { record, rating: { ...rating, events: [span] }, span: { from: phase.from, to: phase.to } };
}

/** Of several values on one segment, the highest holds. */
function merge(ratings: readonly Rating[]): Rating {
  const { finding } = ratings[0]!;
  const given = finding.scale.filter((value) => ratings.some(({ values }) => values.includes(value)));
  const raised = ratings.filter(({ values }) => values.some((value) => !meansAbsent(value)));
  const isTimed = raised.length > 0 && raised.every(({ events }) => events);
  const events = isTimed ? raised.flatMap((rating) => rating.events!).sort((a, b) => a.from - b.from) : undefined;
  return { finding, values: finding.multiple ? given : given.slice(-1), events };
}

function segmentOf(observations: readonly Observation[], { phases }: SourceLabels): TemplateSegment {
  const { span, record } = observations[0]!;
  const records = distinct(observations.map((each) => each.record));
  const rated = observations.flatMap(({ rating }) => rating ?? []);
  const ratings = [...groupBy(rated, ({ finding }) => finding.name).values()].map(merge);
  const own = observations.filter(({ rating }) => !rating).map((each) => each.record);
  const caption = distinct(own.flatMap((each) => each.caption?.trim() || [])).join(" ");
  const anatomy = anatomyDrafts(distinct(own.flatMap(({ labels }) => labels.object ?? [])));
  const phase = span && phases.find(({ from, to }) => from <= span.from && span.to <= to);
  const boxes = records.flatMap((each) => each.boxes ?? []);
  return {
    kind: record.frame !== undefined ? "keyframe" : ratings.length > 0 ? "assessment" : "caption",
    span,
    drafts: [...findingDrafts(ratings), ...anatomy, ...(caption ? captionDrafts(caption) : [])],
    promptContext: {
      facts: [
        ...(phase ? [`This is ${the(phase.name)} phase.`] : []),
        ...ratings.map(ratingFact),
        ...anatomy.map(({ answers }) => answers[0]!),
        ...(caption ? [`A clinician wrote: ${caption}`] : []),
      ],
      extra: caption ? ["TP", "AP", "ASP", "ARR"] : [],
      keyframe: record.frame === undefined ? undefined : { ...record, boxes },
    },
  };
}

export function assessmentSegments(sourceLabels: SourceLabels, findings: readonly Finding[]): TemplateSegment[] {
  const observations = sourceLabels.records.flatMap((record): Observation[] => [
    ...ratingsOf(record, findings).map((rating) => observationOf(record, rating, sourceLabels)),
    ...(record.caption || record.labels.object ? [{ record, span: ownSpan(record, sourceLabels) }] : []),
  ]);
  // A row on one event leaves the other findings blank, which must not contradict the row on its phase.
  const keyOf = (span?: Span, rating?: Rating): string => `${spanKey(span)} ${rating?.finding.name ?? ""}`;
  const rated = new Set(observations.map(({ span, rating }) => keyOf(span, rating)));
  const kept = observations.filter(({ within, rating }) => !within || !rated.has(keyOf(within, rating)));
  return [...groupBy(kept, ({ span }) => spanKey(span)).values()].map((same) => segmentOf(same, sourceLabels));
}
