import type { TaskOptions } from "@surgkit/base";
import type { Question } from "@surgkit/datasets";
import { Pseudonymizer } from "@surgkit/datasets/internal";

/** Keyed pseudonyms for the patients and surgeons that a set still names, as one from a table or an earlier release does. */
export async function pseudonymizePeople(
  questions: readonly Question[],
  task: TaskOptions,
): Promise<Map<Question, Partial<Question>>> {
  const named = questions.filter(({ patient, surgeon, peoplePseudonyms }) => (patient || surgeon) && !peoplePseudonyms);
  if (named.length === 0) return new Map();
  const pseudonymizer = await Pseudonymizer.open(undefined, task);
  const hidden = new Map(named.map((question) => [question, pseudonymizer.people(question)]));
  await pseudonymizer.key.save(task);
  return hidden;
}
