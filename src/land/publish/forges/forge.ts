import type { ForgeName, PullRequest } from "../../../base/model/publish.ts";

/** A repository on a forge. */
export interface ForgeAddress {
  /** The forge's own web address, with no slash at its end. */
  site: string;
  /** `owner/name`, or on GitLab `group/subgroup/name`. */
  path: string;
}

export interface Pull extends Omit<PullRequest, "checks"> {
  title: string;
  head: string;
  /** Null when the head is in another repository. */
  branch: string | null;
  base: string;
  /** The commit that brought it into the base branch, once it is merged. */
  mergedAs: string | null;
}

export interface Proposal {
  /** The repository that has `branch`: this one, or a fork. */
  from: ForgeAddress;
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
}

export interface Issue {
  title: string;
  body: string;
  url: string;
  author: string;
}

/** Something that a person wrote on a pull request. */
export interface Remark {
  /** Unique within the pull request, and the same on every fetch. */
  key: string;
  author: string;
  text: string;
  /** The lines are counted in `commit`. There are none for a whole file, or for lines that were deleted. */
  place?: { commit: string; path: string; line?: number; endLine?: number };
}

export interface Check {
  /** A check that is run again has a new one. */
  key: string;
  name: string;
  author: string;
  status: NonNullable<PullRequest["checks"]>;
  summary: string;
  url: string;
  log?(): Promise<string>;
}

/** One repository on one forge. Every text that it gives is a stranger's. */
export interface Forge {
  name: ForgeName;
  /** The ref under which git can fetch a pull request's head. */
  headRef(number: number): string;
  issue(number: number): Promise<Issue>;
  pull(number: number): Promise<Pull>;
  /** The open pull request of that branch. */
  find(from: ForgeAddress, branch: string): Promise<Pull | null>;
  open(proposal: Proposal): Promise<Pull>;
  update(pull: Pull, change: { title?: string; base?: string }): Promise<Pull>;
  /** Without drafts, and without resolved threads where the forge tells them. */
  remarks(pull: Pull): Promise<Remark[]>;
  /** The latest run of each. Where only some can be read, `unread` hears why, and the rest are given. */
  checks(pull: Pull, unread: (error: unknown) => never[]): Promise<Check[]>;
}

export const accountOf = ({ path }: ForgeAddress): string => path.slice(0, path.lastIndexOf("/"));
