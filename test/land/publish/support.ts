import { join } from "node:path";
import { at, scratchRepo } from "../../support/scratch.ts";

/** A repository whose `origin` is a bare one beside it. */
export function repoWithRemote(options) {
  const repo = scratchRepo(options);
  const remote = at(join(repo.root, "remote.git"), repo.env);
  repo.git("clone", "-q", "--bare", ".", remote.dir);
  repo.git("remote", "add", "origin", remote.dir);
  repo.git("fetch", "-q", "origin");
  const colleague = () => {
    repo.git("clone", "-q", remote.dir, "../colleague");
    return repo.at("../colleague");
  };
  return { repo, remote, colleague };
}

export const configure = (repo, text) => repo.write(join(repo.home, ".config/gz-ia/config.toml"), text);

/** An agent that keeps its prompt in the home folder, and then runs the script that the test left there. */
export const SCRIPTED_AGENT = `[providers.scripted]
command = ["sh", "-ec", 'printf %s "$1" > ~/prompt; . ~/script', "sh", "{prompt}"]
`;
