import { realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { toHarnessError } from "../../../base/model/error.ts";
import { isWithin } from "../../../base/model/path.ts";
import { exists } from "../../../base/system/files.ts";
import { siblingLinks } from "../../../core/guard/siblings.ts";
import { cacheFolders, isOwn } from "../caches.ts";
import { type Mount, type MountTable, realLocation, realPaths, type Site } from "../mounts.ts";
import { chooseLayers } from "./layers.ts";
import { type Overlays, openOverlays } from "./overlay.ts";
import { homeFoldersIn, type Target } from "./upper.ts";

export interface HomeRequest extends Omit<Site, "worktree"> {
  worktree?: string;
  /** Paths that stay read-only, and show what is really there at each moment. */
  keptReal: string[];
  /** The command that enters the session's network. The view's own does that too. */
  enter: string[];
}

export interface HomeView extends Pick<Overlays, "enter" | "release"> {
  /** Null if it is copy-on-write, wholly or in the folders that can be. */
  whyReadOnly: string | null;
  /** Whether it is read-only although earlier runs of the session could write to it. */
  missesEarlierWrites: boolean;
}

function targetOf(mount: Mount): Target {
  const source = ("source" in mount && mount.source) || mount.path;
  const isFolder =
    ["temporary", "hidden"].includes(mount.kind) || statSync(source, { throwIfNoEntry: false })?.isDirectory();
  return { path: mount.path, isFolder: isFolder === true };
}

/**
 * Makes copy-on-write the home folder, the caches that lie outside it, and siblings such as `../shared`, in which
 * Gradle and others build. Call it last: it takes only what would otherwise be plainly read-only, so whatever
 * is hidden, shared or protected stays so.
 */
export async function makeHomeCopyOnWrite(mounts: MountTable, request: HomeRequest): Promise<HomeView> {
  const { base, sandbox, enter, scratch, env } = request;
  const folders = homeFoldersIn(realpathSync(sandbox));
  const readOnly = (whyReadOnly: string): HomeView => ({
    enter,
    release: () => {},
    whyReadOnly,
    missesEarlierWrites: exists(folders.everMounted),
  });
  const home = realLocation(request.home);
  if (home === null) return readOnly(`${request.home} does not exist`);
  const keptReal = request.keptReal.flatMap((path) => realLocation(path) ?? []);
  const links = request.worktree ? siblingLinks(dirname(request.worktree)) : [];
  const siblings = links.flatMap(({ target }) => realLocation(`${target}/`) ?? []);
  const isPlain = (path: string): boolean => {
    const mount = mounts.covering(path);
    // A home or a sibling under /tmp has a mount of its own, to bring it back.
    return (
      mount === undefined ||
      (mount.kind === "read-only" && (isWithin(mount.path, home) || siblings.includes(mount.path)))
    );
  };
  const isWanted = (folder: string): boolean =>
    isPlain(folder) && !keptReal.some((path) => isWithin(path, folder)) && isOwn(folder);
  const caches = realPaths(cacheFolders(request.home, base, env));
  const layers = chooseLayers([home, ...caches, ...siblings], isWanted);
  if (layers.length === 0)
    return readOnly(`${home} is another user's, part of the repository, or named in sandbox.writable`);

  const isLayered = (path: string): boolean => layers.some((layer) => isWithin(layer, path));
  for (const path of keptReal) if (isLayered(path) && isPlain(path)) mounts.add({ kind: "read-only", path });
  const targets = mounts.all().flatMap((mount) => (isLayered(mount.path) ? targetOf(mount) : []));
  const overlays = await openOverlays({ folders, layers, targets, enter, scratch, env }).catch(toHarnessError);
  if (overlays instanceof Error) return readOnly(overlays.message);
  writeFileSync(folders.everMounted, "");
  const views = [...overlays.views].filter(([layer]) => layers.includes(layer));
  for (const [path, source] of views) mounts.add({ kind: "private", path, source });
  mounts.add({ kind: "hidden", path: folders.views });
  return { ...overlays, whyReadOnly: null, missesEarlierWrites: false };
}
