import type { ErrorReport } from "./error.ts";

export const FORGES = ["github", "gitlab", "gitea"] as const;
export type ForgeName = (typeof FORGES)[number];

export const PULL_REQUEST_STATES = ["open", "draft", "merged", "closed"] as const;
export const CHECK_STATES = ["passed", "failed", "pending"] as const;

/** As the forge last gave it, to `publish` or `comments --fetch`. */
export interface PullRequest {
  url: string;
  number: number;
  state: (typeof PULL_REQUEST_STATES)[number];
  /** Null when none is known for its newest commit. */
  checks: (typeof CHECK_STATES)[number] | null;
}

/** The issue or pull request that a session was started from. */
export type Origin =
  | { kind: "issue"; remote: string; number: number; title: string; url: string }
  /** `branch` is null when the head is in another repository. */
  | { kind: "pull"; remote: string; pullRequest: PullRequest; head: string; branch: string | null; base: string };

export interface PublishOptions {
  /** Each of these three defaults to what the session was last published with. */
  branch?: string;
  remote?: string;
  base?: string;
  title?: string;
  /** Open the pull request as a draft. */
  draft?: boolean;
  /** Push what is new as one commit. */
  squash?: boolean;
  /** Push the session's own commits even if they hold lines or files that its diff lacks. */
  keepCommits?: boolean;
  /** Only these files or folders, relative to the repository's root, as a squash. */
  paths?: string[];
  /** Run `pre-push` outside the sandbox, though the session is sandboxed. */
  runHooks?: true;
  /** False only pushes. */
  pr?: boolean;
  /** As for `get`. */
  expect?: string;
  from?: string;
  dryRun?: boolean;
  /** False pushes without running the session's check and the config's. */
  check?: boolean;
  /** Also push files that are named like secrets. */
  allowSecrets?: boolean;
  /** Also push commits that the session began from and that the base branch lacks. */
  withAncestors?: boolean;
}

export interface PublishPassingOptions
  extends Pick<PublishOptions, "remote" | "base" | "draft" | "squash" | "runHooks" | "pr" | "dryRun" | "allowSecrets"> {
  /** Sessions to leave out, with those that build on them. */
  except?: string[];
}

export interface PublishedTrain {
  /** Each comes after the one that it is stacked on, which its `base` names. */
  results: PublishResult[];
  skipped: { id: string; name: string | null; error: ErrorReport }[];
}

export interface PublishResult {
  id: string;
  remote: string;
  branch: string;
  /** The branch's new tip. A dry run's is not the one that a real run makes. */
  commit: string;
  /** Of the pull request. */
  url: string | null;
  outcome: "planned" | "pushed" | "up-to-date";
  /** The remote's address, without any password. */
  remoteUrl: string;
  /** The branch to merge into, as `origin/main`. */
  base: string;
  snapshot: string;
  /** What is pushed, oldest first, and every file that any of it changes. */
  commits: { id: string; subject: string }[];
  files: string[];
  /** What each of the train's repairs on the branch does. */
  repairs: string[];
  /** Of the pull request that is opened. Null when there is one already, or is to be none. */
  proposal: { title: string; body: string } | null;
  warnings: string[];
}

/**
 * As in "#12 open, checks failed". The forge is not asked when work arrives on the developer's branch, mostly by the
 * merge of this very pull request. From then on "open" is old news, so only the number is given.
 */
export function pullRequestInWords({ number, state, checks }: PullRequest, isIntegrated: boolean): string {
  const isSettled = state === "merged" || state === "closed";
  if (isIntegrated && !isSettled) return `#${number}`;
  return `#${number} ${state}${checks === null || isSettled ? "" : `, checks ${checks}`}`;
}
