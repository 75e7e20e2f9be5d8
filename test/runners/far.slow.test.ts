import * as fs from "node:fs";
import { describe, expect, test } from "vitest";
import { later } from "../support/clock.ts";
import { eventually, processesOf, scratchRepo } from "../support/scratch.ts";
import { configure, fsckWhenTidy, relayRepo } from "./support.ts";

const ON = ["--on", "far"];
/** Writes `first`, and `second` only once the file `go` is beside the repository. */
const inTwoSteps = (repo) => `echo 1 > first; until [ -e ${repo.root}/go ]; do sleep 0.1; done; echo 2 > second`;
const go = (repo) => repo.write(`${repo.root}/go`, "");

test("a session runs there, is read and integrated here, and its delete frees the far side", async () => {
  const repo = relayRepo();
  const script =
    'pwd; echo "$CARRIED_KEY/$OTHER_KEY" > seen; git add seen; git commit -qm seen; rm b.txt; ln -s a.txt link';
  const env = { CARRIED_KEY: "carried", OTHER_KEY: "kept" };
  const { stdout, status } = repo.run(["gz-ia", "run", ...ON, "--name", "s", "--", "sh", "-ec", script], { env });
  const { id, runner, state, change } = repo.json("show", "s");
  expect({ status, stdout, runner, state }).toEqual({
    status: 0,
    stdout: `${repo.there(id).dir}\n`,
    runner: "far",
    state: "done",
  });
  expect(change).toMatchObject({ files: 3, commits: 1 });
  expect(repo.gz("list")).toMatch(/RUNNER.*\n.* far /);
  expect(repo.run(["grep", "-rl", "CARRIED_KEY.:", repo.folder]).stdout).toBe("");

  repo.gz("get", "s", "--delete");
  expect([repo.read("seen"), repo.has("b.txt"), fs.readlinkSync(repo.path("link"))]).toEqual([
    "carried/\n",
    false,
    "a.txt",
  ]);
  expect(repo.git("log", "-1", "--format=%an", "--", "seen")).toBe("Developer");
  expect(repo.clone().sh("git worktree list | wc -l; git for-each-ref refs/gz-ia/trash refs/heads/harness")).toBe("1");
  await fsckWhenTidy(repo);
  repo.gz("uninstall");
  expect(fs.readdirSync(repo.folder)).toEqual([]);
});

test("a queued task goes back to its agent until the check passes there, and get --passing lands it", () => {
  const repo = relayRepo();
  configure(
    repo,
    `setup = "pwd > where"\n[providers.stepper]\ncommand = ["sh", "-c", "echo x >> count; echo did a step"]`,
  );
  repo.commit({ ".gitignore": "where\n" });
  repo.write(`${repo.root}/tasks.md`, "- count\n");
  const check = `grep -q ${repo.folder} where && test $(wc -l < count) = 2`;
  const [{ id }] = repo.json(
    "run",
    ...ON,
    "--tasks",
    `${repo.root}/tasks.md`,
    "-p",
    "stepper",
    "--check",
    check,
  ).sessions;
  repo.gz("wait", "--all");
  expect(repo.json("show", id)).toMatchObject({
    state: "done",
    finalMessage: "did a step",
    check: { status: "passed", attempts: 2 },
  });
  expect(repo.gz("logs", id, "--output")).toBe("did a step\ndid a step");
  expect(repo.events(id).flatMap(({ type, status }) => (type === "checked" ? status : []))).toEqual([
    "failed",
    "passed",
  ]);
  repo.gz("get", "--passing");
  expect(repo.read("count")).toBe("x\nx\n");
  expect(repo.clone().git("worktree", "list").split("\n")).toHaveLength(2);
});

