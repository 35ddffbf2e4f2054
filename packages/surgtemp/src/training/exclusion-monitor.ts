import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { fingerprintOf, openRecording, type Recording } from "@surgkit/video";

/** Small models take many steps in this time, and opening a recording for each would slow them. */
const TRUSTED_MILLISECONDS = 1000;

/** A run keeps its recordings open for hours, and an exclusion holds from the moment that it is saved. */
export class ExclusionMonitor {
  readonly #checked = new Map<Recording, number>();

  /** Stops the run if a recording is no longer as it was opened. */
  async check(shown: readonly { recording: Recording }[], { signal }: TaskOptions): Promise<void> {
    for (const { recording } of shown) {
      if (performance.now() - (this.#checked.get(recording) ?? -Infinity) < TRUSTED_MILLISECONDS) continue;
      const now = await openRecording(recording.path, { signal });
      if ((await fingerprintOf(now)) !== (await fingerprintOf(recording))) {
        const problem = `The exclusions, masks or footage of ${recording.path} changed during the run, so it has stopped`;
        throw new SurgkitError(
          "EXCLUDED_FOOTAGE",
          `${problem}. Build the questions again, and train into a new folder.`,
        );
      }
      this.#checked.set(recording, performance.now());
    }
  }
}
