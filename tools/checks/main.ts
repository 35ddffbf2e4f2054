// Every check that runs no product code. With --fix, formats instead. The build has already type-checked the packages.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { findProgram } from "@surgkit/base/internal";
import { ROOT } from "../workspace.js";
import { formatters } from "./formatters.js";

process.chdir(ROOT);
const { clangFormat, ruff } = await formatters();
const nativeSources = execFileSync("git", ["ls-files", "-co", "--exclude-standard", "*.cc", "*.h", "*.cu", "*.cuh"], {
  encoding: "utf8",
})
  .split("\n")
  .filter((file) => existsSync(file));

function report(name: string, passed: boolean): void {
  console.log(`${passed ? "ok     " : "FAILED "} ${name}`);
  if (!passed) process.exitCode = 1;
}

function run(name: string, program: string, ...args: string[]): void {
  const { status, error } = spawnSync(program, args, { stdio: "inherit" });
  if (error) console.error(error.message);
  report(name, status === 0);
}

if (process.argv.includes("--fix")) {
  run("prettier", "prettier", "--write", "--log-level=warn", ".");
  run("clang-format", clangFormat, "-i", ...nativeSources);
  run("ruff", ruff, "format", "--quiet");
} else {
  run("imports", "tsx", "tools/checks/imports.ts");
  run("lint", "oxlint", "--deny-warnings", "--report-unused-disable-directives");
  run("types of the tools", "tsc", "--project", "tools");
  run("format", "prettier", "--check", "--log-level=warn", ".");
  run("format of C++ and CUDA", clangFormat, "--dry-run", "-Werror", ...nativeSources);
  run("lint of Python", ruff, "check", "--quiet");
  run("format of Python", ruff, "format", "--check", "--quiet");
  run("public API and its reference", "tsx", "tools/api/main.ts", "--check");
  if (findProgram("actionlint")) run("workflows", "actionlint");
  else console.log("skipped workflows: actionlint is not on PATH");
}
