import { expect, test } from "vitest";
import { later } from "../../support/clock.ts";
import { eventually } from "../../support/scratch.ts";
import { repoWithShellAgent, until } from "./support.ts";

const names = ({ sessions }) => sessions.map(({ name }) => name);
const logged = (name) => `touch ${name}; echo ${name} >> CHANGELOG.md`;

test("phases run on merged work, land with their ticks, and only what is new or undone runs again", () => {
  const repo = repoWithShellAgent('check = "test ! -e bad"');
  const list = `## Phase 1\n- [ ] ${logged("a")}\n- [ ] ${logged("b")}\n## Phase 2\n- [ ] cat a b && ${logged("c")}
## Later\n- [ ] touch bad\n- [-] touch never\n`;
  repo.commit({ "TODO.md": list, "CHANGELOG.md": "# Changes\n" });
  const [a, b, c, bad] = names(repo.json("run", "--tasks", "TODO.md", "--attempts", "1"));
  repo.gz("wait", "--all");

  expect(repo.gz("list")).toMatch(
    /^Needs you \(1\):\n {2}touch-bad \(failure\)\n +The check command failed.*\n +gz-ia read touch-bad/,
  );
  expect(repo.gz("read")).toMatch(
    /^Session +touch-bad.*Task\n {2}touch bad\n.*Check: test ! -e bad\n {2}failed.*\+c\n/s,
  );
  expect(repo.json("read", a, b).reviews).toMatchObject([{ name: a }, { name: b, check: { status: "passed" } }]);
  const landing = repo.tryGz("get", "--passing", "--tick", "--delete");
  expect(landing.stdout.match(/^Integrated \S+/gm)).toEqual([a, b, c].map((name) => `Integrated ${name}`));
  expect(landing.stderr).not.toContain("Running");
  expect(repo.read("TODO.md")).toBe(list.replace(/\[ \](?! touch bad)/g, "[x]"));
  expect(repo.sh("sort CHANGELOG.md; git status --porcelain")).toBe("# Changes\na\nb\nc");

  // Unticked and in another order, after the trash has been emptied.
  repo.write("TODO.md", `- [ ] touch new\n${list.split("\n").reverse().join("\n")}`);
  const nextMonth = later(repo, { days: 31 });
  nextMonth.gz("prune");
  const { tasks, passedOver } = nextMonth.json("run", "--tasks", "TODO.md", "--dry-run");
  expect(tasks.map(({ name }) => name)).toEqual(["touch-new", bad]);
  expect(passedOver.filter(({ why }) => why === "it has landed")).toHaveLength(3);
  expect(nextMonth.json("run", "--tasks", "TODO.md", "--dry-run", "--again").tasks).toHaveLength(5);
});

test("sessions that tick neighbouring boxes land one by one, and one can be taken out again", () => {
  const repo = repoWithShellAgent();
  repo.commit({ "TODO.md": [1, 2, 3].map((n) => `- [ ] touch f${n}; sed -i '${n}s/. ]/[x]/' TODO.md\n`).join("") });
  expect(repo.tryGz("run", "--tasks", "TODO.md").stderr).toContain("There is no check");
  const [one, two, three] = names(repo.json("wait", "--all"));
  expect(repo.json("run", "--tasks", "TODO.md")).toMatchObject({ sessions: [], passedOver: { length: 3 } });
  expect(repo.json("sync", two, "nobody").results).toMatchObject([
    { outcome: "up-to-date" },
    { error: { code: "not-found" } },
  ]);

  repo.gz("get", one);
  expect(repo.json("show", two).change.merge).toBe("clean");
  repo.gz("get", two, three);
  repo.gz("undo", two);

  expect(repo.sh("cut -c3-5 TODO.md; ls f?")).toBe("[x]\n[ ]\n[x]\nf1\nf3");
});

test("a list with uncommitted lines is stopped, corrected, resumed and ticked", async () => {
  const repo = repoWithShellAgent("tick = true");
  repo.commit({ "TODO.md": "" });
  repo.write("TODO.md", `- [ ] touch a ~/began; ${until("go")}\r\n- [ ] touch b\r\n`);
  repo.gz("run", "--tasks", "TODO.md", "--jobs", "1", "--check", "false");
  await eventually(() => repo.has("../home/began"));
  repo.gz("kill", "--all");
  repo.open("go");
  expect(repo.json("resume", "--all", "--check", "true").sessions).toHaveLength(2);
  repo.gz("wait", "--all");

  repo.gz("get", "--passing");
  expect(repo.read("TODO.md")).toMatch(/^- \[x\] touch a.*\r\n- \[x\] touch b\r\n$/);
});

test("a task that never started behind a failure gives way to its new session", () => {
  const repo = repoWithShellAgent();
  repo.write("../todo.md", "## Step 1\ntest -e ~/mended; touch a\n## Step 2\ncp a b\n");
  repo.gz("run", "--tasks", "../todo.md");
  repo.gz("wait", "--all");
  repo.open("mended");
  repo.gz("run", "--tasks", "../todo.md");

  const { sessions } = repo.json("wait", "--all");
  expect(sessions.filter(({ name }) => name.startsWith("Step 2"))).toMatchObject([{ name: "Step 2", state: "done" }]);
});

