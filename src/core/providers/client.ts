import { homedir } from "node:os";
import type { Env } from "../../base/model/session.ts";

/** Where a client keeps one user's files. All paths are absolute, and need not exist. */
export interface UserFiles {
  /**
   * All of them, logins included: at the usual place, and wherever a variable has moved them. A sandbox hides these
   * whole, since a mount over one file comes off when the client renames a new one over it.
   */
  all: string[];
  /**
   * What must stay shared with the real home when this client runs in a sandbox, never copied: logins that rotate, their
   * locks, and conversations. A copy of a single-use token would log the user out, and `resume` would find nothing.
   */
  shared: string[];
  /** Folders of agent definitions. */
  definitions?: string[];
}

/** What is known of a client without running it. Many commands read these, so they import next to nothing. */
export interface Client {
  /** For `-p`, and the name of its program. */
  name: string;
  /** What its makers call it. */
  title: string;
  install: string;
  /** How to log in, as a sentence. */
  login: string;
  /** The version that the tests run. Another major version is warned of. */
  testedVersion: string;
  /** The first version that gz-ia cannot guard, and why. It and all later ones are refused. */
  unsupported?: { from: string; why: string };
  /** Short names for models, which no other client knows. */
  modelAliases?: RegExp;
  /** The names, at any depth of a project, of the files and folders that it obeys. */
  projectSettings: string[];
  /** Folders of agent definitions, relative to a project's root. */
  projectDefinitions?: string[];
  /** Whether it makes worktrees of its own, which `gz-ia integrate` turns into sessions. */
  makesWorktrees?: boolean;
  userFiles(env: Env): UserFiles;
}

/** It comes from the agent's side, and goes back on a command line. */
export const CONVERSATION_ID = /^\w[\w.:-]{0,199}$/;

export function homeOf(env: Env): string {
  return env.HOME ?? homedir();
}
