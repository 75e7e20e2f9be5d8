import { userInfo } from "node:os";
import { isBranchName } from "../../base/git/refs.ts";
import { askRemote, fetchRef } from "../../base/git/remotes.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { PublishOptions } from "../../base/model/publish.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { printableLine } from "../../base/model/text.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { sessionRefs } from "../../core/store/layout.ts";
import { readPublication } from "../../core/store/publication.ts";
import { type Remote, readRemotes, remoteNamed, remoteToPushTo, upstreamOf } from "./remotes.ts";

/** Where a session's work is to go, and what is there now. */
export interface Destination {
  remote: Remote;
  branch: string;
  /** Null if the remote has no such branch. */
  tip: string | null;
  upstream: Remote;
  base: string;
  baseTip: string;
}

const asRefPart = (name: string): string =>
  name.replace(/[^\p{L}\p{N}_./-]+|\.{2,}/gu, "-").replace(/^[-./]+|[-./]+$/g, "");

function branchFrom(template: string, { id, name }: SessionRecord, { env }: Context): string {
  return template.replace(/\{(name|id|user)\}/g, (_, key) => {
    if (key === "user") return asRefPart(env.USER ?? userInfo().username);
    return (key === "name" && asRefPart(name ?? "")) || id;
  });
}

/** Fetches a branch into a ref of the session's, so that none of the developer's moves. */
export function fetchBranch(
  context: Context,
  id: string,
  from: string,
  branch: string,
  as: "base" | "branch",
): Promise<string> {
  return fetchRef(requireRepository(context), from, `refs/heads/${branch}`, `${sessionRefs(id)}/remote/${as}`);
}

/** `stackedOn` is the commit of `options.base`, which in a dry run the remote does not have. */
export async function findDestination(
  context: Context,
  record: SessionRecord,
  options: PublishOptions,
  stackedOn?: string,
): Promise<Destination> {
  const repository = requireRepository(context);
  const { origin, pushed: last } = readPublication(context.layout, record.id);
  const publish = ["gz-ia", "publish", handleOf(record)];

  const remotes = await readRemotes(context, record.baseBranch);
  const remote = remoteToPushTo(remotes, options.remote ?? last?.remote);
  const upstream = last?.remote === remote.name ? remoteNamed(remotes, last.upstream) : upstreamOf(remotes, remote);
  const branch = options.branch ?? last?.branch ?? branchFrom(remotes.settings.branch ?? "{name}", record, context);
  for (const name of [branch, options.base ?? branch]) {
    if (!name.startsWith("refs/") && (await isBranchName(repository, name))) continue;
    throw new HarnessError("usage", `"${printableLine(name)}" cannot be the name of a branch.`, [
      hint("Choose another", [...publish, name === branch ? "--branch" : "--base"], "<name>"),
    ]);
  }

  // Work on somebody's pull request is proposed to its branch, unless it is pushed to that very branch.
  const ofPull = origin?.kind === "pull" ? [origin.branch === branch ? null : origin.branch, origin.base] : [];
  const wanted = options.base === undefined ? [last?.base, ...ofPull, record.baseBranch] : [options.base];
  const candidates = wanted.filter((name) => typeof name === "string");
  const here = await askRemote(repository, remote.pushedTo, [branch, ...candidates]);
  const there = upstream.name === remote.pushedTo ? here : await askRemote(repository, upstream.name, candidates);
  const base =
    candidates.find((name) => stackedOn || there.tips.has(name)) ?? (options.base ? null : there.defaultBranch);
  if (base === null) {
    const missing = candidates[0] ?? "main";
    throw new HarnessError("refused", `${upstream.name} has no branch ${missing} to merge into.`, [
      hint("Push it first", ["git", "push", upstream.name, missing]),
      hint("Or name another", [...publish, "--base"], "<branch>"),
    ]);
  }
  if (branch === here.defaultBranch || (branch === base && upstream === remote)) {
    const role = branch === here.defaultBranch ? `the default branch of ${remote.name}` : "the branch to merge into";
    throw new HarnessError("refused", `${branch} is ${role}, so nothing was pushed.`, [
      hint("Choose another name", [...publish, "--branch"], "<name>"),
      hint("Or integrate it here, and push that yourself", ["gz-ia", "get", handleOf(record)]),
    ]);
  }
  const baseTip = stackedOn ?? (await fetchBranch(context, record.id, upstream.name, base, "base"));
  const tip = here.tips.has(branch) ? await fetchBranch(context, record.id, remote.pushedTo, branch, "branch") : null;
  return { remote, branch, tip, upstream, base, baseTip };
}
