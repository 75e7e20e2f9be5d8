import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds, eventually, scratchRepo } from "../../support/scratch.ts";
import { startPreview } from "./support.ts";

/** Opens a port that is not HTTP and one for an API before that of its page. It ends with its input, as esbuild does. */
const APP = `const { createServer } = require("http"), fs = require("fs");
  process.stdin.on("end", process.exit).resume();
  require("net").createServer((socket) => socket.on("error", () => {})).listen(0, "127.0.0.1");
  createServer((_, response) => response.end("{}")).listen(0, "127.0.0.1");
  const page = (_, response) => response.setHeader("Content-Type", "text/html").end(fs.readdirSync("pages").join());
  setTimeout(() => createServer(page).listen(process.env.PORT, "127.0.0.1"), 300);`;
const FILES = { "package.json": '{"scripts": {"start": "node app.js"}}', "app.js": APP, "pages/base": "" };

const curl = (repo, ...args) => repo.run(["curl", "-s", ...args]).stdout;

test("a preview serves the app's page under the session's name, and leaves the session as it was", async (t) => {
  needs(t, "curl");
  const repo = scratchRepo({ files: FILES });
  repo.session("fix", "touch pages/fix");
  const { url, stop } = await startPreview(repo, "fix");
  expect(url).toMatch(/^http:\/\/fix\.localhost:\d+$/);
  expect(curl(repo, url)).toBe("base,fix");
  expect(curl(repo, "-H", "Host: example.com", url)).toContain(`this preview is at ${url}`);
  expect(repo.json("show", "fix").state).toBe("done");
  expect((await stop()).signal).toBe("SIGINT");
  await backgroundWorkEnds(repo);

  const failing = repo.tryGz("preview", "fix", "--", "sh", "-c", "echo Broken; exit 3");
  expect(failing).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(/status 3.*\nBroken/) });
  expect(repo.tryGz("preview", "--train", "fix").status).toBe(2);
  expect(repo.tryGz("exec", "fix", "--", "gz-ia", "preview", "fix").status).toBe(4);
});

test("the train's preview holds all that would land, and is torn down after Ctrl-C", async (t) => {
  needs(t, "curl");
  const repo = scratchRepo({ files: FILES });
  for (const name of ["one", "two"]) repo.session(name, `touch pages/${name}`, "--check", "true");
  repo.session("unchecked", "touch pages/unchecked");
  repo.write("../home/.config/gz-ia/config.toml", `teardown = 'ls pages > ~/torn-down'\npreview = "node app.js"`);
  const { url, stop } = await startPreview(repo, "--train");
  expect(curl(repo, url)).toBe("base,one,two");
  repo.sh("rm -f ~/torn-down");
  await stop();
  expect(repo.read("../home/torn-down")).toBe("base\none\ntwo\n");
  expect(repo.git("branch").match(/harness\//g)).toHaveLength(3);
  await backgroundWorkEnds(repo);
});

test("an app with no sandbox does not outlive a preview that is killed", async () => {
  const repo = scratchRepo();
  repo.session("fix", "touch new");
  const app =
    "http.createServer((_, response) => response.writeHead(302, { Location: '/' }).end()).listen(0, '127.0.0.1')";
  const { child, output } = repo.startGz(["preview", "--no-open", "fix", "--", "node", "-e", app]);
  await eventually(() => output.stdout.includes("localhost"));
  child.kill("SIGKILL");
  await backgroundWorkEnds(repo);
});
