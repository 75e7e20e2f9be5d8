import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { type Setting, valuesOf } from "../../base/git/config.ts";
import type { Repository } from "../../base/git/repository.ts";
import type { Config } from "../../base/model/config.ts";
import { HarnessError, hint } from "../../base/model/error.ts";
import type { Launch, SandboxNeeds } from "../../base/model/launch.ts";
import { isWithin } from "../../base/model/path.ts";
import { BUNDLE_FOLDER } from "../../base/system/entry-points.ts";
import { readText, statOf } from "../../base/system/files.ts";
import { readPlainFile } from "../../base/system/untrusted-files.ts";
import type { Layout } from "../../core/store/layout.ts";
import { CACHE_INSIDE, createCache } from "./caches.ts";
import { allowWriting, type LooseSetting, protectSettings } from "./client-state.ts";
import { credentialPaths, registryFiles, withoutTokenLines } from "./credentials.ts";
import { mountPrivateGit, type PrivateGit } from "./git/directories.ts";
import { localRemote } from "./git/set-up.ts";
import { MountTable, realLocation, type Site } from "./mounts.ts";
import { hideRepository, showRepository } from "./repository-view.ts";
import {
  hideCredentials,
  hideSockets,
  installationOf,
  replaceTemporaryFolders,
  showCommand,
  showGitConfig,
  showSiblings,
} from "./view.ts";

export interface FileSystemRequest {
  session: PrivateGit;
  launch: Launch;
  config: Config["sandbox"];
  needs: SandboxNeeds;
  socket: string | null;
  settings: Setting[];
  /** The variables that are let through although they look like secrets. */
  kept: string[];
  /** The base's `trackedParts`. */
  tracked: string[];
}

/** What git reads beyond the repository: remotes on this disk, borrowed objects, hooks and ignore files. */
function usedByGit({ commonDir, workTree }: Repository, settings: Setting[]): string[] {
  const objects = join(commonDir, "objects");
  const alternates = readText(join(objects, "info/alternates"))?.split("\n").filter(Boolean) ?? [];
  return [
    ...settings.flatMap((setting) => localRemote(setting, workTree) ?? []),
    ...alternates.map((path) => resolve(objects, path)),
    ...["core.hookspath", "core.excludesfile", "core.attributesfile"].flatMap((key) => valuesOf(settings, key)),
  ].filter((path) => isAbsolute(path));
}

function ownInstallation(): string[] {
  const root = dirname(BUNDLE_FOLDER);
  const node = basename(dirname(process.execPath)) === "bin" ? [join(process.execPath, "../../lib")] : [];
  return [installationOf(root), process.execPath, ...node];
}

function checkWritable(layout: Layout, { commonDir }: Repository, path: string): void {
  const real = realLocation(path) ?? path;
  const guarded = [commonDir, layout.harness];
  if (real !== "/" && real !== layout.base && !guarded.some((folder) => isWithin(folder, real))) return;
  throw new HarnessError("bad-config", `sandbox.writable names ${path}, which the sandbox is there to protect.`, [
    "Take it out of the config, or name only the folder that the tool writes to.",
  ]);
}

function mountSession(mounts: MountTable, session: PrivateGit): void {
  const { record } = session;
  const pointer = join(record.path, ".git");
  if (!statOf(pointer)?.isFile()) {
    throw new HarnessError("failed", `${pointer} is missing or is not a file.`, [
      hint("Repair it", ["gz-ia", "doctor", "--fix"]),
    ]);
  }
  mounts.add({ kind: "writable", path: realpathSync(record.path) });
  mountPrivateGit(mounts, session);
  mounts.add({ kind: "read-only", path: realpathSync(pointer) });
}

function hasTokens(file: string): boolean {
  const text = readPlainFile(realLocation(file) ?? file) ?? "";
  return withoutTokenLines(text) !== text;
}

/** Decides what the agent sees. Each step can overrule those before it. */
export function planFileSystem(
  layout: Layout,
  site: Site,
  { session, launch, config, needs, socket, settings, kept, tracked }: FileSystemRequest,
): { mounts: MountTable; loose: LooseSetting[]; keptReal: string[] } {
  const { home, env, scratch } = site;
  const { writable, readable } = config;
  const { repository, record } = session;
  const mounts = new MountTable();
  replaceTemporaryFolders(mounts, env);
  mounts.reveal(home);
  for (const path of writable) checkWritable(layout, repository, path);
  const clientState = [...needs.shared, ...needs.throwaway];
  for (const path of [...writable, ...clientState]) allowWriting(mounts, path);
  // A credential is shown if the user names it, but not merely because they name a folder above it.
  const allowed = [
    ...clientState,
    ...needs.readable,
    ...[...writable, ...readable].filter((path) => !isWithin(path, home)),
  ];
  const credentials = credentialPaths(home, env, settings, kept);
  hideCredentials(mounts, site, credentials, allowed);

  hideRepository(mounts, layout, session, home, env);
  mountSession(mounts, session);
  showRepository(mounts, layout, session, tracked, env);
  showSiblings(mounts, record.path);
  const cache = join(session.folder, "cache");
  createCache(cache, home, env);
  mounts.add({ kind: "writable", path: CACHE_INSIDE, source: cache });
  const channel = socket === null ? [] : [dirname(socket)];
  const forGit = usedByGit(repository, settings);
  // A remote may be the developer's own checkout.
  for (const path of forGit) if (realLocation(path) !== layout.base) mounts.reveal(path);
  for (const path of [...ownInstallation(), ...needs.readable, ...readable, ...channel]) mounts.reveal(path);
  showCommand(mounts, launch);
  showGitConfig(mounts, settings, scratch);
  hideSockets(mounts, [record.path, cache, ...channel, ...writable.filter((path) => !isWithin(path, home))]);
  const loose = protectSettings(mounts, needs, scratch);

  // These must not be copy-on-write even in the home folder. A write to the repository or a push has to fail, not seem
  // to work; the guards must stay as they are; and a copy of a credential would lie where others can read it.
  const isShared = (path: string): boolean => needs.shared.some((folder) => isWithin(folder, path));
  const keptReal = [
    ...[layout.base, dirname(record.path), repository.commonDir, layout.harness, ...forGit],
    ...[dirname(BUNDLE_FOLDER), process.execPath, ...channel],
    ...credentials,
    ...registryFiles(home, env).filter(hasTokens),
    // A dotfile manager's symlink leads out of the client's folder.
    ...[...needs.protectedFiles, ...needs.protectedFolders].filter(isShared),
  ];
  return { mounts, loose, keptReal };
}
