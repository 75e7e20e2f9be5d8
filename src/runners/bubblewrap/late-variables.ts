import type { Launch } from "../../base/model/launch.ts";
import { isWithin } from "../../base/model/path.ts";

/** These decide what a shell or the loader runs. */
const LOADING = /^(PATH|LD_\w+|GCONV_PATH|LOCPATH|NLSPATH|(BASH_)?ENV)$/;

/**
 * bubblewrap itself is found and started outside the sandbox, where nothing that the agent can write may be loaded.
 * So search paths that lead into the worktree are set only once inside.
 */
export function withWorktreePathsSetInside(launch: Launch, worktree: string): Launch {
  const late = Object.entries(launch.env).filter(([name, value]) => LOADING.test(name) && value?.includes(worktree));
  if (late.length === 0) return launch;
  const outerPath = launch.env.PATH?.split(":").filter((entry) => entry.startsWith("/") && !isWithin(worktree, entry));
  const settings = late.map(([name, value]) => `${name}=${value}`);
  return {
    ...launch,
    argv: ["/usr/bin/env", ...settings, "/bin/sh", "-c", 'exec "$@"', "gz-ia", ...launch.argv],
    env: { ...launch.env, ...Object.fromEntries(late.map(([name]) => [name, undefined])), PATH: outerPath?.join(":") },
  };
}
