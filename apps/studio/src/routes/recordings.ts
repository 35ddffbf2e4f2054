import { z } from "zod";
import { invalid, ApiError } from "../api-error.js";
import type { App, Context } from "../context.js";
import { sendBase64, sendFile, sendJob, whileConnected } from "../replies.js";
import {
  changeSchema,
  excludedSchema,
  pathSchema,
  recordingSchema,
  stillsSchema,
  timelineSchema,
  type WatchMessage,
} from "../schemas.js";
import { watch } from "../watch.js";
import { jsonResponse, bytesResponse, eventsResponse } from "./responses.js";

const named = z.object({ recording: pathSchema });
const versioned = named.extend({
  version: z.string().optional().describe("Refused unless the recording still has it"),
});
const whole = z.coerce.number().int().min(0);
const time = z.coerce.number().min(0);
const width = whole.min(16).max(1920).describe("In pixels, and at most the footage's own. The default is 192");
const piece = named.extend({
  version: z.string(),
  piece: whole,
  to: time.optional().describe("Leaves out the frames from this time on"),
});

export function recordingRoutes(app: App, context: Context): void {
  const [{ media }, config] = [context, { footage: true }];

  const details = { summary: "Open a recording", querystring: named, response: jsonResponse(recordingSchema) };
  app.get("/api/recording", { schema: details }, ({ query }, reply) =>
    media.call("locate", query, { signal: whileConnected(reply) }),
  );

  // A socket, with a message whenever the recording's state changes.
  app.get("/api/watch", { config, websocket: true, schema: { querystring: named } }, (socket, { query }) => {
    const stop = new AbortController();
    socket.on("close", () => stop.abort());
    let last: string | undefined;
    return watch(media, query.recording, stop.signal, (update) => {
      const message: WatchMessage =
        "info" in update
          ? { result: recordingSchema.parse(update.info) }
          : "failure" in update
            ? context.describe(update.failure).body
            : update;
      const text = JSON.stringify(message);
      if (text !== last) socket.send((last = text));
    });
  });

  const file = {
    summary: "A recording's own file, where nothing in it is hidden",
    querystring: versioned,
    response: bytesResponse("video/*"),
  };
  app.get("/api/video", { config, schema: file }, async ({ query, socket }, reply) => {
    const signal = whileConnected(reply);
    const { direct, sources, version } = await media.call("locate", query, { signal });
    if (!direct) throw new ApiError(409, "NOT_DIRECT", `${query.recording} is served only as a preview.`);
    void watch(media, query.recording, signal, (update) => {
      // A reset also drops what the system has yet to send.
      if (!("info" in update && update.info.direct && update.info.version === version)) socket.resetAndDestroy();
    });
    return sendFile(reply, sources[0]!);
  });

  const preview = {
    summary: "A piece of a recording as H.264, less what is hidden",
    querystring: piece,
    response: bytesResponse("video/mp4"),
  };
  app.get("/api/preview", { config, schema: preview }, async ({ query }, reply) =>
    sendBase64(reply, "video/mp4", await media.call("piece", query, { signal: whileConnected(reply) })),
  );

  const times = {
    summary: "The recording's time at each frame of a piece",
    querystring: piece,
    response: jsonResponse(z.array(z.number())),
  };
  app.get("/api/preview/times", { schema: times }, ({ query }, reply) =>
    media.call("times", query, { signal: whileConnected(reply) }),
  );

  const frame = {
    summary: "A picture of one frame, by its index or by a time at which it is on screen",
    querystring: versioned
      .extend({ index: whole.optional(), time: time.optional(), width: width.optional() })
      .refine((given) => (given.index === undefined) !== (given.time === undefined), "Give either index or time"),
    response: bytesResponse("image/jpeg"),
  };
  app.get("/api/frame", { config, schema: frame }, async ({ query }, reply) =>
    sendBase64(reply, "image/jpeg", await media.call("frame", query, { signal: whileConnected(reply) })),
  );

  const stills = {
    summary: "Pictures of the frames at some times, each named by its frame's own time. None is stored",
    querystring: stillsSchema,
    response: bytesResponse("multipart/form-data"),
  };
  app.get("/api/stills", { schema: stills }, async ({ query }, reply) => {
    const form = await media.call("stills", query, { signal: whileConnected(reply) });
    return sendBase64(reply, `multipart/form-data; boundary=${query.version}`, form);
  });

  const exclusions = {
    summary: "Add, remove or lift excluded spans and masks, and purge what was stored of them",
    body: changeSchema,
    response: jsonResponse(excludedSchema),
  };
  // It takes no signal: once the manifest has changed, the rest must happen whether or not the client stays.
  app.post("/api/exclusions", { schema: exclusions }, async ({ body }) => {
    const uncovered = await media.call("exclude", body);
    if (context.model.running) void context.model.call("forget", undefined).catch(() => undefined);
    const details = await media.call("locate", { recording: body.recording }, { skipLimit: true });
    return { ...details, uncovered: uncovered.map((notice) => context.folder.shorten(notice)) };
  });

  const timeline = {
    summary: "The classifier's timeline, which is made once",
    body: named,
    response: eventsResponse(timelineSchema),
  };
  app.post("/api/timeline", { schema: timeline }, async ({ body }, reply) => {
    if (context.config.classifier === undefined)
      throw invalid("This studio has no classifier. Start it with --classifier.");
    const run = await context.prepare(
      context.timelines,
      body.recording,
      whileConnected(reply),
      async ({ path, version }, task) => {
        const { notices, ...rest } = timelineSchema.parse(
          JSON.parse(await context.classifier.call("timeline", { path, version }, task)),
        );
        return { ...rest, notices: notices.map((notice) => context.folder.shorten(notice)) };
      },
    );
    return sendJob(context, reply, run);
  });
}
