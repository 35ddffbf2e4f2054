import type { Namer } from "../records/pseudonyms.js";
import type { Question } from "../records/question.js";

/** Gives pseudonyms to whatever a pair from elsewhere, or from an earlier release, still calls by its name. */
export function hideNames(question: Question, namer: Namer): Question {
  const { id, operation, patient, surgeon, pseudonyms, peoplePseudonyms, provenance } = question;
  const people = peoplePseudonyms === undefined && (patient || surgeon) ? namer.people(question) : {};
  if (!namer.hidesFiles) return { ...question, ...people };
  const reviewers = Array.isArray(provenance?.reviewers) ? provenance.reviewers.map(String) : undefined;
  return {
    ...question,
    ...people,
    // A golden answer's id ends in its writer's name.
    id: pseudonyms === undefined || question.golden ? namer.name("question", id) : id,
    ...(pseudonyms === undefined &&
      operation && { operation: namer.name("operation", operation), pseudonyms: namer.marker }),
    provenance: provenance && {
      ...provenance,
      // An import goes by the name of its file.
      dataset: provenance.writer === "imported" ? undefined : provenance.dataset,
      reviewers: reviewers?.map((reviewer) => namer.name("reviewer", reviewer)),
    },
  };
}
