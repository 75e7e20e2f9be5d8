import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { at, eventually, scratchFolder } from "../../support/scratch.ts";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((closed) => server.close(closed));
  return port;
}

/** A real Gitea on loopback, with the users `dev` and `rev`. Its pages hold two items, so that lists have several. */
export async function startGitea() {
  const { root, env } = scratchFolder();
  const port = await freePort();
  const site = `http://127.0.0.1:${port}`;
  const home = at(root, { ...env, GITEA_WORK_DIR: root, GITEA_CUSTOM: join(root, "custom") });
  home.write(
    "custom/conf/app.ini",
    `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${site}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${root}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
`,
  );
  home.sh("gitea migrate");
  const tokens = {};
  for (const name of ["dev", "rev"]) {
    const flags = `--username ${name} --email ${name}@example.com --random-password --must-change-password=false`;
    tokens[name] = home.sh(`gitea admin user create ${flags} --access-token`).match(/[0-9a-f]{40}/)[0];
  }
  const server = spawn("gitea", ["web"], { cwd: root, env: home.env, stdio: "ignore" });
  onTestFinished(() => void server.kill("SIGKILL"));
  await eventually(() => fetch(`${site}/api/healthz`).catch(() => null), 90_000);

  const as = (name) => async (method, path, body) => {
    // Commands block this process for longer than Gitea keeps a connection.
    const headers = { authorization: `token ${tokens[name]}`, "content-type": "application/json", connection: "close" };
    const response = await fetch(`${site}/api/v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  };
  const gitUrl = (name, path) => `http://${name}:${tokens[name]}@127.0.0.1:${port}/${path}.git`;
  /** Does what a runner does for the repository's next job of Actions, which fails after printing these lines. */
  const failNextJob = async (repo, lines) => {
    const headers = { "content-type": "application/json", connection: "close" };
    const call = async (name, body) => {
      const url = `${site}/api/actions/runner.v1.RunnerService/${name}`;
      return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
    };
    const { token } = await as("dev")("POST", `${repo}/actions/runners/registration-token`);
    const { runner } = await call("Register", { name: "test", token, labels: ["test"] });
    Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
    const task = await eventually(async () => (await call("FetchTask", {})).task);
    const time = new Date().toISOString();
    await call("UpdateLog", { taskId: task.id, rows: lines.map((content) => ({ time, content })), noMore: true });
    await call("UpdateTask", { state: { id: task.id, result: "RESULT_FAILURE", stoppedAt: time } });
  };
  return { site, tokens, failNextJob, gitUrl, dev: as("dev"), rev: as("rev") };
}