describe("an edit in the mirror", () => {
  test("is carried over beside the runner's own, and so is a commit", () => {
    const repo = relayRepo({ files: { "a.txt": "1\n2\n3\n4\n5\n" } });
    const { id, path } = repo.json("new", ...ON);
    repo.at(path).sh("sed -i s/1/here/ a.txt; git commit -qam here; echo new > untracked");
    repo.there(id).sh("sed -i s/5/there/ a.txt; git commit -qam there");
    expect(repo.gz("exec", id, "--", "cat", "a.txt", "untracked")).toBe("here\n2\n3\n4\nthere\nnew");
    expect(repo.at(path).read("a.txt")).toBe("here\n2\n3\n4\nthere\n");
    expect(repo.git("log", "--format=%s", `harness/${id}`)).toMatch(/(?=[\s\S]*^here$)(?=[\s\S]*^there$)/m);
  });

  test("that clashes is refused, overwrites nothing, and its hint ends the clash", () => {
    const repo = relayRepo();
    const { id, path } = repo.json("new", ...ON);
    repo.at(path).write("a.txt", "here\n");
    repo.there(id).write("a.txt", "there\n");
    const { status, stderr } = repo.tryGz("exec", id, "--", "true");
    expect([status, repo.at(path).read("a.txt"), repo.there(id).read("a.txt")]).toEqual([3, "here\n", "there\n"]);
    expect(repo.json("read", id).warnings.join()).toContain("The runner may hold newer work");
    repo.sh(stderr.match(/Take it: (.*)/)[1]);
    expect(repo.gz("exec", id, "--", "cat", "a.txt")).toBe("there");
    expect(repo.json("show", id).runnerProblem).toBeUndefined();
  });

  test("is not imagined where this machine ignores or converts a file, and an ignored file is not overwritten", () => {
    const repo = relayRepo();
    const { id, path } = repo.json("new", ...ON);
    repo.git("config", "core.autocrlf", "input");
    repo.write(".git/info/exclude", ".harness\n*.log\n");
    repo.there(id).sh("printf 'dos\\r\\n' > dos.txt; echo kept > far.log");
    for (const _ of [1, 2]) repo.gz("exec", id, "--", "true");
    expect(repo.there(id).sh("cat dos.txt far.log")).toBe("dos\r\nkept");

    repo.at(path).write("mine.log", "mine\n");
    repo.there(id).write("mine.log", "theirs\n");
    expect(repo.json("show", id).runnerProblem).toContain("mine.log");
    expect(repo.at(path).read("mine.log")).toBe("mine\n");
  });
});

test("nothing but the session's own branch comes back, and no object that git would refuse", () => {
  const repo = relayRepo();
  const { id } = repo.json("new", ...ON);
  const refs = () => repo.git("for-each-ref", "refs/heads/main", "refs/tags", "refs/heads/other", "refs/stash");
  const before = refs();
  repo.there(id).sh("echo 1 > good; git add good; git commit -qm good");
  repo.clone().sh("git commit -q --allow-empty -m planted; git tag v1; git branch other");
  expect(repo.json("show", id).change.files).toBe(1);
  const bad = repo.there(id).sh(`
    commit=$(printf 'tree %s\\nparent %s\\nauthor A\\ncommitter A\\n\\nbad\\n' $(git rev-parse HEAD^{tree} HEAD) |
      git hash-object -t commit -w --literally --stdin)
    git update-ref HEAD $commit; echo $commit`);
  expect(repo.json("show", id)).toMatchObject({
    runnerProblem: expect.stringContaining("was not taken"),
    change: { commits: 1 },
  });
  expect(repo.run(["git", "cat-file", "-e", bad]).status).not.toBe(0);
  expect(refs()).toBe(before);
  repo.git("fsck", "--strict");
  repo.gz("exec", id, "--", "git", "reset", "-q", "HEAD~");
  expect(repo.json("show", id).runnerProblem).toBeUndefined();
});

test("out of reach, the mirrored work is listed and integrated, and the rest follows", async () => {
  const repo = relayRepo();
  const { id } = repo.session("s", inTwoSteps(repo), "-b", ...ON);
  await eventually(() => repo.json("show", id).change.files === 1);
  repo.cut();
  expect(repo.gz("list")).toMatch(/far, out of reach +working/);
  repo.gz("get", id);
  expect(repo.read("first")).toBe("1\n");
  go(repo);
  await eventually(() => repo.there(id).has("second"));
  repo.mend();
  repo.gz("wait", id);
  repo.gz("get", id);
  expect(repo.read("second")).toBe("2\n");
  expect(repo.events(id).filter(({ type }) => type === "started")).toHaveLength(1);
});

test("a job whose supervisor here is killed keeps its slot, and the queue goes on with no command typed", async () => {
  const repo = relayRepo();
  const flags = ["-b", "--jobs", "1", ...ON];
  const { id } = repo.session("one", `${inTwoSteps(repo)}; echo one >> ${repo.root}/order`, ...flags);
  repo.session("two", `echo two >> ${repo.root}/order`, ...flags);
  const ownerOf = () => JSON.parse(repo.read(`.harness/sessions/${id}.json`)).lifecycle.owner;
  const owner = ownerOf();
  const holdsLock = (pid) => repo.run(["ls", "-l", `/proc/${pid}/fd`]).stdout.includes(`owner-${owner}`);
  const supervisor = await eventually(() => {
    const holders = processesOf(repo.home).filter(holdsLock);
    // The other session's supervisor opens that lock too, for an instant.
    return holders.length === 1 && holders[0];
  });
  process.kill(supervisor, "SIGKILL");
  await eventually(() => ownerOf() !== owner);
  go(repo);
  await eventually(() => repo.has(`${repo.root}/order`) && repo.read(`${repo.root}/order`).includes("two"), 90_000);
  expect(repo.read(`${repo.root}/order`)).toBe("one\ntwo\n");
  expect(repo.json("show", id)).toMatchObject({ state: "done", change: { files: 2 } });
});

