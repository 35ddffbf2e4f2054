// `npm run api` rewrites the records of the public API, and its reference. With --check, it only compares them.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeAtomically } from "@surgkit/base/internal";
import { ROOT } from "../workspace.js";
import { commandRecord, declarationRecords } from "./records.js";
import { referencePages } from "./reference.js";
import { tablePages } from "./tables.js";

process.chdir(ROOT);
const committed = (file: string): string | undefined => (existsSync(file) ? readFileSync(file, "utf8") : undefined);
const listed = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name) => `${folder}/${name}`) : [];

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

const scratch = mkdtempSync(join(tmpdir(), "surgkit-api-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const records = [...declarationRecords(scratch), await commandRecord()];
const pages = [...(await referencePages(scratch)), ...(await tablePages())];
const wanted = new Map([...records.map(({ file, text }) => [file, text] as const), ...pages]);
const changed = [...wanted.keys()].filter((file) => committed(file) !== wanted.get(file));
const removed = [...listed("api"), ...listed("docs/api")].filter((file) => !wanted.has(file));

if (process.argv.includes("--check")) {
  const stale = [...changed, ...removed];
  if (stale.length > 0) fail(`The source no longer matches ${stale.join(", ")}. If that is meant, run "npm run api".`);
} else {
  const announcements = listed(".changeset")
    .filter((file) => file.endsWith(".md"))
    .map(committed)
    .join("");
  const unannounced = records.filter(
    ({ name, file }) => changed.includes(file) && !announcements.includes(`"${name}":`),
  );
  if (unannounced.length > 0) {
    fail(
      `The API of ${[...new Set(unannounced.map(({ name }) => name))].join(", ")} has changed. Announce it with "npx changeset" first.`,
    );
  }
  for (const file of removed) rmSync(file);
  for (const file of changed) await writeAtomically(file, wanted.get(file)!);
  console.log(`Updated ${changed.length + removed.length} files.`);
}
