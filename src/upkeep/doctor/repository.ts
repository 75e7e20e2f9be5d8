import { join, relative } from "node:path";
import { holdingCommit, treeOf } from "../../base/git/commits.ts";
import { objectsUnder, treesInUse } from "../../base/git/connectivity.ts";
import { refusedEntries } from "../../base/git/fsck-rules.ts";
import { removeEntries } from "../../base/git/index-file.ts";
import { isSound, type Mender, malformedLooseTrees, menderFor } from "../../base/git/mend.ts";
import { isOurRef, listRefs, updateRefs } from "../../base/git/refs.ts";
import { type Repository, worktreeGitDir } from "../../base/git/repository.ts";
import { type Checkout, fromRaw } from "../../base/git/run.ts";
import { stagedEntries } from "../../base/git/status.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import { OBJECT_ID } from "../../base/model/object-id.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { branchRef, handleOf } from "../../base/model/session.ts";
import { listOf, plural, shortId } from "../../base/model/text.ts";
import type { Finding } from "../../base/model/upkeep.ts";
import { exists, moveIfPresent, readText, removeTree, writeAtomically } from "../../base/system/files.ts";
import { entriesUnder } from "../../base/system/untrusted-files.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { trashRef } from "../../core/store/layout.ts";
import { scanRecords, updateRecord } from "../../core/store/records.ts";
import { scanTrash, type TrashEntry, trashParts, writeTrashEntry } from "../../core/store/trash.ts";
import { type Fault, finding, findingsOf } from "./finding.ts";

// Whatever of ours can make the developer's `git gc`, `fetch` or `fsck` fail: refs, reflogs, indexes and objects.

interface Scene {
  context: Context;
  repository: Repository;
  /** Listed and deleted sessions, each with its git directory wherever that is now. */
  sessions: { record: SessionRecord; checkout: Checkout }[];
  mend: Mender;
}

const isObject = (word: string): boolean => OBJECT_ID.test(word) && /[^0]/.test(word);
const logLines = (file: string): string[] => readText(file)?.split("\n").filter(Boolean) ?? [];
const idsInLog = (file: string): string[] => logLines(file).flatMap((line) => line.split(" ", 2).filter(isObject));
const filesUnder = (folder: string): string[] =>
  entriesUnder(folder).flatMap(({ path, kind }) => (kind === "file" && !path.endsWith(".lock") ? path : []));

async function brokenAmong({ repository, mend }: Scene, objects: string[]): Promise<Set<string>> {
  const distinct = [...new Set(objects)];
  if (distinct.length === 0 || (await isSound(repository, distinct))) return new Set();
  const broken = new Set<string>();
  for (const object of distinct) if ((await mend(object)) !== object) broken.add(object);
  return broken;
}

/** Where a session's branch or HEAD goes when its commit is lost: the last sound place that it was at. */
async function fallbackFor({ mend, sessions }: Scene, log: string, id: string): Promise<string | null> {
  const start = sessions.find(({ record }) => record.id === id)?.record.baseCommit;
  for (const commit of [...idsInLog(log).reverse(), ...(start ? [start] : [])]) {
    const sound = await mend(commit);
    if (sound !== null) return sound;
  }
  return null;
}

