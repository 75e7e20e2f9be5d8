import { realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { orNull } from "../../../base/model/error.ts";
import { isWithin } from "../../../base/model/path.ts";

/** A session's worktree, and the checkout that it was made from. */
export interface Move {
  base: string;
  worktree: string;
}

const SESSION_FOLDER = "[0-9a-f]{8}";
/** A path starts after a separator, a compiler's `-I` or `-L`, or a URL's scheme, and not in the middle of another. */
const PATH_START = String.raw`(?<=^|[\s"'=:;,!(\[]|-[A-Za-z]+|:/{2,3})`;
const NAME_END = String.raw`(?=$|[/?\s"':;,)\]\\])`;
const SHARED = String.raw`(?!/\.(?:git|harness)${NAME_END})`;

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Matches the root of the base or of any session in text, unless the path leads on into git's or gz-ia's own folder. */
export function checkoutsIn({ base, worktree }: Move): RegExp {
  const roots = `${literally(dirname(worktree))}/${SESSION_FOLDER}|${literally(base)}`;
  return new RegExp(`${PATH_START}(?:${roots})${NAME_END}${SHARED}`, "gm");
}

export const realPathOf = (path: string): string | null => orNull(() => realpathSync.native(path));

/** Where an absolute path lies in the base or in a session, even if it gets there through a link. Null if elsewhere. */
export function placeInCheckout({ base, worktree }: Move, path: string): string | null {
  const sessions = dirname(worktree);
  const names = path.split("/");
  for (let depth = 2; depth <= names.length; depth++) {
    const real = realPathOf(names.slice(0, depth).join("/") || "/");
    if (real === null) return null;
    if (!isWithin(base, real) && !isWithin(sessions, real)) continue;
    const whole = join(real, ...names.slice(depth));
    const inSession = relative(sessions, whole).match(new RegExp(`^${SESSION_FOLDER}(?:/(.*))?$`, "s"));
    if (inSession) return inSession[1] ?? "";
    if (!isWithin(base, whole)) continue;
    const place = relative(base, whole);
    return /^\.(git|harness)(\/|$)/.test(place) ? null : place;
  }
  return null;
}
