import { HarnessError } from "../../base/model/error.ts";
import { isWithin } from "../../base/model/path.ts";
import { matchesWildcard } from "../../base/model/text.ts";
import { loadConfig } from "../../core/config/load.ts";
import type { Context } from "../../core/context/context.ts";
import type { Grant } from "../../core/providers/adapter.ts";

/** A cloud login opens far more than a model, so the sandbox shows it only once the user has said so. */
export async function requireGrants({ layout, env }: Context, client: string, grants: Grant[]): Promise<void> {
  if (grants.length === 0) return;
  const { sandbox } = (await loadConfig(layout, env)).values;
  // The sandbox does not show a login merely because a folder above the home is named.
  const naming = (folders: string[]) => folders.filter((folder) => !isWithin(folder, env.HOME ?? "/"));
  const isIn = (folders: string[], path: string) => naming(folders).some((folder) => isWithin(folder, path));
  for (const grant of grants) {
    const missing = {
      env: grant.env.filter((name) => !sandbox.env.some((pattern) => matchesWildcard(pattern, name))),
      readable: grant.readable.filter((path) => !isIn([...sandbox.readable, ...sandbox.writable], path)),
      writable: grant.writable.filter((path) => !isIn(sandbox.writable, path)),
    };
    const lines = (["env", "readable", "writable"] as const)
      .filter((key) => missing[key].length > 0)
      .map((key) => `${key} = ${JSON.stringify([...sandbox[key], ...missing[key]])}`);
    if (lines.length === 0) continue;
    throw new HarnessError(
      "refused",
      `${client} is set up to use your ${grant.login} login, which the sandbox hides.`,
      [
        "The agent can then do all that the login can. To allow that, put these lines in ~/.config/gz-ia/config.toml, or in the project's if it has these keys:",
        "[sandbox]",
        ...lines,
      ],
    );
  }
}
