// `npm run tarballs -- [--publish]` packs every package into release/.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { publishedWorkspaces, ROOT } from "../workspace.js";
import { CPU_PREBUILDS, packAll, tarballPath } from "./tarballs.js";

const OUT = join(ROOT, "release");

/** Passes over what is already published, so a release that stopped part way can be run again. */
function publish(command: Command): void {
  const packages = publishedWorkspaces().map(({ manifest }) => manifest);
  // The binaries go first, so that no package is ever published without them.
  const names = [...CPU_PREBUILDS, "@surgkit/temp-kernels-cuda-linux-x64", ...packages.map(({ name }) => name)];
  const missing = names.filter((name) => !existsSync(tarballPath(OUT, name)));
  if (missing.length > 0) command.error(`release/ lacks ${missing.join(", ")}. Prebuild each on its own platform.`);
  for (const name of names) {
    const known = spawnSync("npm", ["view", `${name}@${packages[0]!.version}`, "version"], { encoding: "utf8" });
    if (known.status === 0 && known.stdout.trim()) continue;
    execFileSync("npm", ["publish", tarballPath(OUT, name), "--access=public", "--provenance"], { stdio: "inherit" });
  }
}

new Command("npm run tarballs --")
  .option("--publish", "then publish them, with the prebuilt kernels")
  .action((options: { publish?: boolean }, command: Command) => {
    console.log(packAll(OUT).join("\n"));
    if (options.publish) publish(command);
  })
  .parse();
