import * as v from "valibot";
import { objectId } from "./object-id.ts";

const words = v.array(v.string());

/** A `[runners.<name>]` table. Each session keeps a copy, so that a change of the config strands none. */
export const runnerSettingsSchema = v.object({
  ssh: v.optional(v.string()),
  ssh_options: v.optional(words),
  image: v.optional(v.string()),
  devcontainer: v.optional(v.boolean()),
  engine: v.optional(v.string()),
  memory: v.optional(v.string()),
  slurm: v.optional(words),
  command: v.optional(words),
  env: v.optional(words),
  folder: v.optional(v.string()),
});

export type RunnerSettings = v.InferOutput<typeof runnerSettingsSchema>;

export const isContainer = ({ image, devcontainer }: RunnerSettings): boolean =>
  image !== undefined || devcontainer === true;

/** What `--on` takes for this machine. */
export const LOCAL_RUNNER = "local";

/** The runner that needs no config. */
export const CONTAINER_RUNNER = "container";

export const runnerNames = (configured: object): string[] => [
  ...new Set([LOCAL_RUNNER, CONTAINER_RUNNER, ...Object.keys(configured)]),
];

/** Says which far side is meant. */
export const addressSchema = v.object({
  runner: v.string(),
  settings: runnerSettingsSchema,
  /** Tells this repository from any other that uses the same machine. Only letters, digits and `-`. */
  repository: v.string(),
  /** The session's id. */
  id: v.string(),
  network: v.union([v.picklist(["open", "none", "host"]), words]),
});

export type Address = v.InferOutput<typeof addressSchema>;

/** All that a worktree and its mirror share. Equal worktrees give equal values. */
export const sharedStateSchema = v.object({
  head: objectId,
  /** Commits of the index and of the files. Each is `head` itself where it has the same tree. */
  staged: objectId,
  files: objectId,
  merge: v.object({
    heads: v.array(objectId),
    message: v.nullable(v.string()),
    stages: v.array(v.pipe(v.string(), v.regex(/^\d{6} [0-9a-f]{40,64} [123]\t[^\0\u0100-\uffff]+$/))),
  }),
});

export type SharedState = v.InferOutput<typeof sharedStateSchema>;
