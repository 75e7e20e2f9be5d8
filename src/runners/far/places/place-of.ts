import { HarnessError } from "../../../base/model/error.ts";
import { isContainer, type RunnerSettings } from "../../../base/model/runner.ts";
import { shellWord } from "../../../base/model/text.ts";
import { findProgram } from "../../../base/system/spawn.ts";
import type { Place } from "../place.ts";

/** A place that a program of the user's leads to, with nothing to make or free. */
function reachedBy(launch: Place["launch"]): Place {
  return {
    folder: "~/.local/state/gz-ia/far",
    launch,
    async probe(context, address) {
      const { argv, env, cwd } = launch(context, address, ["sh"], false);
      if (findProgram(argv[0] ?? "", env, cwd)) return;
      throw new HarnessError("failed", `Runner ${address.runner} needs ${argv[0]}, which is not installed here.`, [
        `Install it, or correct runners.${address.runner} in the config.`,
      ]);
    },
  };
}

/** They follow the user's own options, since ssh keeps the first value. No agent, display or port is forwarded. */
const SSH_SETTINGS = [
  "BatchMode=yes",
  "ForwardAgent=no",
  "ForwardX11=no",
  "GSSAPIDelegateCredentials=no",
  "ClearAllForwardings=yes",
  "RemoteCommand=none",
  "ServerAliveInterval=15",
].flatMap((setting) => ["-o", setting]);

const ssh = reachedBy(({ env, layout }, { settings }, argv, terminal) => {
  const options = [...(settings.ssh_options ?? []), ...SSH_SETTINGS, ...(terminal ? ["-tt", "-q"] : ["-T"])];
  // ssh hands its words to a shell.
  return { argv: ["ssh", ...options, "--", settings.ssh ?? "", argv.map(shellWord).join(" ")], cwd: layout.base, env };
});

const command = reachedBy(({ env, layout }, { settings }, argv) => ({
  argv: [...(settings.command ?? []), ...argv],
  cwd: layout.base,
  env,
}));

const NEEDED_TO_SUBMIT = /^(PATH|HOME|USER|LOGNAME|LANG|TERM|TMPDIR|SLURM_\w+)$/;

/** For Slurm where this is the login node. A job gets this environment, so all that may be a secret is left out. */
const loginNode = reachedBy(({ env }, _address, argv) => ({
  argv,
  cwd: "/",
  env: Object.fromEntries(Object.entries(env).filter(([name]) => NEEDED_TO_SUBMIT.test(name))),
}));

export async function placeOf(settings: RunnerSettings): Promise<Place> {
  if (isContainer(settings)) return (await import("./container.ts")).container;
  if (settings.ssh !== undefined) return ssh;
  return settings.command ? command : loginNode;
}
