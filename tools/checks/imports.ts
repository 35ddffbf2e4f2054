// What may import what. See docs/architecture.md. Run by itself, it lists what is wrong.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import ts from "typescript";
import { ROOT, workspaces, type Workspace } from "../workspace.js";
import { circles } from "./circles.js";

/** Besides `base`, which all may import. Apps may import any package. */
const ARROWS: Record<string, string[]> = {
  base: [],
  core: [],
  "engine-torch": ["core"],
  "engine-tfjs": ["core"],
  "temp-kernels": ["core"],
  video: [],
  features: ["core", "video"],
  report: [],
  chat: [],
  timeline: ["core", "features", "video", "report"],
  datasets: ["timeline", "video", "chat", "report"],
  eval: ["datasets", "features", "timeline", "video", "chat", "report"],
  surgtemp: ["core", "temp-kernels", "features", "video", "report"],
  videomae: ["core", "features", "timeline", "video", "report"],
  study: [
    "core",
    "temp-kernels",
    "datasets",
    "eval",
    "features",
    "timeline",
    "video",
    "report",
    "chat",
    "surgtemp",
    "videomae",
  ],
};

/** Each folder of `datasets` may import only those before it. */
const DATASET_LAYERS = [
  "tables",
  "records",
  "spans",
  "loaders",
  "hospital",
  "annotations",
  "labels",
  "registry",
  "splits",
  "leaks",
  "building",
  "clips",
  "questions",
  "inspect",
  "audit",
];

/** Files that are one idea, and so may import each other. */
const ALLOWED_CIRCLES = [["packages/core/src/engine.ts", "packages/core/src/tensor.ts"]];

function layerObjection(source: string, file: string, target: string): string | undefined {
  const [from, to] = [file, target].map((path) => relative(source, path).split("/")[0]!) as [string, string];
  if (from === "index.ts" || from === "internal.ts") return undefined;
  const unknown = [from, to].find((name) => !DATASET_LAYERS.includes(name));
  if (unknown) return `but ${unknown} is not a layer`;
  return DATASET_LAYERS.indexOf(to) > DATASET_LAYERS.indexOf(from) ? "which is in a later layer" : undefined;
}

function objection({ folder, path, manifest }: Workspace, file: string, specifier: string): string | undefined {
  const inTensorForm = (source: string): boolean => source.startsWith(join(path, "src", "tensor", "/"));
  const mustStandAlone = folder === "packages/temp-kernels" && !inTensorForm(file);
  if (specifier.startsWith(".")) {
    const target = resolve(dirname(file), specifier);
    if (relative(path, target).startsWith("..")) return "which is outside the package";
    if (folder === "packages/datasets") return layerObjection(join(path, "src"), file, target);
    return mustStandAlone && inTensorForm(target) ? "which needs core" : undefined;
  }
  if (isBuiltin(specifier)) return undefined;
  const name = /^(@[^/]+\/)?[^/]+/.exec(specifier)![0];
  if (!(name in { ...manifest.dependencies, ...manifest.peerDependencies })) return "which package.json does not list";
  const [group, own] = folder.split("/") as [string, string];
  if (group === "apps" && /^@surgkit\/(?!base\/).*\/(internal|experimental)$/.test(specifier))
    return "which is not public";
  if (group === "apps" || !/^(@surgkit\/|surgkit$)/.test(name)) return undefined;
  if (["datasets", "eval"].includes(own) && specifier === "@surgkit/timeline") return "which needs core";
  if (file.startsWith(join(path, "src", "format", "/")) && name === "@surgkit/core") return "but the format needs none";
  const allowed = ["base", ...(mustStandAlone ? [] : (ARROWS[own] ?? []))];
  return allowed.includes(name.replace("@surgkit/", "")) ? undefined : "against the arrows";
}

function sourceFiles({ path }: Workspace): string[] {
  return [join(path, "src"), join(path, "page")]
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)))
    .filter((file) => /\.tsx?$/.test(file));
}

/** A sentence for each import that breaks a rule, and for each circle. Imports of types count too. */
export function importFaults(root = ROOT): string[] {
  const faults: string[] = [];
  const edges = new Map<string, string[]>();
  for (const workspace of workspaces(root)) {
    for (const file of sourceFiles(workspace)) {
      const specifiers = ts
        .preProcessFile(readFileSync(file, "utf8"), true, true)
        .importedFiles.map(({ fileName }) => fileName);
      const targets = specifiers
        .filter((specifier) => specifier.startsWith("."))
        .flatMap((specifier) =>
          [".ts", ".tsx"].map((extension) => resolve(dirname(file), specifier).replace(/\.js$/, extension)),
        );
      edges.set(
        relative(root, file),
        targets.map((target) => relative(root, target)),
      );
      // A page is bundled, so its packages are not dependencies.
      if (!file.startsWith(join(workspace.path, "src"))) continue;
      for (const specifier of specifiers) {
        const why = objection(workspace, file, specifier);
        if (why) faults.push(`${relative(root, file)} imports ${specifier}, ${why}.`);
      }
    }
  }
  for (const files of circles(edges)) {
    if (!ALLOWED_CIRCLES.some((allowed) => files.every((file) => allowed.includes(file))))
      faults.push(`These import each other in a circle: ${files.join(", ")}.`);
  }
  return faults;
}

if (process.argv[1] === import.meta.filename) {
  for (const fault of importFaults()) {
    console.error(fault);
    process.exitCode = 1;
  }
}
