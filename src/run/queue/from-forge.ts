import { emptyTree, mergeBases } from "../../base/git/commits.ts";
import { pathChangesBetween, type TreeChange } from "../../base/git/diff.ts";
import { updateRefs } from "../../base/git/refs.ts";
import { fetchRef } from "../../base/git/remotes.ts";
import { fromRaw } from "../../base/git/run.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Origin } from "../../base/model/publish.ts";
import type { AgentOptions } from "../../base/model/start.ts";
import { headline, printable, printableLine } from "../../base/model/text.ts";
import { randomId } from "../../base/system/files.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository, warnOf } from "../../core/context/context.ts";
import { historyRef } from "../../core/store/layout.ts";
import { hookFileChanges, hooksFolderOf } from "../../land/integrate/hook-files.ts";
import { parseReference } from "../../land/publish/address.ts";
import { type Remote, readRemotes, remoteToPushTo, requireForge, upstreamOf } from "../../land/publish/remotes.ts";
import { riskWarnings } from "../../session/changes/risks.ts";
import { requireTarget } from "../../session/changes/target.ts";
import { planAgent } from "../agents/start.ts";

type Start = AgentOptions & { origin?: Origin };

/** What a client reads from the worktree whatever we tell it. Everything else comes from the base checkout. */
const OBEYED_IN_WORKTREE: Record<string, RegExp> = {
  gemini: /(^|\/)(\.gemini|\.agents|GEMINI\.md)(\/|$)/i,
  opencode: /(^|\/)(\.agents|\.claude)($|\/skills)|\/AGENTS\.md$/i,
  copilot: /(^|\/)(\.agents|\.claude|\.mcp\.json|(AGENTS|CLAUDE|GEMINI)\.md)(\/|$)|^\.github($|\/(?!workflows\/))/i,
  qwen: /(^|\/)(\.qwen|\.agents|\.mcp\.json|\.env|(QWEN|AGENTS)\.md)(\/|$)/i,
  cline: /(^|\/)(\.cline|\.clinerules|\.agents|AGENTS\.md)(\/|$)/i,
};

/** A URL must be of one of the remotes, so that no link can send the user's login to another host. */
async function locate(
  context: Context,
  reference: string | number,
  kind: Origin["kind"],
): Promise<{ remote: Remote; number: number }> {
  const [flag, noun] = kind === "issue" ? ["--issue", "an issue"] : ["--pr", "a pull request"];
  requireHuman(context, `run ${flag}`);
  const parsed = parseReference(String(reference), kind);
  if (parsed === null) {
    const message = `"${printableLine(headline(String(reference)))}" is not the number or URL of ${noun}.`;
    throw new HarnessError("usage", message, [`Give one such as: ${flag} 12`]);
  }
  const { number, repository } = parsed;
  const remotes = await readRemotes(context);
  if (repository === null) return { remote: upstreamOf(remotes, remoteToPushTo(remotes)), number };
  const remote = remotes.all.find(
    ({ address }) => address && `${address.site}/${address.path}`.toLowerCase() === repository.toLowerCase(),
  );
  if (remote) return { remote, number };
  throw new HarnessError("usage", `${printableLine(repository)} is not a remote of this repository.`, [
    hint("Add it", ["git", "remote", "add", "upstream", repository]),
  ]);
}

async function fromIssue(context: Context, reference: string | number, options: Start): Promise<Start> {
  const { remote, number } = await locate(context, reference, "issue");
  const forge = requireForge(remote);
  const { url, author, body, ...issue } = await forge.issue(number);
  const title = printableLine(issue.title);
  // Quoted line by line, so that none of it can pass for the developer's words.
  const quoted = printable(`${title}\n\n${body}`.trim()).replace(/^/gm, "> ");
  const task = `Resolve issue #${number} (${url}), written by ${forge.name}:${printableLine(author)}:\n\n${quoted}`;
  return {
    ...options,
    prompt: [task, options.prompt].filter(Boolean).join("\n\n"),
    description: options.description ?? title,
    // The agent will follow a stranger's text.
    sandbox: options.sandbox ?? true,
    origin: { kind: "issue", remote: remote.name, number, title, url },
  };
}

function refuseToTrust(what: string, changes: TreeChange[], instead: string): void {
  const files = changes.map(({ path }) => fromRaw(path));
  if (files.length > 0) throw new HarnessError("untrusted", `The pull request changes ${what}.`, [instead], files);
}

async function fromPull(context: Context, pr: string | number, options: Start, isAgent: boolean): Promise<Start> {
  if ((options.base ?? options.after) !== undefined || options.withChanges || options.isolation === "none") {
    throw new HarnessError("usage", "--pr starts a worktree at the pull request's head.", [
      "Leave out --base, --after, --with-changes and --isolation none.",
    ]);
  }
  const repository = requireRepository(context);
  const { remote, number } = await locate(context, pr, "pull");
  const provider = isAgent ? (await planAgent(context, options)).provider : undefined;
  const forge = requireForge(remote);
  const { url, state, title, branch, base } = await forge.pull(number);
  // This ref expires by itself, and keeps the commit while a session waits in the queue.
  const ref = historyRef(randomId());
  const head = await fetchRef(repository, remote.name, forge.headRef(number), ref);
  try {
    const [start] = await mergeBases(repository, (await requireTarget(context)).commit, head);
    const changes = await pathChangesBetween(repository, start ?? (await emptyTree(repository)), head);
    const obeyed = changes.filter(
      ({ path, status }) => status !== "deleted" && OBEYED_IN_WORKTREE[provider ?? ""]?.test(path),
    );
    refuseToTrust(`settings that ${provider} would obey`, obeyed, "Use another agent: -p claude, or -p codex");
    if (options.sandbox === false) {
      const hooks = hookFileChanges(repository, await hooksFolderOf(context), changes);
      refuseToTrust("git hooks, which would run outside the sandbox", hooks, "Leave out --no-sandbox.");
    }
    for (const risk of await riskWarnings(repository, changes)) warnOf(context, { message: `#${number}: ${risk}` });
  } catch (error) {
    await updateRefs(repository, [{ ref, to: null }], "refuse a pull request");
    throw error;
  }
  return {
    ...options,
    base: head,
    isolation: "worktree",
    // `setup` and the agent will run a stranger's code.
    sandbox: options.sandbox ?? true,
    // The session's only link to the pull request would go with an unchanged worktree.
    keep: true,
    description: options.description ?? options.prompt ?? printableLine(title),
    origin: {
      kind: "pull",
      remote: remote.name,
      pullRequest: { url, number, state, checks: null },
      head,
      branch,
      base,
    },
  };
}

/** Turns `issue` or `pr` into ordinary options of a new session. */
export async function startFromForge<Options extends AgentOptions>(
  context: Context,
  given: Options,
  isAgent: boolean,
): Promise<Options> {
  const { issue, pr, ...options } = given;
  if ([issue, pr, given.review].filter((source) => source !== undefined).length > 1)
    throw new HarnessError("usage", "A session starts from one thing.", ["Give one of --issue, --pr and --review."]);
  if (issue !== undefined) return (await fromIssue(context, issue, options)) as Options;
  return pr === undefined ? given : ((await fromPull(context, pr, options, isAgent)) as Options);
}