test.for([
  ["an agent", "run", "-p", "sh", "-i", "x"],
  ["a command", "run", "--", "sh", "-c", "touch new; echo ready >&2; sleep 1000; true"],
  ["a chat", "chat", "-p", "sh"],
])("Ctrl-C ends %s in the foreground, and keeps its work", async ([, command, ...rest]) => {
  const repo = relayRepo();
  configure(repo, '[providers.sh]\ncommand = ["sh", "-c", "touch new; echo ready >&2; sleep 1000; true"]');
  const run = repo.startGz([command, ...ON, "--json", ...rest]);
  await eventually(() => /^ready$/m.test(run.output.stderr), 90_000);
  run.child.kill("SIGINT");
  const { status, stdout } = await run.done;
  const { state, path } = JSON.parse(stdout);
  expect([status, state, repo.at(path).has("new")]).toEqual([130, "stopped", true]);
});

test("a delete out of reach frees the far side at the next contact, and keeps the work that it finds", async () => {
  const repo = relayRepo();
  const { id, path } = repo.session("s", "echo 1 > first", ...ON);
  repo.cut();
  repo.there(id).write("late", "2\n");
  expect(repo.tryGz("delete", id)).toMatchObject({ status: 0, stderr: expect.stringContaining("at the next contact") });
  expect(repo.tryGz("uninstall")).toMatchObject({
    status: 4,
    stderr: expect.stringMatching(/erase it for good.*--force/),
  });
  repo.mend();
  await eventually(() => repo.gz("list") !== null && !repo.there(id).has("."));
  repo.gz("restore", id);
  expect(repo.gz("exec", id, "--", "cat", "first", "late")).toBe("1\n2");
  expect(repo.at(path).read("late")).toBe("2\n");
});

test("a mirror that git clean has taken comes back with the runner's work, and not only its last checkpoint", () => {
  const repo = relayRepo();
  const { id, path } = repo.session("s", "echo 1 > first", ...ON);
  repo.there(id).write("first", "newer\n");
  repo.gz("list");
  repo.git("clean", "-qxdff");
  repo.gz("restore", id);
  expect(repo.at(path).read("first")).toBe("newer\n");
  expect(repo.gz("exec", id, "--", "cat", "first")).toBe("newer");
});

test("a runner that has lost its files gets the session again from the mirror", () => {
  const repo = relayRepo();
  const { id } = repo.session("s", "echo 1 > first; git add first", ...ON);
  fs.rmSync(repo.folder, { recursive: true });
  expect(repo.gz("exec", id, "--", "git", "status", "--short")).toBe("A  first");
});

test("a runner whose files were out of sight is asked again, also after a delete, and its newer work is kept", () => {
  const repo = relayRepo();
  const { id } = repo.json("new", ...ON);
  repo.there(id).write("a.txt", "newer\n");
  fs.renameSync(repo.folder, `${repo.folder}.away`);
  expect(repo.json("show", id).runnerProblem).toContain("does not have session");
  repo.gz("delete", id);
  repo.gz("restore", id);
  fs.rmSync(repo.folder, { recursive: true });
  fs.renameSync(`${repo.folder}.away`, repo.folder);
  expect(repo.gz("exec", id, "--", "cat", "a.txt")).toBe("newer");
});

test("a project's runner, and the files that copy lists, need trust", () => {
  const repo = relayRepo({ files: { ".gitignore": ".env\n", ".worktreeinclude": "\ufeff.env\r\n" } });
  repo.write(".env", "SECRET=1\n", 0o600);
  expect(repo.json("new", ...ON).error).toMatchObject({
    code: "untrusted",
    hints: [expect.stringContaining("gz-ia trust")],
  });
  expect(repo.run(["grep", "-rl", "SECRET=1", repo.folder]).stdout).toBe("");
  expect(repo.gz("trust")).toMatch(/copy to runner far.*\.env.*relay/);
  const { id } = repo.json("new", ...ON);
  expect(repo.gz("exec", id, "--", "stat", "-c", "%a %s", ".env")).toBe("600 9");
  repo.gz("delete", id);
  expect(repo.clone().has(".env")).toBe(false);

  repo.write(".gz-ia/config.toml", `runner = "theirs"\n[runners.theirs]\ncommand = ["touch", "${repo.root}/ran"]\n`);
  expect(repo.tryGz("new").status).toBe(4);
  repo.tryGz("doctor");
  expect(repo.has(`${repo.root}/ran`)).toBe(false);
  expect(repo.json("new", "--on", "local").runner).toBe(null);
});

