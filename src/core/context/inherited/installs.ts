// Outside a sandbox, `mvn install` or `cargo install` would put unreviewed work where the developer's own builds and
// shell find it. Each session gets a folder to install into instead.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../../base/model/session.ts";
import { type Layout, stateFolder } from "../../store/layout.ts";

export const installFolder = (layout: Layout, id: string): string => join(stateFolder(layout, id), "installed");
export const mavenRepositoryIn = (folder: string): string => join(folder, "maven");

/** By the file that marks a project which the tool can install. */
const installersInto = (folder: string): Record<string, Env> => ({
  "Cargo.toml": { CARGO_INSTALL_ROOT: folder },
  "go.mod": { GOBIN: join(folder, "bin") },
  "pyproject.toml": {
    UV_TOOL_DIR: join(folder, "uv"),
    UV_TOOL_BIN_DIR: join(folder, "bin"),
    PIPX_HOME: join(folder, "pipx"),
    PIPX_BIN_DIR: join(folder, "bin"),
  },
});

/** A session that does not have its `folder` installs as the developer does, in a sandbox or on a runner. */
export function separateInstalls(inherited: Env, worktree: string, folder: string): Env {
  if (!existsSync(folder)) return inherited;
  const env = { ...inherited };
  const installers = Object.entries(installersInto(folder)).filter(([marker]) => existsSync(join(worktree, marker)));
  for (const [, variables] of installers) Object.assign(env, variables);
  if (installers.length > 0) env.PATH = `${join(folder, "bin")}:${env.PATH ?? "/usr/bin:/bin"}`;

  const repository = mavenRepositoryIn(folder);
  if (!existsSync(repository)) return env;
  // Maven's launcher splits MAVEN_OPTS at every space. Java reads quotes in its own variable, but mentions it at each start.
  const options = /\s/.test(repository)
    ? { JDK_JAVA_OPTIONS: `-Dmaven.repo.local=${JSON.stringify(repository)}` }
    : { MAVEN_OPTS: `-Dmaven.repo.local=${repository}`, GRADLE_OPTS: `-Dmaven.repo.local=${repository}` };
  for (const [name, option] of Object.entries(options)) env[name] = `${env[name] ?? ""} ${option}`.trim();
  return env;
}
