import { SurgkitError } from "@surgkit/base";
import { launchedAs, messageOf } from "@surgkit/base/internal";
import type { Ranks } from "@surgkit/core/experimental";
import type { Addon, Handle } from "./addon.js";
import type { Aten } from "./aten.js";

let joined: { rank: number; count: number } | undefined;

function join(addon: Addon): { rank: number; count: number } {
  try {
    const place = addon.joinRanks();
    // Leaving waits for the others. A rank that fails just exits, and the launcher then ends the job.
    process.on("exit", (code) => code === 0 && addon.leaveRanks());
    return place;
  } catch (cause) {
    const remedy = 'Install Open MPI (as with "apt install openmpi-bin"), or put its lib folder on LD_LIBRARY_PATH.';
    throw new SurgkitError("SETUP_REQUIRED", `Cannot join the other processes: ${messageOf(cause)}. ${remedy}`, {
      cause,
    });
  }
}

/** Processes that Open MPI could not introduce each start a job of their own, and would all write one run. */
function checkJoined(count: number): void {
  const launched = launchedAs()?.count ?? count;
  if (launched === count) return;
  const problem = `${launched} processes were started, but Open MPI joined only ${count}.`;
  throw new SurgkitError("SETUP_REQUIRED", `${problem} Start them with "srun --mpi=pmix", or with Open MPI's mpirun.`);
}

export function createRanks(aten: Aten): Ranks<Handle> {
  const { addon } = aten;
  joined ??= join(addon);
  checkJoined(joined.count);
  return {
    ...joined,
    sum: (parts) =>
      aten.compose((call) => {
        const flattened = parts.map((part) => call("reshape", part, [-1]));
        const bucket = call("cat", flattened, 0);
        addon.sumOverRanks(bucket);
        return bucket;
      }),
    gather: (text) => addon.gatherFromRanks(text),
  };
}
