// Gives a session on a runner its far side.

import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { lastValue, readSettings } from "../../../base/git/config.ts";
import { readHead, shortBranch } from "../../../base/git/refs.ts";
import { objectsOf } from "../../../base/git/shared-state.ts";
import type { LoadedConfig } from "../../../base/model/config.ts";
import { HarnessError } from "../../../base/model/error.ts";
import { NEW } from "../../../base/model/lifecycle.ts";
import type { SessionRecord } from "../../../base/model/record.ts";
import { isContainer } from "../../../base/model/runner.ts";
import { readText } from "../../../base/system/files.ts";
import { withLock } from "../../../base/system/lock.ts";
import { entriesUnder } from "../../../base/system/untrusted-files.ts";
import { loadConfig, requireTrust } from "../../../core/config/load.ts";
import { type Context, requireRepository, warnOf } from "../../../core/context/context.ts";
import { type Link, linkLock, readLink, saveLink, updateLink } from "../../../core/store/links.ts";
import { updateRecord } from "../../../core/store/records.ts";
import { newAddress, noteClone } from "../../../runners/far/address.ts";
import { connect, type Far, PATIENT_MS } from "../../../runners/far/connection.ts";
import { exchangeBeforeStart } from "../../../runners/far/contact.ts";
import { pinStates, readMirror } from "../../../runners/far/mirror.ts";
import { requireFit } from "../../../runners/far/probe.ts";
import { sendObjects, upload } from "../../../runners/far/transfer.ts";
import { runSetup } from "../../../runners/project-command.ts";
import { includesOf } from "../../provision/provision.ts";

const COPY_LIMIT = { files: 1000, bytes: 100 * 1024 * 1024 };

/** The ignored files that `copy` and `.worktreeinclude` name. */
async function filesToCopy(context: Context, loaded: LoadedConfig): Promise<string[]> {
  const { base } = context.layout;
  const { paths } = await includesOf(context, loaded.values, []);
  if (paths.length > 0) requireTrust(loaded, "copy");
  const files = paths
    .flatMap((path) => [join(base, path), ...entriesUnder(join(base, path)).map((entry) => entry.path)])
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
  if (files.length <= COPY_LIMIT.files && files.reduce((sum, file) => sum + statSync(file).size, 0) <= COPY_LIMIT.bytes)
    return files.map((file) => relative(base, file));
  throw new HarnessError("refused", "What `copy` lists is too much to send to a runner: over 1000 files or 100 MB.", [
    "List less, and have `setup` make the rest there.",
  ]);
}

/** Call under the link's lock. Brings the clone to the developer's commit and config, and sends `objects` with that. */
export async function updateRemoteClone(
  context: Context,
  far: Far,
  record: SessionRecord,
  objects: string[],
): Promise<void> {
  const { layout, env } = context;
  const repository = requireRepository(context);
  const { settings } = far.address;
  const [loaded, head, git] = await Promise.all([
    loadConfig(layout, env),
    readHead(repository),
    readSettings(repository),
  ]);
  requireTrust(loaded, "setup", "sandbox");
  const { values, untrusted } = loaded;
  const copy = await filesToCopy(context, loaded);
  const commit = head?.commit ?? record.baseCommit ?? "";
  const { start, synced, baseCommit } = record;
  const history = [baseCommit, start?.head, start?.carried, ...synced].flatMap((object) => object ?? []);
  await sendObjects(context, far, [commit, ...history, ...objects]);

  const home = env.HOME || homedir();
  const ownExcludes = lastValue(git, "core.excludesfile") ?? join(env.XDG_CONFIG_HOME || "~/.config", "git/ignore");
  const excludes = [ownExcludes.replace(/^~(?=\/)/, home), join(repository.commonDir, "info/exclude")];
  const identity = ["user.name", "user.email"].map((key) => [key, lastValue(git, key)]).filter(([, value]) => value);
  await far.call("updateClone", {
    head: commit,
    branch: shortBranch(head?.ref ?? null),
    home,
    base: layout.base,
    excludes: excludes.map((file) => readText(file) ?? "").join("\n"),
    gitSettings: { ...Object.fromEntries(identity), "core.autocrlf": "false", "commit.gpgsign": "false" },
    config: {
      ...values,
      copy,
      setup: values.setup ?? far.setup ?? null,
      teardown: untrusted.includes("teardown") ? null : values.teardown,
      providers: untrusted.includes("providers") ? {} : values.providers,
      sandbox: { ...values.sandbox, env: [...values.sandbox.env, ...(settings.env ?? [])] },
      // A login node is no place for background work, and a container's ends with it.
      spare: settings.slurm || isContainer(settings) ? false : values.spare,
      check: untrusted.includes("check") ? null : values.check,
      notify: null,
      jobs: null,
      publish: {},
      runner: null,
      runners: {},
    },
  });
  const files = [];
  for (const path of copy) {
    const file = join(layout.base, path);
    files.push({ path, mode: statSync(file).mode & 0o777, name: await upload(context, far, file) });
  }
  await far.call("placeFiles", { files });
}

async function make(context: Context, record: SessionRecord, earlier: Link | null): Promise<void> {
  const { layout } = context;
  const { id } = record;
  const address = earlier?.address ?? newAddress(layout, record);
  const state = await readMirror(context, record, null);
  await pinStates(context, id, state, []);
  noteClone(layout, address);
  const unused = { receiving: null, run: null, pending: null, leaving: null, unfinished: null, trouble: null };
  const copied = { events: 0, output: 0, outputFile: 0 };
  saveLink(layout, {
    address,
    phase: "making",
    agreed: state,
    theirs: state,
    copied,
    stopWanted: false,
    otherWork: [],
    ...unused,
  });
  context.notify({ level: "progress", message: `Making the session on ${address.runner}` });
  const far = await connect(context, address, PATIENT_MS);
  await requireFit(context, far, record);
  await updateRemoteClone(context, far, record, objectsOf(state));
  // A client keeps its conversations in the home folder, which went with the container.
  const conversationId = isContainer(address.settings) ? null : record.conversationId;
  if (conversationId !== record.conversationId)
    warnOf(context, { message: "The agent's conversation went with its old container, so it starts a new one." });
  const own = { runner: undefined, name: null, parentId: null, keep: true, lifecycle: NEW } as const;
  const local = { integrations: [], undone: [], lastRead: null, provisioned: [], conflicted: [] };
  const made = await far.call("make", { record: { ...record, ...own, ...local, conversationId }, state });
  await updateRecord(layout, id, { port: made.port, conversationId });
  await updateLink(layout, id, { phase: "made", copied: made.copied });
}

/** Call under the session's lock. Afterwards the far worktree is there, set up, and has what the mirror has. */
export async function ensureFarSession(context: Context, record: SessionRecord): Promise<void> {
  const { layout, env } = context;
  const { id } = record;
  let link = readLink(layout, id);
  if (link && link.leaving !== "discard") {
    await updateLink(layout, id, { leaving: null });
    await exchangeBeforeStart(context, record);
    link = readLink(layout, id);
  }
  const isThere = link?.leaving === null && (link.phase === "made" || link.phase === "ready");
  if (isThere && link?.phase === "ready") return;
  const loaded = await loadConfig(layout, env);
  requireTrust(loaded, "setup", "runners");
  if (!isThere) await withLock(linkLock(layout, id), () => make(context, record, link));
  const { setup = null } = await connect(context, link?.address ?? newAddress(layout, record), PATIENT_MS);
  const config = { ...loaded.values, setup: loaded.values.setup ?? setup };
  await runSetup(context, record, config);
  await updateLink(layout, id, { phase: "ready" });
}
