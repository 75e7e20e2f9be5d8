export interface WebOptions {
  /** Default: any free one. */
  port?: number;
  /** Whether to open the user's browser, at `address`. Default: false. */
  open?: boolean;
}

/** A running server of the review page. */
export interface WebServer {
  /** The page, with the secret. Keep it out of files, arguments and variables that a session can read. */
  url: string;
  /** The same without the secret. It asks for `code`. */
  address: string;
  /** Six digits, good for one browser. */
  code: string;
  close(): Promise<void>;
}

/** Where work lands, and what a task gets unless it is told otherwise. */
export interface Project {
  /** Null on a detached HEAD. */
  branch: string | null;
  hasRemote: boolean;
  /** Whether it has anything that a preview could start. */
  hasApp: boolean;
  provider: string | null;
  check: string | null;
}

/** What the page asks about the project, besides its sessions. */
export interface ProjectReader {
  readProject(): Promise<Project>;
  /** What a new task can be given. */
  choices(): Promise<Record<"providers" | "runners" | "lists", string[]>>;
}
