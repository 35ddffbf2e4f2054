// The last step of a build: gives each package the licence and the native sources that its tarball carries.
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { publishedWorkspaces, ROOT } from "../workspace.js";

const ADDONS: Record<string, string> = {
  "packages/temp-kernels": "temp",
  "packages/engine-torch": "torch",
  "packages/video": "video",
};

for (const { folder, path } of publishedWorkspaces()) {
  cpSync(join(ROOT, "LICENSE"), join(path, "LICENSE"));
  const addon = ADDONS[folder];
  if (!addon) continue;
  rmSync(join(path, "native"), { recursive: true, force: true });
  for (const name of ["include", addon])
    cpSync(join(ROOT, "native", name), join(path, "native", name), { recursive: true });
}
