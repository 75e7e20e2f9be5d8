import { expect, test } from "vitest";
import { placesIn, trainRepo } from "./support.ts";

const stateOf = (repo) => repo.sh("git for-each-ref refs/heads/main; git status --porcelain; git ls-files --stage");
const conflicting = (repo) => {
  repo.task("a", "sed -i s/one/one-a/ code.txt; echo '- a' >> CHANGELOG.md");
  repo.task("b", "sed -i s/one/one-b/ code.txt; echo '- b' >> CHANGELOG.md; touch b");
};

test("a list ends with a train, whose repairs land in the morning with no check run, and one undo takes it back", () => {
  const repo = trainRepo();
  const tasks = {
    a: "sed -i s/one/one-a/ code.txt; echo '- a' >> CHANGELOG.md",
    b: "sed -i s/one/one-b/ code.txt; echo '- b' >> CHANGELOG.md",
    l: "touch left",
    r: "touch right",
  };
  for (const [name, script] of Object.entries(tasks))
    repo.write(`../tasks/${name}.md`, `---\nname: ${name}\n---\n${script}`);
  repo.write(
    "../home/repair",
    "if grep -q '^<<<' code.txt; then printf 'one-a-b\\ntwo\\n' > code.txt; else touch peace; fi",
  );
  const before = stateOf(repo);
  repo.gz("run", "--tasks", "../tasks");
  const { sessions } = repo.json("wait", "--all");

  expect([sessions.map(({ name }) => name).sort(), stateOf(repo)]).toEqual([["a", "b", "l", "r"], before]);
  expect(repo.read("../home/repair-prompts")).toMatch(
    /code.txt.*one-b.*one-a.*together they fail.*touch right.*touch left/s,
  );
  const overnight = repo.runs();
  const train = repo.json("train");
  expect([placesIn(train), train.runs]).toEqual([["a ready", "b repaired a", "l ready", "r repaired l"], 0]);
  expect(repo.gz("read", "b")).toMatch(/Resolve the conflicts of b in code.txt.*\+one-a-b/s);
  expect(repo.gz("diff", "b")).not.toContain("one-a");

  expect(repo.gz("get", "--passing")).toMatch(/With a repair: Make r work with l/);
  expect([repo.runs(), repo.git("rev-parse", "HEAD^{tree}")]).toEqual([
    overnight,
    repo.git("rev-parse", `${train.commit}^{tree}`),
  ]);
  expect(repo.sh("cat code.txt CHANGELOG.md; ls peace")).toBe("one-a-b\ntwo\n# Changes\n- a\n- b\npeace");
  expect(repo.git("log", "--first-parent", "--format=%s").split("\n")).toHaveLength(8);
  expect(repo.git("log", "-p")).not.toContain("<<<<");
  expect(repo.json("list").sessions.map(({ state }) => state)).toEqual(Array(4).fill("integrated"));
  expect(repo.json("get", "--passing").results).toEqual([]);
  repo.gz("undo");
  expect(stateOf(repo)).toBe(before);
  expect(repo.json("get", "--passing", "--squash").results).toHaveLength(4);
  expect(repo.runs()).toEqual(overnight);
});

test("sessions ride in the order of their list, also after a second turn, and each after what it builds on", () => {
  const repo = trainRepo();
  const tasks = { a: "", b: "after: [a]", c: "after: [d]", d: "" };
  for (const [name, after] of Object.entries(tasks))
    repo.write(`../tasks/${name}.md`, `---\nname: ${name}\n${after}\n---\ntouch ${name}; exit`);
  repo.gz("run", "--tasks", "../tasks", "--no-train");
  repo.gz("wait", "--all");
  repo.gz("resume", "a", "-i", "Look again");

  expect(placesIn(repo.json("train", "--dry-run"))).toEqual(["a ready", "b ready", "d ready", "c ready"]);
});

test("what cannot be repaired is left out with its followers, is asked for once, and the rest land", () => {
  const repo = trainRepo();
  conflicting(repo);
  repo.task("follower", "touch follower", "--after", "b");
  repo.task("c", "touch c");
  const { status, stdout } = repo.tryGz("train", "--json");
  expect([status, placesIn(JSON.parse(stdout))]).toEqual([
    3,
    ["a ready", "c ready", "b conflicts a", "follower held b"],
  ]);
  expect(repo.json("show", "b").needs).toEqual({
    kind: "conflict",
    text: expect.stringMatching(/with a in code.txt.*changed nothing/),
  });

  const prompts = repo.read("../home/repair-prompts");
  expect([repo.tryGz("train").status, repo.tryGz("get", "--passing").status]).toEqual([3, 3]);
  expect([repo.read("../home/repair-prompts"), repo.git("ls-files")]).toEqual([prompts, "CHANGELOG.md\nc\ncode.txt"]);
});

test("a repair is void once either side changes, and neither needs it to land alone", () => {
  const repo = trainRepo();
  conflicting(repo);
  repo.write("../home/repair", "printf 'one-a-b\\ntwo\\n' > code.txt");
  expect(placesIn(repo.json("train"))).toEqual(["a ready", "b repaired a"]);
  expect(placesIn(repo.json("train", "--except", "a"))).toEqual(["b ready"]);
  repo.gz("drop", "a", "--", "CHANGELOG.md");
  expect(placesIn(repo.json("train", "--no-repair"))).toEqual(["a ready", "b conflicts a"]);
  const before = repo.runs().length;
  repo.gz("get", "--passing", "--except", "a");
  expect([repo.read("code.txt"), repo.runs().length]).toEqual(["one-b\ntwo\n", before]);
});

test("a repair that leaves markers, or weakens the check, is not taken", () => {
  const repo = trainRepo({ "check.sh": "test ! -e left || test ! -e right\n" }, "sh check.sh");
  conflicting(repo);
  repo.task("l", "touch left");
  repo.task("r", "touch right");
  repo.write("../home/repair", "if grep -q '^<<<' code.txt; then touch other; else echo true > check.sh; fi");
  const whys = repo.json("train").sessions.flatMap(({ why }) => why ?? []);
  expect(whys).toEqual([expect.stringContaining("markers are left in code.txt"), expect.stringContaining("check.sh")]);
});

test("after a commit on the branch one check runs, and a session that breaks with what landed has failed", () => {
  const repo = trainRepo();
  repo.task("l", "touch left");
  repo.task("c", "touch c");
  repo.gz("train");
  repo.commit({ mine: "mine" });
  const before = repo.runs().length;
  repo.gz("get", "--passing");
  expect(repo.runs().slice(before)).toEqual([repo.git("rev-parse", "HEAD^{tree}")]);

  repo.gz("undo");
  repo.task("r", "touch right");
  expect(repo.tryGz("get", "--passing").status).toBe(5);
  expect([repo.has("left"), repo.has("right"), repo.json("show", "r").check.status]).toEqual([true, false, "failed"]);
});

test("two trains at once check once", async () => {
  const repo = trainRepo();
  repo.task("a", "touch a");
  repo.task("b", "touch b");
  const results = await Promise.all([1, 2].map(() => repo.startGz(["train", "--json"]).done));
  expect(results.map(({ stdout }) => JSON.parse(stdout).runs).sort()).toEqual([0, 1]);
});
