import { treeOf } from "../../base/git/commits.ts";
import { HarnessError, hint, toHarnessError } from "../../base/model/error.ts";
import type { PublishOptions, PublishResult } from "../../base/model/publish.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { handleOf } from "../../base/model/session.ts";
import { printableLine } from "../../base/model/text.ts";
import { requireHuman } from "../../core/context/caller.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { findSession } from "../../core/context/lookup.ts";
import { type Publication, updatePublication } from "../../core/store/publication.ts";
import { strictestPlace } from "../../session/check/place.ts";
import { changeWorktree } from "../../session/worktree/change.ts";
import { requireWorktree } from "../../session/worktree/inspect.ts";
import { type LandingCheck, landingCheck, requirePass } from "../integrate/check.ts";
import { type Destination, findDestination } from "./destination.ts";
import type { Forge, Pull } from "./forges/forge.ts";
import { type PublishPlan, planPublish } from "./plan.ts";
import { describeWork, readTemplate } from "./proposal.ts";
import { isSamePlace, notePull, pushAndRecord, sessionsIn, settlePending, withPublishLock } from "./push.ts";
import { NAME_THE_FORGE } from "./remotes.ts";
import type { Stacking } from "./stack.ts";

const TITLE_LENGTH = 240;

function checkTitle(title: string | undefined): void {
  if (title === undefined || (title.trim() && title.length <= TITLE_LENGTH && printableLine(title) === title)) return;
  throw new HarnessError("usage", `A title is one line of 1 to ${TITLE_LENGTH} characters.`, [
    "Write it again within that.",
  ]);
}

/** The branch's pull request, if it has one. What is pushed after that has ended would reach nobody. */
async function currentPull(
  context: Context,
  record: SessionRecord,
  { pushed, pullRequest }: Publication,
  { remote, branch }: Destination,
  forge: Forge,
): Promise<Pull | null> {
  if (!pullRequest || !isSamePlace(pushed, { remote: remote.name, branch })) return null;
  const pull = await forge.pull(pullRequest.number);
  await notePull(context, record.id, pull);
  if (pull.state !== "merged" && pull.state !== "closed") return pull;
  throw new HarnessError("refused", `The pull request of ${branch} has been ${pull.state}: ${pull.url}`, [
    ...(pull.state === "closed" ? ["Reopen it there, then run the command again."] : []),
    hint("Open a new one", ["gz-ia", "publish", handleOf(record), "--branch"], "<name>"),
  ]);
}

async function openOrUpdate(
  forge: Forge,
  known: Pull | null,
  { remote, branch, base }: Destination,
  proposal: { title: string; body: string },
  options: PublishOptions,
): Promise<{ pull: Pull; isNew: boolean }> {
  const from = remote.pushAddress;
  if (from === null)
    throw new HarnessError("failed", `${remote.name} is not on that forge.`, ["Push to a fork there."]);
  // An earlier run may have opened it and never heard so.
  const found = known ?? (await forge.find(from, branch));
  if (found === null)
    return { pull: await forge.open({ from, branch, base, ...proposal, draft: options.draft ?? false }), isNew: true };
  // People edit a pull request on the forge, so only what was asked for is changed.
  const change = { title: options.title, base: options.base === found.base ? undefined : options.base };
  return { pull: change.title || change.base ? await forge.update(found, change) : found, isNew: false };
}

/** Throws unless the commit that is about to be pushed passes the session's check and the config's. */
async function checkPush(context: Context, { offer, push }: PublishPlan, check: LandingCheck): Promise<void> {
  const [commit, sessions] = [push.commit, sessionsIn(context, offer.record, push)];
  const place = sessions.length > 1 ? strictestPlace(sessions) : undefined;
  const tree = await treeOf(offer.base, commit);
  const work = { inspection: offer, offer, commit, tree, isMerged: Boolean(push.own), place };
  const where = `It ran on what ${handleOf(offer.record)} would push. Nothing was pushed.`;
  await requirePass(context, work, check, { verb: "publish", where });
}

async function publishLocked(
  context: Context,
  record: SessionRecord,
  options: PublishOptions,
  stacking?: Stacking,
): Promise<PublishResult> {
  const { id } = record;
  const destination = await findDestination(context, record, options, stacking?.on);
  const { remote, branch, tip, upstream } = destination;
  const publication = await settlePending(context, record, { remote: remote.name, branch }, tip);
  const forge = options.pr === false ? null : upstream.forge;
  const known = forge && (await currentPull(context, record, publication, destination, forge));
  const plan = await changeWorktree(context, id, (current) =>
    planPublish(context, current, publication, destination, options, stacking),
  );
  const { push, integration, subjects, shown } = plan;
  if (options.pr !== false && forge === null && upstream.address !== null)
    shown.warnings.push(
      `No pull request: gz-ia cannot tell which forge ${upstream.address.site} is. ${NAME_THE_FORGE}`,
    );

  const template = forge && !known ? await readTemplate(requireRepository(context), destination.baseTip) : "";
  const described = describeWork({ record, origin: publication.origin, upstream: upstream.name, subjects, template });
  const proposal = { ...described, title: options.title ?? described.title };
  const isRecorded = isSamePlace(publication.pushed, push);
  const result: PublishResult = {
    id,
    remote: remote.name,
    branch,
    commit: push.commit,
    url: (isRecorded && publication.pullRequest?.url) || null,
    outcome: push.commit === tip ? "up-to-date" : "pushed",
    remoteUrl: remote.urls.join(", "),
    base: `${upstream.name}/${destination.base}`,
    proposal: forge && !known ? proposal : null,
    ...shown,
  };
  if (options.dryRun) return { ...result, outcome: "planned" };

  const check = push.commit !== tip && (await landingCheck(context, plan.offer.record, options, !stacking));
  if (check) await checkPush(context, plan, check);
  if (push.commit !== tip || !isRecorded) await pushAndRecord(context, record, { push, tip, integration }, options);
  else if (publication.pushed)
    await updatePublication(context.layout, id, { pushed: { ...publication.pushed, base: push.base } });
  if (forge === null) return result;
  const { pull, isNew } = await openOrUpdate(forge, known, destination, proposal, options).catch((error) => {
    const { message, advice } = toHarnessError(error);
    throw new HarnessError("failed", `${remote.name}/${branch} is pushed, but its pull request failed. ${message}`, [
      ...advice,
      "The same command then finishes the job.",
    ]);
  });
  await notePull(context, id, pull);
  return { ...result, url: pull.url, proposal: isNew ? proposal : null };
}

/** Pushes a session's work as a branch, and opens or updates its pull request. */
export function publishRecord(
  context: Context,
  record: SessionRecord,
  options: PublishOptions,
  stacking?: Stacking,
): Promise<PublishResult> {
  requireWorktree(context, record);
  return withPublishLock(context, record.id, () => publishLocked(context, record, options, stacking));
}

export function publishSession(context: Context, handle: string, options: PublishOptions): Promise<PublishResult> {
  requireHuman(context, "publish");
  checkTitle(options.title);
  return publishRecord(context, findSession(context, handle), options);
}
