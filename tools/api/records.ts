// What each package promises: its declarations without their comments, and the command line's help.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { CompilerState, Extractor, ExtractorConfig, ExtractorLogLevel } from "@microsoft/api-extractor";
import { CLI, entryPoints, publishedWorkspaces } from "../workspace.js";

/** `/internal` is shared between our own packages, and promises nothing. */
export const publicEntryPoints = (): (ReturnType<typeof entryPoints>[number] & { name: string; path: string })[] =>
  publishedWorkspaces()
    .flatMap((workspace) =>
      entryPoints(workspace).map((entry) => ({ ...entry, name: workspace.manifest.name, path: workspace.path })),
    )
    .filter(({ specifier }) => !specifier.endsWith("/internal"));

export const pageName = (specifier: string): string => specifier.replace("@surgkit/", "").replace("/", "-");

export interface ApiRecord {
  /** The package that it belongs to. */
  name: string;
  /** From the root. */
  file: string;
  text: string;
}

export function declarationRecords(scratch: string): ApiRecord[] {
  mkdirSync(scratch, { recursive: true });
  const entries = publicEntryPoints();
  const configs = entries.map(({ specifier, types, path }) =>
    ExtractorConfig.prepare({
      configObjectFullPath: undefined,
      packageJsonFullPath: join(path, "package.json"),
      configObject: {
        projectFolder: path,
        mainEntryPointFilePath: types,
        newlineKind: "lf",
        compiler: {
          overrideTsconfig: {
            compilerOptions: { module: "NodeNext", target: "ESNext", types: ["node"], skipLibCheck: true },
            files: entries.map((entry) => entry.types),
          },
        },
        apiReport: {
          enabled: true,
          includeForgottenExports: true,
          reportFileName: pageName(specifier),
          reportFolder: scratch,
          reportTempFolder: scratch,
          tagsToReport: {},
        },
        messages: {
          extractorMessageReporting: { default: { logLevel: ExtractorLogLevel.None } },
          tsdocMessageReporting: { default: { logLevel: ExtractorLogLevel.None } },
        },
      },
    }),
  );
  const compilerState = CompilerState.create(configs[0]!);
  return entries.map(({ name, specifier }, i) => {
    Extractor.invoke(configs[i]!, {
      localBuild: true,
      compilerState,
      messageCallback: (message) => (message.handled = true),
    });
    const file = `${pageName(specifier)}.api.md`;
    const declarations = /```ts\n([^]*)```/.exec(readFileSync(join(scratch, file), "utf8"))![1]!;
    return {
      name,
      file: `api/${pageName(specifier)}.txt`,
      text: declarations.replace(/^\s*\/\/.*\n/gm, "").trim() + "\n",
    };
  });
}

/** The help of a command, or of each command under it. */
async function helpSections(command: readonly string[]): Promise<string[]> {
  const { stdout: help } = await promisify(execFile)(process.execPath, [CLI, ...command, "--help"]);
  const names = [...(help.split("\nCommands:")[1] ?? "").matchAll(/^ {2}(?!help)(\w+)/gm)].map(([, name]) => name!);
  if (names.length === 0) return [`## ${command.join(" ")}\n\n\`\`\`text\n${help}\`\`\`\n`];
  return (await Promise.all(names.map((name) => helpSections([...command, name])))).flat();
}

export async function commandRecord(): Promise<ApiRecord> {
  const text = ["# Commands\n", ...(await helpSections([]))].join("\n");
  return { name: "surgkit", file: "docs/api/commands.md", text };
}
