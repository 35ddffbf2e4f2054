import { existsSync } from "node:fs";
import { join } from "node:path";
import { invalidArgument } from "@surgkit/base/internal";
import { isFolder } from "../loaders/layout.js";

/** The name of the loader for a file or folder of labels, where its ending or content makes that plain. */
export async function detectLoader(path: string): Promise<string> {
  if ((await isFolder(path)) ? existsSync(join(path, "mapping.json")) : /\.(csv|tsv|txt|xls[xm]|json)$/i.test(path))
    return "table";
  throw invalidArgument(
    `It is not plain what kind of labels ${path} holds. Give it as NAME=PATH, as in table=${path}.`,
  );
}
