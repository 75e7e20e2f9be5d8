import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index);
const together = (repo, commands) => Promise.all(commands.map((args) => repo.startGz(args).done));

test("simultaneous gets take turns", async () => {
  const repo = scratchRepo();
  const sessions = numbers(6).map((index) => repo.session(`s${index}`, `echo x > ${index}.new`));

  const results = await together(
    repo,
    sessions.map(({ id }, index) => ["get", id, ...(index % 2 ? ["--squash"] : [])]),
  );

  expect(results.filter(({ status }) => status !== 0)).toEqual([]);
  expect(repo.sh("git status --porcelain; git ls-files '*.new' | wc -l").trim()).toBe("6");
});

test("get, delete and prune racing with each other and with the developer lose nothing", async () => {
  const repo = scratchRepo();
  const sessions = numbers(5).map((index) => repo.session(`s${index}`, `echo ${index} > ${index}.new`));
  // The developer tries again when git says that its index is locked, as they would.
  const developer = `for n in 1 2 3 4 5 6 7 8; do
    until echo $n > dev$n.txt && git add dev$n.txt && git commit -qm "developer $n"; do sleep 0.1; done; sleep 0.2
  done`;

  const commands = sessions.flatMap(({ id }) => [["get", id], ["prune"], ["delete", id]]);
  const racing = together(repo, commands);
  repo.sh(developer);
  const results = await racing;

  const unexpected = results.filter(({ status, stderr }) => ![0, 4].includes(status) && !/been deleted/.test(stderr));
  expect(unexpected).toEqual([]);
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(repo.git("log", "--format=%s", "--grep=^developer").split("\n")).toHaveLength(8);
  for (const [index, { id }] of sessions.entries()) {
    repo.gz("restore", id);
    repo.gz("get", id);
    expect(repo.read(`${index}.new`)).toBe(`${index}\n`);
  }
  expect(repo.sh("cat dev*.txt")).toBe("1\n2\n3\n4\n5\n6\n7\n8");
});

test("a run that ends while git's refs are locked waits for them, and is written down as it ended", () => {
  const repo = scratchRepo();
  // Without the variable the job is not the run's, and outlasts it.
  const hold = `export lock=$GZ_IA_BASE/.git/packed-refs.lock; touch "$lock" new.txt
    env -u GZ_IA_RUN sh -c '(sleep 3; rm "$lock") >/dev/null 2>&1 &'`;

  expect(repo.session("job", hold)).toMatchObject({ state: "done", exitCode: 0 });
  expect(repo.git("for-each-ref", "refs/gz-ia/baseline")).toBe("");
});
