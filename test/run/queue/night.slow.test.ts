import { expect, test } from "vitest";
import { PROVIDERS, repoWithClients } from "../../clients/offline.ts";
import { eventually, processesOf } from "../../support/scratch.ts";
import { mostAtOnce } from "./support.ts";

const AUTONOMOUS = ["-m", "autonomous", "--no-sandbox"];
const byName = (repo) => Object.fromEntries(repo.json("list").sessions.map((session) => [session.name, session]));
const configure = (repo, toml) => repo.write("../home/.config/gz-ia/config.toml", `spare = false\n${toml}`);
const notices = (repo) =>
  repo.has("../home/events")
    ? repo
        .read("../home/events")
        .split("\n")
        .slice(0, -1) // The last line may be unfinished.
        .map((line) => JSON.parse(line))
    : [];

test("twelve tasks, three at a time, each end in the right state with their work kept", {
  timeout: 600_000,
}, async (t) => {
  const repo = await repoWithClients(t);
  configure(repo, 'notify = "cat >> ~/events"');
  const scripts = {};
  const write = (name) => ({ shell: `echo ${name} > ${name}.txt` });
  const task = (name, fields, ...steps) => {
    scripts[name] = repo.script(write(name), ...steps);
    const header = Object.entries({ name, check: `test -s ${name}.txt`, ...fields });
    const yaml = header.map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`).join("");
    repo.write(`../tasks/${Object.keys(scripts).length}.md`, `---\n${yaml}---\n${scripts[name].prompt}\n`);
  };
  const fix = repo.script({ shell: "touch fixed.txt" });
  task("limited", { provider: "codex" }, { refuse: "usage", seconds: 20 });
  task("killed", { provider: "claude" }, { shell: "test -e ~/go || sh -c ': > ~/kill-now; exec sleep 600'" });
  task("hangs", { provider: "claude" }, { hang: true });
  task("second", { provider: "claude", check: `test -e fixed.txt || { echo "FAIL ${fix.prompt}"; exit 1; }` });
  task("never", { provider: "codex", check: "false" });
  task("follows", { provider: "claude", after: "second", check: "test -e fixed.txt" });
  task("behind", { provider: "claude", after: "never" });
  for (const provider of PROVIDERS) task(provider, { provider });
  task("last", { provider: "codex" });

  repo.gz("run", "--tasks", "../tasks", "--jobs", "3", "--attempts", "2", "--idle-timeout", "60s", ...AUTONOMOUS);

  const { session: paused } = await eventually(() => notices(repo).find(({ type }) => type === "paused"), 120_000);
  expect(paused).toMatchObject({ name: "limited", state: "paused", stopReason: "limit" });
  scripts.limited.rewrite({ shell: "touch after-limit.txt" });
  await eventually(() => repo.has("../home/kill-now"), 120_000);
  const { id } = repo.json("show", "killed");
  const family = processesOf(repo.home).filter((pid) =>
    repo.run(["cat", `/proc/${pid}/environ`]).stdout.includes(`GZ_IA_SESSION=${id}`),
  );
  // `ps` passes over a process that has ended meanwhile.
  const supervisors = repo
    .run(["ps", "-o", "ppid=", "-p", family.join()])
    .stdout.match(/\d+/g)
    .map(Number)
    .filter((pid) => !family.includes(pid) && processesOf(repo.home).includes(pid));
  expect(supervisors).toHaveLength(1);
  repo.run(["kill", "-KILL", ...[...supervisors, ...family].map(String)]);
  await eventually(() => repo.json("show", "killed").stopReason === "interrupted");
  expect(repo.gz("list")).toMatch(/^Needs you.*\n +killed [\s\S]*\nID.*\n.*killed .*interrupted/);
  repo.write("../home/go", "");
  expect(repo.json("resume", "--all").sessions).toMatchObject([{ name: "killed" }]);

  await repo.startGz(["wait", "--all"]).done;

  const sessions = byName(repo);
  const passed = (attempts) => ({ state: "done", stopReason: null, check: { status: "passed", attempts } });
  expect(sessions).toMatchObject({
    ...Object.fromEntries([...PROVIDERS, "limited", "killed", "follows", "last"].map((name) => [name, passed(1)])),
    second: passed(2),
    never: { state: "failed", exitCode: 5, check: { status: "failed", attempts: 2 } },
    hangs: { state: "stopped", stopReason: "idle", check: null },
    behind: { state: "stopped", finalMessage: expect.stringContaining("never failed its check") },
  });
  const started = Object.values(sessions).filter(({ name }) => name !== "behind");
  for (const { name, path } of started) expect(repo.read(`${path}/${name}.txt`)).toBe(`${name}\n`);
  expect(repo.has(`${sessions.limited.path}/after-limit.txt`)).toBe(true);
  // The first turn's call is still in what the model is sent, so each went on in its own conversation.
  for (const name of ["limited", "killed"])
    expect(scripts[name].request()).toMatch(new RegExp(`> ${name}.txt.*was interrupted`));
  const events = Object.fromEntries(started.map(({ name, id }) => [name, repo.events(id)]));
  const wentOn = events.limited.findLast(({ type }) => type === "started").time;
  expect(wentOn >= paused.resumeAt).toBe(true);
  // The run that was killed wrote down no end, so it is counted only from when it went on.
  events.killed = events.killed.slice(events.killed.findLastIndex(({ type }) => type === "started"));
  const spans = Object.values(events).flatMap((own) =>
    own
      .filter(({ type }) => type === "started" || type === "exited")
      .filter(({ type }, index, all) => type !== all[index - 1]?.type),
  );
  spans.sort((one, other) => one.time.localeCompare(other.time));
  expect(mostAtOnce(spans.map(({ type }) => (type === "started" ? "+" : "-")))).toBe(3);
  expect(repo.gz("list")).toMatch(/12 sessions: .*checks: 9 passed, 1 failed; cost: /);
  await eventually(() => notices(repo).some(({ type }) => type === "queue-empty"));
});

test("a failed login holds its provider's tasks and no other's, until resume --all", async (t) => {
  const repo = await repoWithClients(t);
  configure(repo, '[providers.other]\ncommand = ["touch", "new.txt"]');
  const model = repo.script({ refuse: "login" });
  for (const name of ["a", "b"]) repo.write(`../tasks/${name}.md`, model.prompt);
  repo.write("../tasks/c.md", "---\nprovider: other\n---\nAnything");

  repo.gz("run", "--tasks", "../tasks", "--jobs", "1", "-p", "claude", ...AUTONOMOUS);

  expect(repo.json("wait", "c").sessions).toMatchObject([{ state: "done" }]);
  expect(byName(repo)).toMatchObject({ a: { exitCode: 1 }, b: { state: "queued" } });
  expect(repo.gz("list")).toMatch(/The queue waits for a login to claude\..*resume --all/);
  model.rewrite({ shell: "touch new.txt" });
  repo.gz("resume", "--all");
  expect(repo.json("wait", "--all").sessions).toMatchObject(Array(3).fill({ state: "done" }));
});
