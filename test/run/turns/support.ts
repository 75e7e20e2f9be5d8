import { scratchRepo } from "../../support/scratch.ts";

/** A repository with the provider `sh`, whose nth turn runs the nth script. Its prompts are kept outside the repository. */
export function repoWithTurns(options) {
  const repo = scratchRepo(options);
  const folder = `${repo.root}/turns`;
  const agent = `cd ${folder}; n=$(($(find . -name "prompt*" | wc -l) + 1)); cat > prompt$n; cd - > /dev/null; . ${folder}/turn$n`;
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, `[providers.sh]\ncommand = ["sh", "-ec", '${agent}']\n`);
  return {
    ...repo,
    turns(...scripts) {
      repo.sh('rm -rf "$1"', folder);
      for (const [index, script] of scripts.entries()) repo.write(`${folder}/turn${index + 1}`, script);
    },
    prompt: (turn) => (repo.has(`${folder}/prompt${turn}`) ? repo.read(`${folder}/prompt${turn}`) : null),
    agent: (name, ...flags) => repo.tryGz("run", "--name", name, "-p", "sh", "-i", "The task", ...flags),
  };
}
