import { scratchRepo } from "../../support/scratch.ts";

// A task is a shell script. Asked for a repair, the agent runs ~/repair, and keeps the prompt.
const AGENT = `case $1 in
  *"has been merged"*) printf '%s' "$1" >> ~/repair-prompts; sh -e ~/repair ;;
  *) sh -ec "$1" ;;
esac`;

/** A project whose check counts its runs, and fails if the files `left` and `right` meet without `peace`. */
export function trainRepo(files = {}, check = "test ! -e left || test ! -e right || test -e peace") {
  const repo = scratchRepo({ files: { "code.txt": "one\ntwo\n", "CHANGELOG.md": "# Changes\n", ...files } });
  repo.write("../home/agent.sh", AGENT);
  repo.write("../home/repair", "true");
  repo.write("../home/runs", "");
  const command = JSON.stringify(["sh", `${repo.home}/agent.sh`, "{prompt}"]);
  const counted = JSON.stringify(`git rev-parse 'HEAD^{tree}' >> ~/runs; ${check}`);
  repo.write(
    "../home/.config/gz-ia/config.toml",
    `provider = "script"\ncheck = ${counted}\n[providers.script]\ncommand = ${command}\n`,
  );
  return {
    ...repo,
    task: (name, script, ...flags) => repo.json("run", "--name", name, "-i", script, ...flags),
    /** The tree of each run of the check so far. */
    runs: () => repo.read("../home/runs").split("\n").filter(Boolean),
  };
}

/** Such as "b conflicts a". */
export function placesIn({ sessions }) {
  const nameOf = (id) => sessions.find((session) => session.id === id).name;
  return sessions.map(({ name, status, with: others }) => [name, status, ...others.map(nameOf)].join(" "));
}
