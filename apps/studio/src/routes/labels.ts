import { existsSync } from "node:fs";
import { z } from "zod";
import { justChanged, toApiError } from "../api-error.js";
import type { App, Context } from "../context.js";
import type { LabelJobs } from "../jobs/labels.js";
import { journalOf } from "../labels/journal.js";
import { exportSchema, importedSchema, importSchema } from "../labels/schemas.js";
import { labelEditSchema, labelsSchema, taskEditSchema, tasksSchema, type LabelEdit } from "../labels/schemas.js";
import type { Located } from "../labels/tracks.js";
import { LIMITS } from "../options.js";
import { whileConnected } from "../replies.js";
import { pathSchema } from "../schemas.js";
import { bytesResponse, doneSchema, jsonResponse } from "./responses.js";

export function labelRoutes(app: App, context: Context): void {
  const labels = context.process<LabelJobs>("labels");
  app.addHook("onListen", (done) => {
    if (existsSync(journalOf(context.config))) void labels.call("mirror", undefined).catch(() => undefined);
    done();
  });

  async function locate(recording: string, signal?: AbortSignal): Promise<Located> {
    const { path, duration, hidden } = await context.media.call("locate", { recording }, { signal });
    return { recording, path, duration, hidden };
  }

  /** Other footage may have taken the name, whatever state that is in. */
  async function save(edit: LabelEdit): Promise<void> {
    const { recording, footage } = edit;
    const saveIn = async (name: string): Promise<boolean> => labels.call("edit", { edit, located: await locate(name) });
    let failure: unknown = justChanged(recording);
    try {
      if (await saveIn(recording)) return;
    } catch (error) {
      if (!(footage === undefined ? [404] : [404, 410, 422]).includes(toApiError(error).status)) throw error;
      failure = error;
    }
    const moved = await labels.call("whereIs", { recording, footage });
    if (moved === recording || !(await saveIn(moved))) throw failure;
  }

  const tasks = { summary: "The study's tasks, and their classes", response: jsonResponse(tasksSchema) };
  app.get("/api/tasks", { schema: tasks }, () => labels.call("tasks", undefined));

  const editTasks = {
    summary: "Add, rename or remove a task or a class. One that is in use is not removed",
    body: taskEditSchema,
    response: jsonResponse(tasksSchema),
  };
  app.post("/api/tasks", { schema: editTasks }, ({ body }) => labels.call("editTasks", body));

  const read = {
    summary: "What each person, file and model says of a recording, outside its excluded time",
    querystring: z.object({ recording: pathSchema }),
    response: jsonResponse(labelsSchema),
  };
  app.get("/api/labels", { schema: read }, async ({ query }, reply) =>
    labels.call("labels", await locate(query.recording, whileConnected(reply))),
  );

  const edit = {
    summary: "Change a person's marks. The edit is on disk when this returns",
    body: labelEditSchema,
    response: jsonResponse(doneSchema),
  };
  app.post("/api/labels", { schema: edit, bodyLimit: LIMITS.editBytes }, async ({ body }) => {
    if (!(await labels.call("isSaved", body.id))) await save(body);
    return { done: true as const };
  });

  const exporting = {
    summary: "Labels as a file, without excluded time. The subtitles of a whole study come in a ZIP archive",
    querystring: exportSchema,
    response: bytesResponse("application/octet-stream"),
  };
  app.get("/api/labels/export", { schema: exporting }, async ({ query }, reply) => {
    const signal = whileConnected(reply);
    const located = query.recording === undefined ? undefined : await locate(query.recording, signal);
    const { name, type, base64 } = await labels.call("export", { ...query, located }, { signal });
    const encoded = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
    const disposition = `attachment; filename="${name.replace(/[^\w. -]/g, "_")}"; filename*=UTF-8''${encoded}`;
    return reply.type(type).header("content-disposition", disposition).send(Buffer.from(base64, "base64"));
  });

  const importing = {
    summary: "Add the labels of a file to people's tracks, wherever those are still empty",
    body: importSchema,
    response: jsonResponse(importedSchema),
  };
  const bodyLimit = Math.ceil((4 * LIMITS.importBytes) / 3) + LIMITS.bodyBytes;
  app.post("/api/labels/import", { schema: importing, bodyLimit }, async ({ body }) =>
    labels.call("import", {
      ...body,
      located: body.recording === undefined ? undefined : await locate(body.recording),
    }),
  );
}
