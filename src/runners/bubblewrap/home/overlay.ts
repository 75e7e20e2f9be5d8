import { chmodSync, closeSync, openSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { HarnessError } from "../../../base/model/error.ts";
import type { Env } from "../../../base/model/session.ts";
import { listFolder, makeFolder, randomId, readText, removeTree } from "../../../base/system/files.ts";
import { isLocked, tryLock, withLock } from "../../../base/system/lock.ts";
import { ended, findProgram, start } from "../../../base/system/spawn.ts";
import { entriesOf } from "../../../base/system/untrusted-files.ts";
import { findBubblewrap } from "../bubblewrap.ts";
import { clearWayTo, type HomeFolders, makeUpperFor, obstacleTo, type Target } from "./upper.ts";

// Two overlays on one upper folder would corrupt each other's view, so all the sandboxes of a session share one. It is
// mounted in a user and mount namespace of its own, from which each of them then starts. No process stays in that
// namespace: each supervisor holds it open, and it ends with the last of them, however that one dies.

/** A session's overlays, mounted. */
export interface Overlays {
  /** By each real folder, where its copy-on-write view is. */
  views: Map<string, string>;
  /** Goes before a command that is to see the views. The command keeps its user and gains no capability. */
  enter: string[];
  release(): void;
}

export interface OverlayRequest {
  folders: HomeFolders;
  layers: string[];
  /** All that the sandbox is going to mount. */
  targets: Target[];
  /** An empty folder, whose path needs no quoting. */
  scratch: string;
  env: Env;
}

/** Open descriptors of the two namespaces. */
type Namespaces = [user: number, mount: number];

const User = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ user: v.string(), mount: v.string(), layers: v.array(v.string()) }),
);

/** These run outside the sandbox, so the session's PATH has no say. */
const SYSTEM_PATH = { PATH: "/usr/bin:/bin:/run/wrappers/bin:/run/current-system/sw/bin" };

/** Without `volatile`, the end of each run would wait for the whole disk to be flushed. */
const MOUNT_OPTIONS = "userxattr,index=off,volatile,nosuid,nodev";

const unavailable = (reason: string): HarnessError => new HarnessError("no-sandbox", reason);

function systemProgram(name: string): string {
  const program = findProgram(name, SYSTEM_PATH);
  if (program === null) throw unavailable(`${name}, of util-linux, is not installed`);
  return program;
}

function openNamespaces(user: string, mount: string): Namespaces {
  const first = openSync(user, "r");
  try {
    return [first, openSync(mount, "r")];
  } catch (error) {
    closeSync(first);
    throw error;
  }
}

/** Names each folder through a link, since a comma, a colon or a space in a path would be read as syntax. */
function writeMountTable({ folders, layers, scratch }: OverlayRequest): string {
  const lines = layers.map((layer, index) => {
    const [work, view] = [join(folders.work, `${index}`), join(folders.views, `${index}`)];
    makeFolder(work);
    makeFolder(view);
    const link = (name: string, target: string): string => {
      symlinkSync(target, join(scratch, `${name}-${index}`));
      return join(scratch, `${name}-${index}`);
    };
    const upper = link("upper", makeUpperFor(folders.upper, layer));
    const parts = `lowerdir=${link("lower", layer)},upperdir=${upper},workdir=${link("work", work)}`;
    return `overlay ${link("view", view)} overlay ${parts},${MOUNT_OPTIONS} 0 0\n`;
  });
  writeFileSync(join(scratch, "fstab"), lines.join(""));
  return join(scratch, "fstab");
}

/** The kernel leaves these with mode 000, which would stop `du`, `cp` and `rm -r` on the repository. */
function makeReadable(folder: string): void {
  for (const { path, kind } of entriesOf(folder)) {
    chmodSync(path, kind === "folder" ? 0o700 : 0o600);
    makeReadable(path);
  }
}

/** bubblewrap stands in for `unshare`, so that an AppArmor profile which lets it through is enough. */
async function mountAnew(request: OverlayRequest): Promise<Namespaces> {
  const { folders, targets, env } = request;
  removeTree(folders.users);
  removeTree(folders.work);
  for (const target of targets) clearWayTo(folders.upper, target);
  const argv = [
    ...[findBubblewrap(env), "--die-with-parent", "--unshare-user", "--cap-add", "ALL", "--dev-bind", "/", "/", "--"],
    ...["/bin/sh", "-c", '"$1" --no-mtab --all --fstab "$2" && echo $$ && read -r _', "gz-ia"],
    ...[systemProgram("mount"), writeMountTable(request)],
  ];
  const child = start({ argv, cwd: "/", env: {} }, "pipe");
  let complaint = "";
  child.stderr?.on("data", (chunk) => (complaint += chunk));
  try {
    const pid = await new Promise<number | null>((settle, reject) => {
      child.stdout?.once("data", (line) => settle(Number(line)));
      ended(child, "close").then(() => settle(null), reject);
    });
    if (pid === null) throw unavailable(`an overlay cannot be mounted here (${complaint.split("\n")[0]})`);
    return openNamespaces(`/proc/${pid}/ns/user`, `/proc/${pid}/ns/mnt`);
  } finally {
    child.stdin?.destroy();
    makeReadable(folders.work);
  }
}

/** The overlays of a sandbox of this session that is running now, if there is one. */
function joinRunning({ users }: HomeFolders): { namespaces: Namespaces; layers: string[] } | null {
  for (const file of listFolder(users).map((name) => join(users, name))) {
    let joined: ReturnType<typeof joinRunning> = null;
    try {
      const { user, mount, layers } = v.parse(User, isLocked(file) && readText(file));
      joined = { namespaces: openNamespaces(user, mount), layers };
    } catch {
      if (isLocked(file)) throw unavailable("another sandbox of this session has the overlay, and is out of reach");
    }
    // Only if the lock is still held were those descriptors still the namespaces'.
    if (joined !== null && isLocked(file)) return joined;
    joined?.namespaces.forEach(closeSync);
  }
  return null;
}

/** Throws, with the reason, where the system forbids it. */
export function openOverlays(request: OverlayRequest): Promise<Overlays> {
  const { folders, targets } = request;
  const nsenter = systemProgram("nsenter");
  makeFolder(folders.root);
  chmodSync(folders.root, 0o700);
  return withLock(join(folders.root, "lock"), async () => {
    const running = joinRunning(folders);
    const { namespaces, layers } = running ?? { namespaces: await mountAnew(request), layers: request.layers };
    const [user, mount] = namespaces.map((fd) => `/proc/${process.pid}/fd/${fd}`);
    const file = join(folders.users, randomId());
    const lock = tryLock(file);
    const release = (): void => {
      lock?.release();
      rmSync(file, { force: true });
      namespaces.forEach(closeSync);
    };
    try {
      writeFileSync(file, JSON.stringify({ user, mount, layers }));
      const blocked = targets.find((target) => obstacleTo(folders.upper, target) !== null);
      if (blocked) throw unavailable(`a running sandbox of this session has replaced ${blocked.path}`);
    } catch (error) {
      release();
      throw error;
    }
    return {
      views: new Map(layers.map((layer, index) => [layer, join(folders.views, `${index}`)])),
      enter: [nsenter, "--preserve-credentials", `--user=${user}`, `--mount=${mount}`, "--"],
      release,
    };
  });
}
