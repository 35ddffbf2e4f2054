import type { Pseudonymizer } from "../records/pseudonyms.js";
import type { Question } from "../records/question.js";

/** Gives pseudonyms to whatever a pair from elsewhere, or from an earlier release, still calls by its name. */
export function hideNames(question: Question, pseudonymizer: Pseudonymizer): Question {
  const { id, operation, patient, surgeon, pseudonyms, peoplePseudonyms, provenance } = question;
  const people = peoplePseudonyms === undefined && (patient || surgeon) ? pseudonymizer.people(question) : {};
  if (!pseudonymizer.hidesFiles) return { ...question, ...people };
  const reviewers = Array.isArray(provenance?.reviewers) ? provenance.reviewers.map(String) : undefined;
  return {
    ...question,
    ...people,
    // A golden answer's id ends in its writer's name.
    id: pseudonyms === undefined || question.golden ? pseudonymizer.name("question", id) : id,
    ...(pseudonyms === undefined &&
      operation && { operation: pseudonymizer.name("operation", operation), pseudonyms: pseudonymizer.marker }),
    provenance: provenance && {
      ...provenance,
      // An import goes by the name of its file.
      dataset: provenance.writer === "imported" ? undefined : provenance.dataset,
      reviewers: reviewers?.map((reviewer) => pseudonymizer.name("reviewer", reviewer)),
    },
  };
}
