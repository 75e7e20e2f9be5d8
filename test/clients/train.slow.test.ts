import { expect, test } from "vitest";
import { placesIn } from "../land/train/support.ts";
import { repoWithClients } from "./offline.ts";

const CHECK = "echo run >> ~/runs; ! grep -q '^<<<' *.txt && { test ! -e left || test ! -e right || test -e peace; }";

test("of twelve tasks for a real client, eleven land with one command, and no check runs in the morning", async (t) => {
  const repo = await repoWithClients(t, {
    files: {
      ".gitignore": "node_modules\n",
      "package.json": '{"name": "app"}\n',
      "code.txt": "one\n",
      "colour.txt": "red\n",
      ...Object.fromEntries(
        ["x", "y"].map((name) => [`vendor/${name}/package.json`, `{"name": "${name}", "version": "1.0.0"}`]),
      ),
    },
  });
  repo.sh("npm install --offline --no-audit");
  repo.commit({});
  const tasks = {
    "code-a": "sed -i s/one/one-a/ code.txt",
    "code-b": "sed -i s/one/one-b/ code.txt",
    "add-x": "npm install --offline --no-audit ./vendor/x",
    "add-y": "npm install --offline --no-audit ./vendor/y",
    left: "touch left",
    right: "touch right",
    green: "echo green > colour.txt",
    blue: "echo blue > colour.txt",
    ...Object.fromEntries([1, 2, 3, 4].map((number) => [`plain-${number}`, `touch plain-${number}`])),
  };
  // A repair's prompt ends with the other session's task, so that task's script must make the repair too.
  const repair = "if grep -q '^<<<' code.txt; then echo one-a-b > code.txt; elif test -e right; then touch peace; fi";
  for (const [index, [name, work]] of Object.entries(tasks).entries()) {
    const shell = `if git log -1 --format=%s | grep -q clashes; then ${repair}; else ${work}; fi`;
    repo.write(`../tasks/${10 + index}.md`, `---\nname: ${name}\n---\n${repo.script({ shell }).prompt}`);
  }

  repo.gz("run", "--tasks", "../tasks", "-p", "claude", "--perm", "autonomous", "--no-sandbox", "--check", CHECK);
  expect(repo.run(["gz-ia", "wait", "--all", "--json"], { timeout: 800_000 }).stdout).toContain("plain-4");

  const overnight = repo.read("../home/runs");
  expect(placesIn(repo.json("train")).filter((place) => !place.endsWith("ready"))).toEqual([
    "code-b repaired code-a",
    "add-y repaired add-x",
    "right repaired left",
    "blue conflicts green",
  ]);
  const { results } = repo.json("get", "--passing");
  expect(results.filter(({ outcome }) => outcome === "integrated")).toHaveLength(11);
  expect(repo.read("../home/runs")).toBe(overnight);
  expect(repo.sh("npm ci --offline --no-audit >/dev/null; ls node_modules; cat code.txt colour.txt")).toBe(
    "x\ny\none-a-b\ngreen",
  );
}, 900_000);
