import { join } from "node:path";
import { hasObject } from "./commits.ts";
import { readSettings } from "./config.ts";
import { checkOut } from "./populate.ts";
import { type Checkout, git } from "./run.ts";
import { withoutUrlCredentials } from "./secrets.ts";

/**
 * Fills a submodule's empty folder from the base's copy of it. The repository lies in the folder itself, so that it
 * moves with the worktree, and its objects are copies, so that nothing done to it reaches the base.
 */
export async function cloneSubmodule(source: Checkout, workTree: string, commit: string): Promise<Checkout> {
  const flags = ["--quiet", "--no-checkout", "--no-hardlinks", "--origin=origin"];
  await git(source, ["-c", "protocol.file.allow=always", "clone", ...flags, "--", source.gitDir, workTree], {
    env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined },
  });
  const clone = { gitDir: join(workTree, ".git"), workTree, env: source.env };
  const upstream = await git(source, ["config", "remote.origin.url"], { expect: [1] });
  if (upstream !== "" && !(await hasObject(clone, commit))) {
    await git(clone, ["fetch", "--quiet", "--no-tags", "--", upstream, commit], { env: { GIT_TERMINAL_PROMPT: "0" } });
  }
  // While origin is still the base's copy, git-lfs takes its objects from there.
  await checkOut(clone, await readSettings(clone), commit);
  await git(clone, ["update-ref", "--no-deref", "HEAD", commit]);
  const url = withoutUrlCredentials(upstream);
  await git(clone, url === "" ? ["remote", "remove", "origin"] : ["remote", "set-url", "--", "origin", url]);
  return clone;
}
