// `npm run prebuild-kernels -- [cpu|cuda]` packs this platform's kernels into release/.
import { join } from "node:path";
import { Argument, Command } from "commander";
import { showProgress } from "../bench/progress.js";
import { ROOT } from "../workspace.js";
import { packPrebuilt } from "./tarballs.js";

await new Command("npm run prebuild-kernels --")
  .addArgument(new Argument("[device]").choices(["cpu", "cuda"]).default("cpu"))
  .action(async (device: "cpu" | "cuda") => {
    console.log(await packPrebuilt(join(ROOT, "release"), device, { onProgress: showProgress }));
  })
  .parseAsync();
