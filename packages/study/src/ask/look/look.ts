import type { TaskOptions } from "@surgkit/base";
import { formatClock } from "@surgkit/base/internal";
import type { StudyAnswer } from "../answer.js";
import type { LookRequest, Reader, View } from "./reader.js";

const NOT_ESTABLISHED = "This is not established.";
const UNVALIDATED = "This model has not been validated, so its words are only a guess.";
const MOST_SPANS_NAMED = 3;

function describeView({ spans, why }: View): string {
  const decimals = spans.some(({ from, to }) => to - from < 2) ? 1 : 0;
  const between = (from: number, to: number): string =>
    `${formatClock(from, decimals)} to ${formatClock(to, decimals)}`;
  const where =
    spans.length > MOST_SPANS_NAMED
      ? `${spans.length} spans from ${between(spans[0]!.from, spans.at(-1)!.to)}`
      : new Intl.ListFormat("en-GB").format(spans.map(({ from, to }) => between(from, to)));
  return `${where}, ${why}`;
}

/** A view has had exclusions cut out of it, so one that borders on it may hold some of what was asked about. */
function describeUnseen({ operation, view }: LookRequest): string {
  const borders = operation?.excluded.some(({ from, to }) =>
    view.spans.some((own) => from <= own.to && own.from <= to),
  );
  return borders ? "Footage next to that is excluded, and could change the answer." : "";
}

const paragraph = (...sentences: string[]): string => sentences.filter(Boolean).join(" ");

/** `uncomputed` says, in whole sentences, why labels did not answer, and what labels would. */
export async function lookAt(
  reader: Reader,
  { uncomputed, ...request }: LookRequest & { uncomputed: string },
  { signal, onProgress }: TaskOptions,
): Promise<StudyAnswer> {
  const { question, view } = request;
  const reply = await reader.look(request, { signal, onProgress });
  if ("unavailable" in reply) {
    const answer = paragraph(NOT_ESTABLISHED, uncomputed);
    return { question, answer, source: "none", value: null, evidence: [], notices: [reply.unavailable] };
  }
  const { text, notices = [], standing, ...looked } = reply;
  const sawVideo = looked.frames.length > 0;
  const saw = sawVideo ? `The model looked at ${describeView(view)}.` : "";
  const shared = { evidence: sawVideo ? view.spans : [], notices, view, ...looked };
  if (standing?.established) {
    const { value, validation, saysMore } = standing;
    const answer = paragraph(standing.text, saw, describeUnseen(request));
    return { question, answer, source: "model", value, ...(saysMore && { guess: text }), ...shared, validation };
  }
  const answer = paragraph(NOT_ESTABLISHED, uncomputed, saw, standing?.text ?? UNVALIDATED);
  return { question, answer, source: "none", value: null, guess: text, ...shared };
}