test("what a runner lacks is named, by doctor too, and no session is left", () => {
  const repo = relayRepo();
  const bare = `${repo.root}/bare`;
  repo.sh(`mkdir ${bare}; ln -s "$(command -v sh)" ${bare}/sh`);
  configure(repo, `[runners.bare]\ncommand = ["env", "PATH=${bare}"]\nfolder = "${bare}/files"`);
  configure(repo, '[providers.absent]\ncommand = ["no-such-client"]');
  const errorOf = (...args) => repo.json(...args).error.message;
  expect(errorOf("new", "--on", "fra")).toBe('There is no runner named "fra".');
  expect(errorOf("new", ...ON, "--isolation", "none")).toContain("needs a worktree");
  expect(errorOf("run", ...ON, "-p", "absent", "-i", "x")).toContain("no-such-client, which runner far does not have");
  expect(errorOf("new", "--on", "bare")).toContain("Runner bare has no Node");
  fs.symlinkSync(process.execPath, `${bare}/node`);
  const findings = repo.json("doctor").findings.filter(({ topic }) => topic === "runner");
  expect(findings).toContainEqual(
    expect.objectContaining({ status: "error", message: "On runner bare: git is not installed." }),
  );
  expect(findings).toContainEqual(
    expect.objectContaining({ status: "ok", message: expect.stringMatching(/^far has git /) }),
  );
  expect(repo.json("list").sessions).toEqual([]);
});

test.for([
  ['ssh = "-oProxyCommand=x"', "a destination"],
  ['ssh = "a"\nimage = "b"', "one of ssh, image"],
  ['ssh = "a"\nmemory = "4g"', "a container"],
  ['shh = "a"', 'Did you mean "runners.x.ssh"'],
])("a runner with %s is refused", ([table, complaint]) => {
  const repo = scratchRepo();
  configure(repo, `[runners.x]\n${table}`);
  expect(repo.json("new").error).toMatchObject({ code: "bad-config", message: expect.stringContaining(complaint) });
});

test("uninstall names the ignored files that exist only on the runner, until their sessions are deleted", () => {
  const repo = relayRepo({ files: { ".gitignore": "*.log\n" } });
  const run = repo.session("run", "echo result > one.log", ...ON);
  const { id } = repo.json("new", ...ON);
  repo.there(id).write("two.log", "result\n");
  const { status, stderr } = repo.tryGz("uninstall");
  expect([status, stderr.match(/(?<=far:.*)\w+\.log/g)]).toEqual([4, ["one.log", "two.log"]]);
  repo.gz("delete", run.id, id);
  repo.gz("uninstall");
});

test("work that only the runner holds is kept for as long as its session is", () => {
  const repo = relayRepo();
  const { id } = repo.session("s", "git init -q nested; echo work > nested/file", ...ON);
  repo.gz("delete", id);
  repo.gz("restore", id);
  expect(repo.gz("prune")).not.toContain("changed nothing");

  const relay = `${repo.root}/relay`;
  repo.write(
    relay,
    repo.read(relay).replace("env -i", 'env -i GZ_IA_TEST_CLOCK_AHEAD_MS="$GZ_IA_TEST_CLOCK_AHEAD_MS"'),
    0o755,
  );
  const isKeptAfter = (days) => {
    const then = later(repo, { days });
    then.gz("prune");
    // The runner empties its trash whenever it frees a session.
    then.gz("delete", then.json("new", ...ON).id);
    return repo.clone().has(`.git/gz-ia/trash/${id}/files/nested/file`);
  };
  expect(isKeptAfter(40)).toBe(true);
  repo.gz("restore", id);
  repo.gz("delete", id);
  expect(isKeptAfter(40)).toBe(false);
});

test("an agent's final message is shown once, and still reaches a stdout that leads elsewhere", () => {
  const repo = relayRepo();
  configure(repo, '[providers.sh]\ncommand = ["sh", "-c", "echo FINAL"]');
  expect(repo.sh("gz-ia run --on far -p sh -i x 2>&1").match(/FINAL/g)).toHaveLength(1);
  expect(repo.gz("run", ...ON, "-p", "sh", "-i", "x")).toBe("FINAL");
});