test("a phase starts on the repaired work of tasks that conflict, and lands after them", () => {
  const script = `if grep -q '<<<<' f; then echo ab > f; echo >> ~/repairs; else eval "$(echo "$0" | head -1)"; fi`;
  const repo = repoWithShellAgent(
    `check = "true"\nproviders.fixer.command = ${JSON.stringify(["sh", "-c", script, "{prompt}"])}`,
  );
  repo.commit({ f: "\n" });
  repo.write("../todo.md", "Phase 1:\n- echo a > f\n- echo b > f\n\nPhase 2:\n- echo c >> f\n");
  repo.gz("run", "--tasks", "../todo.md", "-p", "fixer", "--jobs", "1");

  expect(repo.json("wait", "--all").sessions).toMatchObject(
    Array(3).fill({ state: "done", needs: { kind: "review" } }),
  );
  repo.gz("get", "--passing");
  expect([repo.read("f"), repo.read("../home/repairs")]).toEqual(["ab\nc\n", "\n"]);
});

test("a later phase starts on earlier work that was ticked, or that is only published or on another branch", () => {
  const repo = repoWithShellAgent();
  repo.sh("git clone -q --bare . ../remote.git; git remote add origin ../remote.git");
  repo.commit({ "TODO.md": "## Phase 1\n- [ ] touch one\n- [ ] touch two\n- [ ] touch three\n" });
  repo.git("push", "-q", "origin", "main");
  repo.gz("run", "--tasks", "TODO.md");
  repo.sh(`gz-ia wait --all; gz-ia get touch-one --tick --delete
    gz-ia publish touch-two; gz-ia get touch-three --into other`);
  repo.write("TODO.md", `${repo.read("TODO.md")}## Phase 2\n- [ ] ls one two three > all\n`);

  const { passedOver, sessions } = repo.json("run", "--tasks", "TODO.md");

  expect(passedOver.slice(-2).map(({ why }) => why)).toEqual(["it has been published", "it has landed on other"]);
  repo.tryGz("wait", "--all");
  expect(repo.json("show", sessions[0].id).state).toBe("done");
});

test("a later phase starts on what has landed and on what has not, and lands after that", () => {
  const repo = repoWithShellAgent('check = "true"');
  repo.commit({ "TODO.md": "## Phase 1\n- [ ] touch one # not ~~uno~~\n- [ ] touch two\n" });
  const [one] = names(repo.json("run", "--tasks", "TODO.md", "--no-train"));
  repo.gz("wait", "--all");
  repo.gz("get", one, "--tick", "--delete");
  expect(repo.read("TODO.md")).toContain("[x] touch one");
  repo.write("TODO.md", `${repo.read("TODO.md")}## Phase 2\n- [ ] ls one two > all\n`);

  const [last] = names(repo.json("run", "--tasks", "TODO.md", "--no-train"));
  repo.gz("wait", "--all");

  expect(repo.json("read", last).files).toMatchObject([{ path: "all" }]);
  repo.gz("get", "--passing", "--squash");
  expect(repo.git("show", "--format=", "--name-only")).toBe("all");
  expect(repo.read("all")).toBe("one\ntwo\n");

  repo.write("TODO.md", `## Phase 0\n- [ ] first\n${repo.read("TODO.md")}## Phase 3\n- [ ] last\n`);
  expect(repo.json("run", "--tasks", "TODO.md", "--dry-run").tasks).toMatchObject([{}, { follows: ["first"] }]);
});

test("a task whose landing was reset away is due again, unlike one that was amended or is on the branch left", () => {
  const repo = repoWithShellAgent();
  repo.write("../todo.md", ["a", "b", "c"].map((name) => `- echo ${name} > ${name}\n`).join(""));
  const [a, b, c] = names(repo.json("run", "--tasks", "../todo.md"));
  const due = () => repo.json("run", "--tasks", "../todo.md", "--dry-run").tasks.map(({ title }) => title);
  repo.sh(`gz-ia wait --all; git branch old; gz-ia get ${a} --squash; git commit -q --amend -m Reworded
    git tag kept; gz-ia get ${b} --delete; gz-ia get ${c}; git switch -q old`);
  expect(due()).toEqual([]);

  repo.sh("git switch -q main; git reset -q --hard kept");
  expect(due()).toEqual(["echo b > b", "echo c > c"]);
  repo.commit({ other: "\n" });
  expect(due()).toEqual(["echo b > b", "echo c > c"]);
});

test("sync combines neighbouring ticks and changelog lines", () => {
  const repo = repoWithShellAgent();
  repo.commit({ "TODO.md": "- [ ] a\n- [ ] b\n", "CHANGELOG.md": "# Changes\n" });
  repo.session("b", `${logged("b")}; sed -i '2s/. ]/[x]/' TODO.md`);
  repo.commit({ "TODO.md": "- [x] a\n- [ ] b\n", "CHANGELOG.md": "# Changes\na\n" });

  repo.gz("sync", "b");
  repo.gz("get", "b");

  expect(repo.sh("cat TODO.md; sort CHANGELOG.md")).toBe("- [x] a\n- [x] b\n# Changes\na\nb");
});
