import type { Env } from "./session.ts";

/** A process to start. The sandbox and tmux each turn one launch into another. */
export interface Launch {
  argv: string[];
  cwd: string;
  env: Env;
}

/** What an agent client needs from the sandbox in order to work. All paths are absolute. */
export interface SandboxNeeds {
  /** Files and folders in which its writes must reach the real ones, as `UserFiles.shared` explains. */
  shared: string[];
  /** Folders that it must write to, and whose content would run outside. Each starts with only its `readable` entries. */
  throwaway: string[];
  /** Settings inside that state which would later run outside the sandbox, whether or not they exist yet. */
  protectedFiles: string[];
  protectedFolders: string[];
  /** Settings that cannot be created empty, since their mere presence counts. A new one is set aside after the run. */
  protectedIfPresent?: string[];
  /** Text to show in place of a file, by its path. Whatever is written to it is thrown away. */
  standIns?: Record<string, string>;
  /** Paths that it reads, which must stay visible even under a hidden or temporary folder. */
  readable: string[];
  /** Its own credentials, kept while all others are dropped. */
  variables: string[];
  /** Its API, reachable whenever the network is a list of hosts. */
  hosts: string[];
}
