import { HarnessError, hint } from "../../../base/model/error.ts";
import type { Env } from "../../../base/model/session.ts";
import { printable } from "../../../base/model/text.ts";
import { capture, findProgram } from "../../../base/system/spawn.ts";
import { type HttpReply, TIMEOUT_MS, type Transport } from "./rest.ts";

/** Each refuses a port in `--hostname`, and takes one in its variable. */
const TOOLS = {
  gh: { home: "https://cli.github.com", variable: "GH_HOST", flags: ["--header", "X-GitHub-Api-Version: 2022-11-28"] },
  glab: { home: "https://gitlab.com/gitlab-org/cli", variable: "GITLAB_HOST", flags: [] },
};
/** What `gh` exits with when it has no login. */
const NOT_LOGGED_IN = 4;

/** Reads what `--include` prints: a status line, headers, an empty line and the body. */
function parseReply(output: string): HttpReply | null {
  const [head, status, lines = ""] = output.match(/^HTTP\/\S+ (\d{3}).*\r?\n((?:.+\r?\n)*)\r?\n/) ?? [];
  if (head === undefined) return null;
  const fields = [...lines.matchAll(/^([\w-]+): ([ -~]*)/gm)].map(([, name, value]) => [name, value]);
  return {
    status: Number(status),
    headers: new Headers(fields as [string, string][]),
    text: output.slice(head.length),
  };
}

/** Reaches a forge through `gh api` or `glab api`, so that the login stays with that tool. */
export function throughTool(tool: keyof typeof TOOLS, site: string, env: Env): Transport {
  const { host, port } = new URL(site);
  const { home, variable, flags: fixed } = TOOLS[tool];
  const logIn = hint(
    "Log in",
    tool === "gh" && port
      ? ["env", `${variable}=${host}`, tool, "auth", "login", "--web"]
      : [tool, "auth", "login", "--hostname", host],
  );
  const common = ["api", ...(port ? [] : ["--hostname", host]), "--include", ...fixed];
  // Colour or a trace would get into the reply.
  const plain = { NO_COLOR: "1", CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined, GH_DEBUG: undefined };
  return {
    host,
    logIn,
    async send(method, path, body) {
      const program = findProgram(tool, env);
      if (program === null) {
        throw new HarnessError("failed", `gz-ia reaches ${host} through ${tool}, which is not installed.`, [
          hint("Install it", ["brew", "install", tool], `(or see ${home})`),
          logIn,
        ]);
      }
      const input = body === undefined ? [] : ["--header", "Content-Type: application/json", "--input", "-"];
      const run = (...flags: string[]) =>
        capture(
          {
            argv: [program, ...common, "--method", method, ...input, ...flags, path],
            cwd: "/",
            env: { ...env, ...plain, ...(port && { [variable]: host }) },
          },
          body === undefined ? undefined : JSON.stringify(body),
          (child) => setTimeout(() => child.kill(), TIMEOUT_MS).unref(),
        );
      let result = await run();
      // A newer gh holds back a log that has colours in it, and an older one does not know the flag.
      const ESCAPES = "--allow-escape-sequences";
      if (method === "GET" && result.status !== 0 && result.stderr.includes(ESCAPES)) result = await run(ESCAPES);
      const reply = parseReply(result.stdout.toString());
      if (reply && (result.status === 0 || reply.status >= 300)) return reply;
      if (result.status === NOT_LOGGED_IN)
        throw new HarnessError("failed", `${tool} is not logged in to ${host}.`, [logIn]);
      const reason = result.signal ? "it took too long" : printable(result.stderr.trim());
      throw new HarnessError("failed", `${tool} got no answer from ${host}: ${reason}`, [
        hint("Check the connection and the login", [tool, "auth", "status", "--hostname", host]),
      ]);
    },
  };
}
