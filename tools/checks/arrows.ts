// Which package may import which. See docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import ts from "typescript";
import { workspaces, type Workspace } from "../workspace.js";

/** Besides `base`, which all may import. Apps may import any package. */
const ARROWS: Record<string, string[]> = {
  base: [],
  core: [],
  "engine-torch": ["core"],
  "engine-tfjs": ["core"],
  "temp-kernels": ["core"],
  video: [],
  features: ["video"],
  report: [],
  chat: [],
  datasets: ["video", "chat", "report"],
  eval: ["datasets", "features", "video", "chat", "report"],
  surgtemp: ["core", "temp-kernels", "features", "video", "report"],
  videomae: ["core", "features", "video", "report"],
};

function objection({ folder, path, manifest }: Workspace, file: string, specifier: string): string | undefined {
  const inTensorForm = (source: string): boolean => source.startsWith(join(path, "src", "tensor", "/"));
  const mustStandAlone = folder === "packages/temp-kernels" && !inTensorForm(file);
  if (specifier.startsWith(".")) {
    const target = resolve(dirname(file), specifier);
    if (relative(path, target).startsWith("..")) return "which is outside the package";
    return mustStandAlone && inTensorForm(target) ? "which needs core" : undefined;
  }
  if (isBuiltin(specifier)) return undefined;
  const name = /^(@[^/]+\/)?[^/]+/.exec(specifier)![0];
  if (!(name in { ...manifest.dependencies, ...manifest.peerDependencies })) return "which package.json does not list";
  if (folder === "apps/studio" && /\/(internal|experimental)$/.test(specifier)) return "which is not public";
  const [group, own] = folder.split("/") as [string, string];
  if (group === "apps" || !/^(@surgkit\/|surgkit$)/.test(name)) return undefined;
  const allowed = ["base", ...(mustStandAlone ? [] : (ARROWS[own] ?? []))];
  return allowed.includes(name.replace("@surgkit/", "")) ? undefined : "against the arrows";
}

export function brokenArrows(root?: string): string[] {
  return workspaces(root).flatMap((workspace) =>
    readdirSync(join(workspace.path, "src"), { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith(".ts"))
      .flatMap((name) => {
        const file = join(workspace.path, "src", name);
        return ts.preProcessFile(readFileSync(file, "utf8"), true, true).importedFiles.flatMap(({ fileName }) => {
          const why = objection(workspace, file, fileName);
          return why ? `${workspace.folder}/src/${name} imports ${fileName}, ${why}.` : [];
        });
      }),
  );
}
