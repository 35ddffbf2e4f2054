// Runs the test files that main.ts bundled, with the models on the device under test.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";

const results = z.object({
  testResults: z.array(
    z.object({
      message: z.string(),
      assertionResults: z.array(
        z.object({ fullName: z.string(), status: z.string(), failureMessages: z.array(z.string()) }),
      ),
    }),
  ),
});

/** `attempt` records each test that ran. */
export async function runSuites(
  device: string,
  attempt: (name: string, work: () => unknown) => Promise<boolean>,
): Promise<void> {
  const cwd = join(import.meta.dirname, "..");
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "--reporter=json", "--outputFile=tests.json"];
  const run = await execa(process.execPath, vitest, { cwd, env: { SURGKIT_TEST_DEVICE: device }, reject: false });
  const { testResults } = results.parse(JSON.parse(readFileSync(join(cwd, "tests.json"), "utf8")));
  const tests = testResults.flatMap(({ assertionResults }) => assertionResults);
  for (const { fullName, status, failureMessages } of tests.filter(({ status }) => status !== "skipped")) {
    await attempt(fullName, () => {
      if (status !== "passed") throw new Error(failureMessages.join("\n"));
    });
  }
  // A file that does not load, or a process that dies, fails no single test.
  if (run.failed)
    throw new Error(["Vitest failed.", ...testResults.map(({ message }) => message), run.stderr].join(" ").trim());
}
