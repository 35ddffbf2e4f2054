import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Application, type TypeDocOptions } from "typedoc";
import { ROOT } from "../workspace.js";
import { pageName, publicEntryPoints } from "./records.js";

/** The pages of docs/api, by their path from the root: one for each entry point, from its doc comments. */
export async function referencePages(scratch: string): Promise<Map<string, string>> {
  const entries = publicEntryPoints();
  const tsconfig = join(scratch, "tsconfig.json");
  const compilerOptions = { rootDir: ROOT, typeRoots: [join(ROOT, "node_modules/@types")] };
  const files = entries.map(({ types }) => types);
  writeFileSync(
    tsconfig,
    JSON.stringify({ extends: join(ROOT, "tsconfig.base.json"), compilerOptions, files, include: [] }),
  );
  const out = join(scratch, "pages");
  const tables = [
    "parameters",
    "interfaceProperties",
    "classProperties",
    "typeAliasProperties",
    "typeDeclaration",
    "propertyMembers",
  ];
  const application = await Application.bootstrapWithPlugins({
    plugin: ["typedoc-plugin-markdown"],
    entryPoints: files,
    tsconfig,
    out,
    name: "API reference",
    readme: "none",
    router: "module",
    logLevel: "Error",
    disableSources: true,
    excludeExternals: true,
    hidePageHeader: true,
    hideBreadcrumbs: true,
    useCodeBlocks: true,
    expandParameters: true,
    flattenOutputFiles: true,
    tableColumnSettings: { hideInherited: true, hideModifiers: true, hideOverrides: true, hideSources: true },
    ...Object.fromEntries(tables.map((kind) => [`${kind}Format`, "table"])),
  } as TypeDocOptions);
  const project = await application.convert();
  if (!project) throw new Error("TypeDoc could not read the declarations.");
  for (const module of project.children ?? []) {
    const { specifier } = entries.find(({ types }) =>
      [".d.ts", "/index.d.ts"].some((end) => types.endsWith(module.name + end)),
    )!;
    module.name = pageName(specifier);
  }
  await application.generateOutputs(project);
  const pages = new Map(readdirSync(out).map((name) => [`docs/api/${name}`, readFileSync(join(out, name), "utf8")]));
  const links = entries.map(({ specifier }) => {
    const path = `docs/api/${pageName(specifier)}.md`;
    pages.set(path, pages.get(path)!.replace(/^# .*/, `# ${specifier}`));
    return `- [\`${specifier}\`](${pageName(specifier)}.md)\n`;
  });
  const intro = "`npm run api` writes these pages from the source. An `/experimental` entry may change in any release.";
  const tablePages = [
    "[Commands](commands.md)",
    "[Training settings](settings.md)",
    "[Built-in datasets](sources.md)",
    "[Data formats](formats.md)",
    "[Error codes](errors.md)",
  ].map((link) => `- ${link}\n`);
  return pages.set("docs/api/README.md", `# API reference\n\n${intro}\n\n${[...tablePages, ...links].join("")}`);
}
