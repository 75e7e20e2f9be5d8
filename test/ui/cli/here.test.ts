import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { PROJECT, scratchRepo } from "../../support/scratch.ts";

const files = { "a.txt": "one\n", "apps/wéb app/index.js": "" };
const FOLDER = "apps/wéb app";

test("from a subfolder a command starts at the root and says so, and with --here in the session's copy", (t) => {
  const repo = sandboxRepo(t, { files });
  const web = repo.at(FOLDER);
  const where = ["--", "node", "-p", "process.cwd() + ' ' + process.env.PWD"];

  const plain = web.tryGz("run", "--name", "job", "--keep", ...where);
  const root = repo.gz("path", "job");
  const copy = `${root}/${FOLDER}`;
  expect(plain).toMatchObject({
    stdout: `${root} ${root}\n`,
    stderr: expect.stringContaining(`${FOLDER}, add --here`),
  });
  expect(web.gz("exec", "job", "--here", ...where)).toBe(`${copy} ${copy}`);
  expect(repo.at(copy).gz("exec", "job", "--here", ...where)).toBe(`${copy} ${copy}`);

  web.gz("run", "--name", "later", "--here", "--sandbox", "-b", "--", "touch", "made");
  repo.gz("wait", "later");
  expect(repo.json("read", "later").files).toMatchObject([{ path: `${FOLDER}/made` }]);
});

test("--here refuses a folder that the session lacks, or that leads out of it", () => {
  const repo = scratchRepo({ files });
  repo.session("job", `rm -r apps; ln -s "$GZ_IA_BASE/apps" apps`);
  repo.write("untracked/file", "");

  const results = [
    repo.at(FOLDER).json("exec", "job", "--here", "--", "touch", "stray"),
    repo.at("untracked").json("run", "--here", "--", "touch", "stray"),
  ];

  expect(results).toMatchObject(
    Array(2).fill({ error: { code: "usage", message: expect.stringContaining("no folder") } }),
  );
  expect(repo.git("status", "--porcelain", "-uall")).toBe("?? untracked/file");
  expect(repo.json("list").sessions.filter(({ name }) => name !== "job")).toMatchObject([
    { state: "failed", needs: { text: expect.stringContaining("no folder") } },
  ]);
});

test("through the library, an agent is told the folder, starts there, and is resumed there", async () => {
  const repo = scratchRepo({ files });
  const provider = 'providers.plain.command = ["sh", "-c", "echo \\"$1\\" >> heard", "sh", "{prompt}"]';
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, provider);
  const { openHarness } = await import(`${PROJECT}/dist/index.js`);
  const harness = await openHarness({ dir: repo.path(FOLDER), env: repo.env });

  const { session } = await harness.agent({ provider: "plain", prompt: "first", here: true });
  repo.gz("resume", session.id, "-i", "second");

  expect(repo.at(session.path).read(`${FOLDER}/heard`)).toMatch(/from the folder apps\/wéb app.*first.*second/s);
});
