import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { at, eventually } from "../../support/scratch.ts";
import { trainRepo } from "../train/support.ts";
import { startGitea } from "./gitea.ts";
import { repoWithRemote } from "./support.ts";

const APP = "repos/dev/app";
const places = ({ results }) => results.map(({ branch, base, outcome }) => `${branch} ${base} ${outcome}`);

test("the train goes to a real Gitea, and its pull requests merge into the tree that was checked", {
  timeout: 600_000,
}, async (context) => {
  needs(context, "gitea");
  const { tokens, gitUrl, dev } = await startGitea();
  const project = trainRepo();
  const repo = at(project.dir, { ...project.env, GITEA_TOKEN: tokens.dev });
  const config = "../home/.config/gz-ia/config.toml";
  repo.write(config, `${repo.read(config)}[publish]\nforge = "gitea"\n`);
  await dev("POST", "user/repos", { name: "app" });
  repo.git("remote", "add", "origin", gitUrl("dev", "dev/app"));
  repo.git("push", "-q", "-u", "origin", "main");
  await eventually(async () => !(await dev("GET", APP)).empty);

  project.task("alone", "touch alone");
  project.task("left", "touch left");
  project.task("first", "sed -i s/one/first/ code.txt");
  project.task("second", "sed -i s/one/second/ code.txt");
  project.task("right", "touch right");
  project.task("child", "echo more >> alone", "--after", "alone");
  project.task("risky", "touch risky");
  repo.write("../home/repair", "if grep -q '<<<' code.txt; then echo both > code.txt; else touch peace; fi");
  repo.gz("wait", "--all");
  const train = repo.json("train", "--except", "risky");
  const publish = (...flags) => repo.json("publish", "--passing", ...flags, "--except", "risky");
  const bases = { alone: "main", left: "main", first: "main", second: "first", right: "left", child: "alone" };
  const expected = (outcome) => Object.entries(bases).map(([name, base]) => `${name} origin/${base} ${outcome}`);

  expect(places(publish("--dry-run"))).toEqual(expected("planned"));
  expect(repo.git("ls-remote", "--heads", "origin").split("\n")).toHaveLength(1);
  const published = publish();
  expect(places(published)).toEqual(expected("pushed"));
  expect(published.results.flatMap(({ repairs }) => repairs)).toEqual([
    "Resolve the conflicts of second in code.txt",
    "Make right work with left",
  ]);
  expect(places(publish())).toEqual(expected("up-to-date"));

  // A later push of one session keeps what it is stacked on, and its repair.
  repo.gz("exec", "right", "--", "touch", "later");
  const { commit, url } = repo.json("publish", "right");
  expect(repo.git("diff", "--name-status", published.results[4].commit, commit)).toBe("A\tlater");
  expect(url).toBe(published.results[4].url);

  for (const [index, { branch }] of published.results.entries()) {
    const pull = `${APP}/pulls/${index + 1}`;
    expect(await dev("GET", pull)).toMatchObject({ head: { ref: branch }, base: { ref: bases[branch] } });
    if (bases[branch] !== "main") await dev("PATCH", pull, { base: "main" });
    await eventually(
      () =>
        dev("POST", `${pull}/merge`, { Do: "merge" }).then(
          () => true,
          () => false,
        ),
      120_000,
    );
  }
  repo.git("pull", "-q");
  expect(repo.git("diff", "--name-status", train.commit, "HEAD")).toBe("A\tlater");
  expect(publish()).toEqual({ results: [], skipped: [] });
  const states = repo.json("list").sessions.filter(({ state }) => state !== "integrated");
  expect(states.map(({ name }) => name)).toEqual(["risky"]);
});

test("a stacked branch keeps all its files when the one below it moves, and when a colleague pushes to it", () => {
  const { repo, remote, colleague } = repoWithRemote({ files: { "CHANGELOG.md": "# Changes\n" } });
  for (const name of ["a", "b"])
    repo.session(name, `echo '- ${name}' >> CHANGELOG.md; touch ${name}`, "--check", "true");
  repo.gz("publish", "--passing");
  // To git, one empty file looks like another under a new name.
  repo.gz("exec", "a", "--", "touch", "a2");
  repo.gz("publish", "--passing");
  colleague().sh("git switch -q b; touch theirs; git add .; git commit -qm theirs; git push -q");
  repo.gz("exec", "b", "--", "touch", "b2");
  repo.gz("sync", "b");

  const { results } = repo.json("publish", "--passing");

  expect(results.map(({ outcome }) => outcome)).toEqual(["up-to-date", "pushed"]);
  expect(remote.sh("git ls-tree --name-only b | xargs")).toBe("CHANGELOG.md a a2 b b2 theirs");
  expect(remote.git("show", "b:CHANGELOG.md")).toBe("# Changes\n- a\n- b");
});

test.each([
  [
    "two remotes",
    "git remote add upstream https://forge.test/team/app; git remote set-url origin https://forge.test/me/app",
  ],
  [
    "a push URL",
    "git remote set-url origin https://forge.test/team/app; git remote set-url --push origin https://forge.test/me/app",
  ],
])("from a fork with %s, what needs another session waits until that is merged", (_, setUp) => {
  const { repo, remote: fork } = repoWithRemote({ files: { "CHANGELOG.md": "# Changes\n" } });
  repo.sh(`git clone -q --bare . ../project.git; ${setUp}`);
  repo.git("config", `url.${fork.dir}.insteadOf`, "https://forge.test/me/app");
  repo.git("config", `url.${repo.path("../project.git")}.insteadOf`, "https://forge.test/team/app");
  for (const name of ["a", "b"]) repo.session(name, `echo '- ${name}' >> CHANGELOG.md`, "--check", "true");

  expect(repo.json("publish", "--passing")).toMatchObject({
    results: [{ branch: "a", outcome: "pushed" }],
    skipped: [{ name: "b", error: { message: expect.stringContaining("from a fork cannot be stacked") } }],
  });
  repo.sh('git -C ../project.git fetch -q "$1" a:main; git pull -q ../project.git main', fork.dir);

  expect(repo.json("publish", "--passing")).toMatchObject({ results: [{ branch: "b" }], skipped: [] });
  expect(fork.git("show", "b:CHANGELOG.md")).toBe("# Changes\n- a\n- b");
});
