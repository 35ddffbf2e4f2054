// How replies appear in /openapi.json.
import { jsonSchemaTransform } from "fastify-type-provider-zod";
import { z } from "zod";
import { progressSchema } from "../board/schemas.js";
import { errorSchema, recordingSchema } from "../schemas.js";

export const jsonResponse = <Schema extends z.ZodType>(
  schema: Schema,
): { 200: Schema; default: typeof errorSchema } => ({
  200: schema,
  default: errorSchema,
});

/** For a reply that is not JSON, which no serializer sees. */
export const bytesResponse = (type: string, schema: z.ZodType = z.string()): Record<string, unknown> => ({
  200: { description: type, content: { [type]: { schema } } },
  default: errorSchema,
});

export function eventsResponse(result: z.ZodType): Record<string, unknown> {
  const event = z.union([z.object({ progress: progressSchema }), z.object({ result }), errorSchema]);
  return bytesResponse("text/event-stream", event.describe("Each event's data. The last is a result or an error"));
}

/** The plugin for sockets hides their routes. */
const WATCH = {
  hide: false,
  summary: "A WebSocket, with a message whenever a recording changes, or while that is in doubt",
  response: bytesResponse(
    "application/json",
    z.union([z.object({ result: recordingSchema }), z.object({ doubt: z.literal(true) }), errorSchema]),
  ),
};

export const describeRoute: typeof jsonSchemaTransform = (given) => {
  const schema = { ...given.schema, ...(given.url === "/api/watch" && WATCH) };
  return jsonSchemaTransform({ ...given, schema: given.route.config?.open ? { ...schema, security: [] } : schema });
};

export const doneSchema = z.object({ done: z.literal(true) });
