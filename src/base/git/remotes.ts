import { type HookedResult, runWithHooks } from "./developer-commit.ts";
import { type Checkout, git, gitLines } from "./run.ts";

export function listRemotes(at: Checkout): Promise<string[]> {
  return gitLines(at, ["remote"]);
}

/** With `insteadOf` applied. */
export function remoteUrls(at: Checkout, remote: string, use: "fetch" | "push"): Promise<string[]> {
  return gitLines(at, ["remote", "get-url", ...(use === "push" ? ["--push", "--all"] : []), "--", remote]);
}

export interface RemoteBranches {
  /** Null if the remote does not say, as an empty one may not. */
  defaultBranch: string | null;
  tips: Map<string, string>;
}

/** Asks the remote, by name or URL, where these branches are. */
export async function askRemote(at: Checkout, remote: string, branches: string[]): Promise<RemoteBranches> {
  const refs = branches.map((branch) => `refs/heads/${branch}`);
  const lines = (await gitLines(at, ["ls-remote", "--symref", "--", remote, "HEAD", ...refs])).map(
    (line) => line.split("\t") as [string, string],
  );
  const link = lines.find(([value, name]) => name === "HEAD" && value.startsWith("ref: "))?.[0];
  const found = lines.filter(([value, name]) => refs.includes(name) && !value.startsWith("ref: "));
  return {
    defaultBranch: link?.slice("ref: refs/heads/".length) ?? null,
    tips: new Map(found.map(([commit, name]) => [name.slice("refs/heads/".length), commit])),
  };
}

/** Fetches one ref into `into`, and gives its commit. No tracking branch, tag or FETCH_HEAD is written. */
export async function fetchRef(at: Checkout, remote: string, ref: string, into: string): Promise<string> {
  const flags = ["--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
  await git(at, ["-c", "fetch.writeCommitGraph=false", "fetch", ...flags, "--", remote, `+${ref}:${into}`]);
  return git(at, ["rev-parse", "--verify", `${into}^{commit}`]);
}

/** Brings the tracking branches of the default remote up to date. */
export async function fetchBranches(at: Checkout): Promise<void> {
  await git(at, ["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules"]);
}

/**
 * Pushes one commit, without the `pre-push` hook, if the branch is still at `from` (null: still missing).
 * The lease would also let a rewrite through, so `to` must build on `from`.
 */
export function pushBranch(
  at: Checkout,
  remote: string,
  { branch, from, to }: { branch: string; from: string | null; to: string },
): Promise<HookedResult> {
  const ref = `refs/heads/${branch}`;
  const flags = [
    "--no-verify",
    "--no-follow-tags",
    "--recurse-submodules=no",
    `--force-with-lease=${ref}:${from ?? ""}`,
  ];
  return runWithHooks(at, ["push", ...flags, "--", remote, `${to}:${ref}`]);
}
