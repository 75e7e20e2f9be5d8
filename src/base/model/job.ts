import * as v from "valibot";

const common = { id: v.string(), timeoutMs: v.optional(v.number()) };

export const jobSchema = v.variant("kind", [
  v.object({
    kind: v.literal("command"),
    ...common,
    command: v.array(v.string()),
    /** Where it starts, from the root of the session. */
    folder: v.string(),
    /** The session's own command, as against an `exec` beside it. */
    main: v.boolean(),
  }),
  v.object({
    kind: v.literal("agent"),
    ...common,
    agent: v.object({ prompt: v.nullable(v.string()), interactive: v.boolean() }),
  }),
]);

/** What to run in a session. It is plain data, so that it can wait on disk or go to another process. */
export type Job = v.InferOutput<typeof jobSchema>;
