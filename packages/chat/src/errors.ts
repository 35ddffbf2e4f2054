import { SurgkitError } from "@surgkit/base";

/** The endpoint works, but the model's reply stayed unusable. A batch job can count this and go on. */
export class InvalidReply extends SurgkitError {
  constructor(
    model: string,
    /** What was wrong with the last reply. */
    readonly reason: string,
    /** The last reply's text. */
    readonly reply: string,
  ) {
    super(
      "ENDPOINT_FAILED",
      `${model} gave no valid reply. ${reason} Try a stronger model, a higher token limit, or another seed.`,
    );
  }
}
