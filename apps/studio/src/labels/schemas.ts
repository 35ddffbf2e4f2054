// What the routes for tasks and labels take and give. The page imports the types.
import { z } from "zod";
import { pathSchema, seconds, spanSchema } from "../schemas.js";

const name = z.string().trim().min(1).max(100);
const footage = z.string().max(100).describe("Its footage's id, which stays when it is renamed");
const editId = z.string().min(8).max(100).describe("Made by the client. An edit that is sent twice is made once");

export const taskSchema = z.object({
  name,
  multiLabel: z.boolean().describe("Whether several classes may hold at once, as instruments may"),
  classes: z.array(name).describe("In a lasting order, from which each gets its look and its key"),
});
export const tasksSchema = z.object({ tasks: z.array(taskSchema), notices: z.array(z.string()) });

export const taskEditSchema = z.strictObject({
  id: editId,
  author: name,
  change: z.discriminatedUnion("do", [
    z.strictObject({ do: z.literal("add task"), ...taskSchema.shape }),
    z.strictObject({ do: z.literal("rename task"), task: name, to: name }),
    z.strictObject({ do: z.literal("remove task"), task: name }),
    z.strictObject({ do: z.literal("add class"), task: name, label: name }),
    z.strictObject({ do: z.literal("rename class"), task: name, label: name, to: name }),
    z.strictObject({ do: z.literal("remove class"), task: name, label: name }),
  ]),
});

export const markSchema = z.object({
  from: seconds,
  to: seconds,
  label: name.nullable().describe("Null marks time as watched, so that a class with no mark there is absent"),
  source: z.enum(["labelled", "confirmed", "predicted"]),
  confidence: z.number().optional(),
  sought: z
    .array(name)
    .optional()
    .describe("Of watched time: the classes that were looked for. The default is those that the task has now"),
});

export const trackSchema = z.object({
  task: name,
  kind: z.enum(["person", "file", "model"]).describe("Only a person's track can be edited"),
  author: z.string().describe("The person, the file of labels, or the model"),
  marks: z.array(markSchema).describe("In order of their start. A model's are only where no person has spoken"),
  classes: z.array(name).optional().describe("Those that a model can predict"),
  changed: z.string().optional().describe("When it was last edited"),
});

const renameSchema = z.object({
  task: name,
  label: name.optional().describe("Absent where the task itself was renamed"),
  was: name,
});

export const labelsSchema = z.object({
  recording: pathSchema,
  footage,
  tasks: z.array(taskSchema),
  renames: z.array(renameSchema).describe("Each earlier name of a task or class, with its name now"),
  edits: z.array(z.string()).describe("The ids of its latest edits, which the tracks include"),
  tracks: z.array(trackSchema),
  disputes: z
    .array(z.object({ task: name, span: spanSchema }))
    .describe("Where people differ. Nothing trains on that time, or answers from it"),
  doubts: z
    .array(z.object({ task: name, span: spanSchema, label: name.nullable(), confidence: z.number() }))
    .describe("Predicted stretches that nobody has checked, least certain first"),
  notices: z.array(z.string()),
});

export const changeSchema = z.strictObject({
  task: name,
  before: z.array(markSchema).describe("The author's marks that it replaces, as they saw them"),
  after: z.array(markSchema).describe("Those that take their place. None is predicted"),
});
export const labelEditSchema = z.strictObject({
  id: editId,
  recording: pathSchema,
  footage: footage.optional().describe("As it was read. The edit goes to this footage, whatever it is called by now"),
  author: name,
  person: name.optional().describe("Whose marks change, as when a dispute is settled. The default is the author"),
  changes: z.array(changeSchema).min(1),
});

export const exportSchema = z.object({
  recording: pathSchema.optional().describe("The default is every operation that has labels or predictions"),
  form: z.enum(["json", "csv", "vtt", "label-studio", "html"]).default("json"),
  author: name
    .optional()
    .describe("Only this person's marks. The default is the agreed labels, and what is still predicted"),
});

export const importSchema = z.strictObject({
  id: editId,
  author: name.describe("Whose they become, unless the file names its annotators"),
  recording: pathSchema
    .optional()
    .describe("Where the labels of a file go that is of one operation, and names none here"),
  file: z.string().min(1).max(255).describe("Its name, whose ending says how to read it"),
  base64: z.string(),
});
export const importedSchema = z.object({ imported: z.array(z.string()), notices: z.array(z.string()) });

export type Task = z.infer<typeof taskSchema>;
export type Tasks = z.infer<typeof tasksSchema>;
export type TaskEdit = z.infer<typeof taskEditSchema>;
export type Mark = z.infer<typeof markSchema>;
export type Rename = z.infer<typeof renameSchema>;
export type Track = z.infer<typeof trackSchema>;
export type RecordingLabels = z.infer<typeof labelsSchema>;
export type Change = z.infer<typeof changeSchema>;
export type LabelEdit = z.infer<typeof labelEditSchema>;
export type LabelExport = z.infer<typeof exportSchema>;
export type LabelImport = z.infer<typeof importSchema>;
export type Imported = z.infer<typeof importedSchema>;
