import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ignoredAmong } from "../../base/git/ignore-rules.ts";
import type { Config } from "../../base/model/config.ts";
import type { Notice } from "../../base/model/event.ts";
import { isWithin } from "../../base/model/path.ts";
import type { SessionRecord } from "../../base/model/record.ts";
import { listOf } from "../../base/model/text.ts";
import { exists, listFolder, makeFolder } from "../../base/system/files.ts";
import { INCLUDE_FILE } from "../../core/config/text-file.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";
import { findScanners } from "./scanners.ts";

export const SECRETS = /^\.env(rc|\..+)?$/;

/** Why a build folder of the base's was not copied. */
export function unmovableNotice(base: string, path: string, level: "info" | "warning"): Notice {
  const isVirtualenv = existsSync(join(base, path, "pyvenv.cfg"));
  if (!isVirtualenv && !existsSync(join(base, path, ".rustc_info.json"))) {
    return {
      level,
      message: `${path} was not copied: a CMake build folder goes on compiling the sources that it was configured with.`,
      hints: [
        'To make a new one fast, use ccache in every checkout: CCACHE_BASEDIR="$PWD" CCACHE_NOHASHDIR=1 CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache',
      ],
    };
  }
  const what = isVirtualenv ? "virtualenv" : "target folder";
  return {
    level,
    message: `${path} was not copied: a plain copy of a ${what} would go on using your checkout's code.`,
    hints: [
      'Sessions get an adapted copy of one that git ignores at the root, unless `builds = "none"`.',
      'Or make one in each session, in .gz-ia/config.toml: setup = "uv sync" (or your own command)',
    ],
  };
}

/**
 * Notices, each given once in a repository: secrets and build folders at the base's root that the session was not given,
 * apart from those in `dealtWith`, and tools of the project that will walk into the worktrees.
 */
export async function adviseOnce(
  context: Context,
  config: Config,
  { path: worktree, sandboxed }: SessionRecord,
  dealtWith: string[],
): Promise<Notice[]> {
  const { base, home } = context.layout;
  const memory = join(home, "mentioned");
  const mentioned = listFolder(memory);
  const inBase = (...names: string[]): boolean => existsSync(join(base, ...names));
  const lacking = listFolder(base).filter(
    (name) => !mentioned.includes(name) && !dealtWith.includes(name) && !exists(join(worktree, name)),
  );
  const files = lacking.filter((name) => SECRETS.test(name) && !inBase(`${name}/`));
  const secrets = await ignoredAmong(requireRepository(context), files);
  const isConfigured = (name: string): boolean =>
    inBase(name, "CMakeCache.txt") ||
    (/^(build|out)$/.test(name) &&
      inBase(name, "/") &&
      listFolder(join(base, name)).some((preset) => inBase(name, preset, "CMakeCache.txt")));
  const builds = lacking.filter((name) => isConfigured(name) || (config.setup === null && inBase(name, "pyvenv.cfg")));
  const isOutOfReach = sandboxed && !isWithin(base, worktree);
  const scanners = (isOutOfReach ? [] : findScanners(base, config.worktrees)).filter(
    ({ tool, disturbs }) => disturbs && !mentioned.includes(`tool ${tool}`),
  );

  for (const name of [...secrets, ...builds, ...scanners.map(({ tool }) => `tool ${tool}`)]) {
    makeFolder(memory);
    writeFileSync(join(memory, name), "");
  }
  const notices: Notice[] = [
    ...builds.map((name) => unmovableNotice(base, name, "info")),
    ...scanners.map(({ message, hints }) => ({ level: "warning" as const, message, hints })),
  ];
  if (secrets.length === 0) return notices;
  const message = `${listOf(secrets)} was not copied into the session: secrets are copied only when listed.`;
  return [
    { level: "info", message, hints: [`To give it to every session, add its name to ${INCLUDE_FILE}.`] },
    ...notices,
  ];
}
