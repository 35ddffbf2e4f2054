// Makes or searches the archive of `bench find`, in a process of its own so that its memory and its home are its own.
import { closeSync, openSync, readdirSync, readFileSync, readSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { openStudy } from "@surgkit/study";
import { addRecordings, ENCODER_ID, EXAMPLE, nameOf, PLANTED } from "./find-archive.js";
import { median, seconds, timeRuns } from "./measure.js";

export interface SearchTimes {
  first: number;
  /** With every block checked against its checksum. */
  checking: number;
  search: number;
  read: number;
  /** The same by `readFileSync`, which takes new memory for each file. */
  readFiles: number;
}

const RUNS = 7;

/** The least that any search must do: each file once, into one buffer. */
function readAll(store: string): void {
  const buffer = Buffer.allocUnsafeSlow(1 << 20);
  for (const name of readdirSync(store).filter((name) => name.endsWith(".lasting"))) {
    const file = openSync(join(store, name), "r");
    readSync(file, buffer);
    closeSync(file);
  }
}

async function timeSearch(folder: string): Promise<SearchTimes> {
  const directory = join(folder, "store");
  const encode = (): Promise<never> => Promise.reject(new Error("A track was not found in the store."));
  const options = { encoder: { id: ENCODER_ID, frames: 1, encode }, cache: { directory } };
  async function search(): Promise<void> {
    await using study = await openStudy(join(folder, "recordings"), options);
    const { moments, failed } = await study.find({ like: `${nameOf(EXAMPLE.recording)}@${EXAMPLE.time}` });
    const isFound = moments[0]?.name === nameOf(PLANTED.recording) && moments[0].time === PLANTED.time;
    if (!isFound || moments.length !== 10 || failed.length > 0)
      throw new SurgkitError("ENGINE_FAILED", `The search is wrong: ${JSON.stringify({ moments, failed })}`);
  }
  readAll(directory);
  const [first, searches, reads] = [await seconds(search), [] as number[], [] as number[]];
  for (let run = 0; run < RUNS; run++) {
    reads.push(timeRuns(() => readAll(directory), { warmUps: 0, runs: 1 })[0]! / 1000);
    searches.push(await seconds(search));
  }
  const readFiles =
    median(
      timeRuns(
        () => readdirSync(directory).reduce((bytes, name) => bytes + readFileSync(join(directory, name)).length, 0),
        { warmUps: 0, runs: 3 },
      ),
    ) / 1000;
  for (const name of readdirSync(directory)) utimesSync(join(directory, name), 0, 0);
  return { first, readFiles, checking: await seconds(search), search: median(searches), read: median(reads) };
}

const [folder, ...added] = process.argv.slice(2) as [string, ...string[]];
if (added.length > 0) await addRecordings(folder, ...(added.map(Number) as [number, number, number]));
else console.log(JSON.stringify(await timeSearch(folder)));
