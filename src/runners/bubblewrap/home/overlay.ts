// Two overlays on one upper folder would corrupt each other's view, so all the sandboxes of a session share one.

import { chmodSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toHarnessError } from "../../../base/model/error.ts";
import { makeFolder, removeTree } from "../../../base/system/files.ts";
import { entriesOf } from "../../../base/system/untrusted-files.ts";
import { findBubblewrap } from "../bubblewrap.ts";
import type { Site } from "../mounts.ts";
import {
  holdNamespaces,
  type Made,
  openAll,
  startSetUpShell,
  systemProgram,
  unavailable,
} from "../shared-namespaces.ts";
import { clearWayTo, type homeFoldersIn, makeUpperFor, obstacleTo, type Target } from "./upper.ts";

/** A session's overlays, mounted. */
export interface Overlays {
  /** By each real folder, where its copy-on-write view is. */
  views: Map<string, string>;
  /** Goes before a command that is to see the views. The command keeps its user and gains no capability. */
  enter: string[];
  release(): void;
}

export interface OverlayRequest extends Pick<Site, "scratch" | "env"> {
  folders: ReturnType<typeof homeFoldersIn>;
  layers: string[];
  /** All that the sandbox is going to mount. */
  targets: Target[];
  /** The command that enters the session's network, inside whose user namespace the overlays' must lie. */
  enter: string[];
}

/** Without `volatile`, the end of each run would wait for the whole disk to be flushed. */
const MOUNT_OPTIONS = "userxattr,index=off,volatile,nosuid,nodev";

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

async function mountAnew(request: OverlayRequest): Promise<Made> {
  const { folders, targets, layers, enter, env } = request;
  removeTree(folders.work);
  for (const target of targets) clearWayTo(folders.upper, target);
  const script = '"$1" --no-mtab --all --fstab "$2" && echo $$ && read -r _';
  const args = [systemProgram("mount"), writeMountTable(request)];
  const shell = startSetUpShell([...enter, findBubblewrap(env)], script, args);
  try {
    const pid = await shell.answer();
    return { descriptors: openAll([`/proc/${pid}/ns/user`, `/proc/${pid}/ns/mnt`]), notes: layers };
  } catch (error) {
    throw unavailable(`an overlay cannot be mounted here (${toHarnessError(error).message})`);
  } finally {
    shell.end();
    makeReadable(folders.work);
  }
}

/** From inside the network's user namespace no supervisor's descriptors can be opened, so a shell opens them first. */
function commandToEnter(nsenter: string, paths: string[], enterNetwork: string[]): string[] {
  return [
    ...["/bin/sh", "-c", 'exec 7<"$1" 8<"$2"; shift 2; exec "$@"', "gz-ia", ...paths, ...enterNetwork],
    ...[nsenter, "--preserve-credentials", "--user=/proc/self/fd/7", "--mount=/proc/self/fd/8", "--"],
    ...["/bin/sh", "-c", 'exec "$@" 7<&- 8<&-', "gz-ia"],
  ];
}

/** Throws, with the reason, where the system forbids it. */
export async function openOverlays(request: OverlayRequest): Promise<Overlays> {
  const { folders, targets } = request;
  const nsenter = systemProgram("nsenter");
  makeFolder(folders.root);
  chmodSync(folders.root, 0o700);
  const { paths, notes: layers, release } = await holdNamespaces(folders.users, () => mountAnew(request));
  const blocked = targets.find((target) => obstacleTo(folders.upper, target) !== null);
  if (blocked) {
    release();
    throw unavailable(`a running sandbox of this session has replaced ${blocked.path}`);
  }
  return {
    views: new Map(layers.map((layer, index) => [layer, join(folders.views, `${index}`)])),
    enter: commandToEnter(nsenter, paths, request.enter),
    release,
  };
}
