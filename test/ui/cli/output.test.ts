import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { openTerminal } from "../../support/terminal.ts";

const ESCAPE = "\x1b";

test.for([
  [["show", "nope"], 1, "not-found"],
  [["restore", "nope"], 1, "not-found"],
  [["lisst"], 2, "usage"],
  [["list", "--nope"], 2, "usage"],
  [["get"], 2, "usage"],
  [["run"], 2, "usage"],
  [["run", "-p", "nope", "-i", "x"], 2, "usage"],
  [["run", "--prompt-file", "missing.md"], 2, "usage"],
  [["resume", "--all", "--no-sandbox"], 2, "usage"],
  [["new", "--base", "--all"], 2, "usage"],
  [["new", "--name", "a\nb"], 2, "usage"],
  [["new", "--network", "https://example.com/"], 2, "usage"],
  [["prune", "--older-than", "soon"], 2, "usage"],
  [["list", "--dir", "missing"], 2, "usage"],
])("gz-ia %j exits %i, with a hint, as text or as one JSON document", ([args, status, code]) => {
  const repo = scratchRepo();

  expect(repo.tryGz(...args)).toMatchObject({
    status,
    stdout: "",
    stderr: expect.stringMatching(/^error: .*\n(.*\n)* {2}\S/),
  });
  const { error } = repo.json(...args);
  expect(error).toMatchObject({
    code,
    message: expect.any(String),
    hints: expect.arrayContaining([expect.any(String)]),
  });
  expect(repo.has(".harness")).toBe(false);
});

test("a closed pipe ends a command quietly", () => {
  const repo = scratchRepo();
  repo.session("job", "seq 200000 > long.txt");

  for (const command of ["diff job", "read job", "read job --json", "logs job"]) {
    // The events fit in the pipe, so their reader has to be gone before they are written.
    const reader = command === "logs job" ? "true" : "head -c 1 >/dev/null";
    const result = repo.run(["bash", "-c", `gz-ia ${command} | ${reader}; exit \${PIPESTATUS[0]}`]);
    expect(result, command).toMatchObject({ status: 0, stderr: "" });
  }
});

test("an agent's escape codes reach no terminal, through any command", () => {
  const repo = scratchRepo();
  const script = 'printf "%s\\n" "$1" | tee "$1.txt"; git add .; git commit -qm "$1"';
  repo.gz("run", "-b", "--name", "job", "--", "sh", "-ec", script, "sh", `${ESCAPE}]0;title\x07\u009b2J`);
  repo.gz("wait", "job");

  const commands = [["list"], ["show", "job"], ["read", "job"], ["logs", "job"], ["logs", "job", "--output"]];
  for (const args of [
    ...commands,
    ["read", "job", "--json"],
    ["get", "job", "--dry-run"],
    ["get", "job", "--squash"],
  ]) {
    const { status, stdout, stderr } = repo.tryGz(...args);
    expect(status).toBe(0);
    for (const control of [ESCAPE, "\x07", "\u009b"]) expect(stdout + stderr, args.join(" ")).not.toContain(control);
  }
  expect(repo.git("log", "-1", "--format=%B")).not.toContain(ESCAPE);
});

test("on a terminal the diff has the user's pager and colours, and NO_COLOR is obeyed", async (t) => {
  const repo = scratchRepo();
  repo.session("job", `printf '\\033[5mnew\\n' > a.txt`);
  repo.git("config", "core.pager", "sed s/^/paged:/");
  repo.git("config", "color.diff.new", "magenta");
  const terminal = openTerminal(t, repo, ["sh"]);

  terminal.type("gz-ia diff job\n");
  await terminal.shows("paged:+\\x1b[5mnew");
  expect(terminal.screen("-e")).toContain(`${ESCAPE}[35m+`);

  terminal.type("clear; NO_COLOR=1 gz-ia read job; NO_COLOR=1 gz-ia list\n");
  await terminal.shows("MERGE");
  expect(terminal.screen("-e")).not.toContain(ESCAPE);
});

test("the list fits the terminal's width", async (t) => {
  const repo = scratchRepo();
  repo.gz("run", "--", "sh", "-c", `echo x > a.txt # ${"a long task 長い ".repeat(10)}`);
  repo.commit({ "a.txt": "ours\n" });

  const screen = await openTerminal(t, repo, ["sh", "-c", "gz-ia list; sleep 600"], { columns: 64 }).shows("conflict");

  expect(screen.trim().split("\n").slice(-2)).toEqual([
    expect.stringContaining("MERGE"),
    expect.stringMatching(/….*1 conflict/),
  ]);
});

test("a command has the terminal as if run directly, and gets one Ctrl-C once", async (t) => {
  const repo = scratchRepo();
  const script = `let count = 0;
    process.on("SIGINT", () => { count++; setTimeout(() => process.exit(40 + count), 1000); });
    require("fs").writeFileSync("/dev/tty", "columns:" + process.stdout.columns); setInterval(() => {}, 1000);`;
  repo.write("../agent.cjs", script);
  const terminal = openTerminal(t, repo, ["sh"]);

  terminal.type(`gz-ia run -- node ${repo.path("../agent.cjs")}; echo status:$?\n`);
  await terminal.shows("columns:80");
  terminal.press("C-c");

  await terminal.shows("status:41");
});

test("a background run survives its terminal closing", async (t) => {
  const repo = scratchRepo();
  const script = 'until test -e "$HOME/go"; do sleep 0.1; done; echo x > x.txt';
  const terminal = openTerminal(t, repo, ["sh"]);
  terminal.type(`gz-ia run -b --name job -- sh -c '${script}'\n`);
  await terminal.shows("running in the background");

  terminal.tmux("kill-server");
  repo.write(`${repo.home}/go`, "");

  expect(repo.json("wait", "job").sessions).toMatchObject([{ state: "done", change: { files: 1 } }]);
});

test("output that cannot be written is a failure", () => {
  const repo = scratchRepo();
  repo.session("job", "seq 200000 > long.txt");

  for (const script of ["gz-ia list --json >/dev/full", "trap '' XFSZ; ulimit -f 2000; gz-ia read job >../review"])
    expect(repo.run(["sh", "-c", script]), script).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error: /),
    });
});