async function refFaults(scene: Scene): Promise<Fault[]> {
  const { repository, mend, sessions } = scene;
  const { commonDir } = repository;
  const refs = [...(await listRefs(repository, ["refs/gz-ia", "refs/heads/harness"]))].filter(([ref]) => isOurRef(ref));
  // A power cut can leave a ref's file empty, and git then does not list it.
  const blank = ["refs/gz-ia", "refs/heads/harness"]
    .flatMap((folder) => filesUnder(join(commonDir, folder)))
    .filter((file) => !/^([0-9a-f]{40}|ref: )/.test(readText(file) ?? "ref: "))
    .map((file) => relative(commonDir, file))
    .filter(isOurRef);
  const detached = sessions.flatMap(({ record, checkout }) => {
    const head = readText(join(checkout.gitDir, "HEAD"))?.trim() ?? "";
    return isObject(head) ? { record, checkout, head } : [];
  });
  const broken = await brokenAmong(scene, [...refs.map(([, object]) => object), ...detached.map(({ head }) => head)]);

  const refFault = (ref: string, object: string | null): Fault => ({
    message: `${ref} ${object ? `reaches a missing or malformed object (it was at ${shortId(object)})` : "is empty"}`,
    async repair() {
      const id = ref.match(/^refs\/heads\/harness\/(\w{8})/)?.[1];
      const to =
        (object && (await mend(object))) ?? (id ? await fallbackFor(scene, join(commonDir, "logs", ref), id) : null);
      if (object === null) removeTree(join(commonDir, ref));
      await updateRefs(repository, [{ ref, to }], "repair");
    },
  });
  return [
    ...blank.map((ref) => refFault(ref, null)),
    ...refs.filter(([, object]) => broken.has(object)).map(([ref, object]) => refFault(ref, object)),
    ...detached
      .filter(({ head }) => broken.has(head))
      .map(({ record, checkout: { gitDir }, head }) => ({
        message: `the HEAD of session ${handleOf(record)} reaches a missing or malformed object`,
        async repair() {
          const to = (await mend(head)) ?? (await fallbackFor(scene, join(gitDir, "logs/HEAD"), record.id));
          writeAtomically(join(gitDir, "HEAD"), `${to ?? `ref: ${branchRef(record.id)}`}\n`);
        },
      })),
  ];
}

/** `git reflog` cannot walk past a broken entry, so the files are edited. Each entry that can be mended stays. */
async function reflogFaults(scene: Scene): Promise<Fault[]> {
  const { repository, sessions, mend } = scene;
  const logs = join(repository.commonDir, "logs");
  const files = [
    ...filesUnder(join(logs, "refs")).filter((file) => isOurRef(relative(logs, file))),
    ...sessions.map(({ checkout }) => join(checkout.gitDir, "logs/HEAD")),
  ];
  const broken = await brokenAmong(scene, files.flatMap(idsInLog));
  return files
    .filter((file) => idsInLog(file).some((id) => broken.has(id)))
    .map((file) => ({
      message: `the reflog ${relative(repository.commonDir, file)} reaches a missing or malformed object`,
      async repair() {
        const lines: string[] = [];
        for (const line of logLines(file)) {
          const [from = "", to = "", ...rest] = line.split(" ");
          const mended = async (id: string): Promise<string | null> => (broken.has(id) ? mend(id) : id);
          const target = await mended(to);
          if (target !== null) lines.push(`${[(await mended(from)) ?? target, target, ...rest].join(" ")}\n`);
        }
        writeAtomically(file, lines.join(""));
      },
    }));
}

async function indexFaults({ sessions }: Scene): Promise<Fault[]> {
  const faults: Fault[] = [];
  for (const { record, checkout } of sessions) {
    const start = record.baseCommit;
    if (start === null) continue;
    // An index that git cannot read at all is reported by every command on that session.
    const refused = await refusedEntries(checkout, await stagedEntries(checkout, start).catch(() => []));
    if (refused.length === 0) continue;
    faults.push({
      message: `the index of session ${handleOf(record)} has entries that git refuses: ${listOf(refused.map(fromRaw))}`,
      repair: () => removeEntries(checkout, refused),
    });
  }
  return faults;
}

