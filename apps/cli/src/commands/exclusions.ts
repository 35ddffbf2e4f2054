import { formatColumns, formatSeconds } from "@surgkit/base/internal";
import { liftExclusions, listExclusions, type RememberedExclusion } from "@surgkit/video";
import { Command } from "commander";
import { jsonOption } from "../flags/common.js";
import type { Terminal } from "../terminal/terminal.js";

function describe({ span, mask, crop }: RememberedExclusion): string {
  if (span) return `${formatSeconds(span.from)} to ${formatSeconds(span.to)}`;
  const { x, y, width, height } = (mask ?? crop)!;
  return `${mask ? "mask" : "crop"} of ${width}x${height} at (${x}, ${y})`;
}

async function list(terminal: Terminal, path: string | undefined): Promise<void> {
  const exclusions = await listExclusions({ path, ...terminal.callbacks });
  const rows = exclusions.map((one) => [
    one.handle,
    describe(one),
    one.inManifest ? "editing" : "handle",
    one.manifest,
    one.path,
  ]);
  const table = formatColumns(["Handle", "Hides", "Lift by", "Given by", "Of the footage that was at"], rows);
  terminal.printResult({ exclusions }, table || `Nothing is hidden${path === undefined ? "" : ` of ${path}`}.\n`);
  if (table && !terminal.json)
    terminal.log('To lift one, remove it from its manifest, or run "surgkit exclusions lift HANDLE".');
}

export function exclusionsCommand(terminal: Terminal): Command {
  const listing = new Command("list")
    .description("list them, for all footage or for one recording")
    .argument("[video]", "a video file, a folder of numbered frames, or a manifest")
    .addOption(jsonOption())
    .action((path: string | undefined) => list(terminal, path));
  const lifting = new Command("lift")
    .description("lift those whose manifest has gone, or has been left behind by its recording")
    .argument("<handle...>", "as the list shows them")
    .action(async (handles: string[]) => {
      await liftExclusions(handles, terminal.task);
      terminal.print(`Lifted ${handles.join(", ")}.\n`);
    });
  return new Command("exclusions")
    .description("list or lift the spans, masks and crops that follow footage on this machine")
    .addCommand(listing, { isDefault: true })
    .addCommand(lifting);
}
