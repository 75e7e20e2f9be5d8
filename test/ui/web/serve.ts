import { request } from "node:http";
import { eventually } from "../../support/scratch.ts";

/** Starts `gz-ia web` in a scratch repository, whose clean-up ends it. */
export async function serve(repo, flags = ["--no-open"], env = {}) {
  const server = repo.startGz(["web", ...flags], { env });
  await eventually(() => server.child.exitCode !== null || server.output.stderr.includes("Ctrl-C"));
  if (server.child.exitCode !== null) throw new Error(server.output.stderr);
  const url = new URL(server.output.stdout.split("\n")[0]);
  const token = url.searchParams.get("token");
  const code = server.output.stderr.match(/^ +(\d{3} \d{3})$/m)[1];

  /** Not `fetch`, which lets nobody set Host. */
  const ask = (path, { body, headers = {} } = {}) =>
    new Promise((resolve, reject) => {
      const options = { method: body === undefined ? "GET" : "POST", headers, agent: false };
      request(new URL(path, url), options, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, text });
      })
        .on("error", reject)
        .end(body);
    });
  const bearer = { authorization: `Bearer ${token}` };
  const call = async (name, input) =>
    JSON.parse((await ask(`/api/${name}`, { body: JSON.stringify(input), headers: bearer })).text);
  return { ...server, url, token, code, bearer, ask, call };
}