/** What `restore` and `read --since-read` would look for. */
async function noteFaults(scene: Scene): Promise<Fault[]> {
  const { layout } = scene.context;
  const { records } = scanRecords(layout);
  const trash = scanTrash(layout);
  const objectsOf = ({ removal }: TrashEntry) => [removal.snapshot ?? [], Object.values(removal.branches)].flat();
  const reviewed = records.flatMap(({ lastRead }) => lastRead ?? []);
  const broken = await brokenAmong(scene, [...reviewed, ...trash.flatMap(objectsOf)]);
  const held = await listRefs(scene.repository, ["refs/gz-ia/trash"]);
  const faults: Fault[] = [];
  for (const record of records.filter(({ lastRead }) => lastRead !== null && broken.has(lastRead))) {
    const repair = () => updateRecord(layout, record.id, { lastRead: null, updatedAt: record.updatedAt });
    faults.push({ message: `the snapshot that you last read of session ${handleOf(record)} is damaged`, repair });
  }
  for (const entry of trash) {
    const holder = held.get(trashRef(entry.record.id));
    if (!objectsOf(entry).some((object) => broken.has(object)) && (holder || entry.removal.snapshotDueAt)) continue;
    const repair = () => mendTrashEntry(scene, entry, holder);
    faults.push({ message: `what git keeps of deleted session ${handleOf(entry.record)} is damaged`, repair });
  }
  return faults;
}

async function mendTrashEntry({ context, repository, mend }: Scene, { record, removal }: TrashEntry, held?: string) {
  const start = record.baseCommit ?? "HEAD";
  const branches: Record<string, string> = {};
  for (const [ref, tip] of Object.entries(removal.branches)) branches[ref] = (await mend(tip)) ?? start;
  // The trash has every file that the session changed, and the rest are as they were at its start.
  const tree = (removal.snapshot && (await mend(removal.snapshot))) ?? (await treeOf(repository, start));
  const parents = [held ?? start, ...Object.values(branches)];
  const holder = await holdingCommit(repository, tree, parents, `gz-ia: session ${record.id} as it was removed`);
  await updateRefs(repository, [{ ref: trashRef(record.id), to: holder }], "repair");
  writeTrashEntry(context.layout, { record, removal: { ...removal, snapshot: removal.snapshot && tree, branches } });
}

/** They are moved aside, not deleted, and only if nothing of the developer's needs them. */
async function objectFaults({ context, repository }: Scene): Promise<Fault[]> {
  const trees = await malformedLooseTrees(repository);
  if (trees.length === 0) return [];
  const repair = async (): Promise<void> => {
    const inUse = await treesInUse(repository, trees);
    for (const id of trees.filter((tree) => !inUse.includes(tree)))
      moveIfPresent(
        join(repository.commonDir, "objects", id.slice(0, 2), id.slice(2)),
        join(context.layout.home, "malformed", id),
      );
    if (inUse.length === 0) return;
    throw new HarnessError("git-failed", `a ref or index that is not gz-ia's may need ${listOf(inUse)}`, [
      hint("See which", ["git", "fsck", "--name-objects"]),
    ]);
  };
  return [{ message: `the object store has ${plural(trees.length, "malformed tree")}`, repair }];
}

export async function repositoryFindings(context: Context, fix: boolean): Promise<Finding[]> {
  const { layout } = context;
  const repository = requireRepository(context);
  // Otherwise everything of ours would look broken too, and be mended for no fault of its own.
  if ((await objectsUnder(repository, [])) === null)
    throw new HarnessError("git-failed", "git cannot read one of your own branches or tags", [
      hint("See which", ["git", "fsck"]),
    ]);
  const env = { ...repository.env, GIT_COMMON_DIR: repository.commonDir };
  const sessions = [
    ...scanRecords(layout).records.map((record) => ({ record, gitDir: worktreeGitDir(repository, record.id) })),
    ...scanTrash(layout).map((entry) => ({ record: entry.record, gitDir: trashParts(layout, entry).gitDir })),
  ]
    .filter(({ gitDir }) => exists(join(gitDir, "HEAD")))
    .map(({ record, gitDir }) => ({ record, checkout: { gitDir, workTree: repository.workTree, env } }));
  const scene = { context, repository, sessions, mend: menderFor(repository) };
  const findings: Finding[] = [];
  // In this order, since moving a ref adds to its reflog, and an object can go only once nothing reaches it.
  for (const look of [refFaults, reflogFaults, indexFaults, noteFaults, objectFaults])
    findings.push(...(await findingsOf("repository", await look(scene), fix, "error")));
  return findings.length > 0 ? findings : [finding("ok", "repository", "gz-ia's refs, reflogs and indexes are sound")];
}
