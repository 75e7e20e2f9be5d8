import { expect, test } from "vitest";
import { eventually, scratchRepo } from "../../support/scratch.ts";
import { inodeOf, newSession, SPARE } from "./support.ts";

test("a builder that was killed leaves nothing that a session would use", async () => {
  const repo = scratchRepo({ files: { ".gitattributes": "z filter=gate\n", a: "a", z: "z" } });
  repo.git("config", "filter.gate.smudge", 'if [ -n "$HOLD" ]; then touch "$HOLD"; sleep 60; fi; cat');
  const warm = repo.startGz(["warm"], { env: { HOLD: repo.path("../held") }, stdio: "ignore" });
  await eventually(() => repo.has("../held"));
  warm.child.kill("SIGKILL");
  await warm.done;
  expect(repo.has(SPARE)).toBe(false);
  expect(repo.json("warm").built).toBe(true);
  expect(newSession(repo).read("z")).toBe("z");
});

test("among thousands of folders, a package's new dependencies are still noticed", () => {
  const folders = Array.from({ length: 1001 }, (_, index) => [`folder-${index}/file`, ""]);
  const repo = scratchRepo({
    files: { ...Object.fromEntries(folders), "app/package.json": "{}", ".gitignore": "node_modules\n" },
  });
  repo.write("folder-7/node_modules/old.js", "old");
  repo.gz("warm");
  const spare = inodeOf(repo.path(`${SPARE}/node_modules/tree`));
  repo.write("app/node_modules/new.js", "new");

  const { path } = repo.json("new");

  expect(inodeOf(path)).toBe(spare);
  expect(repo.at(path).sh("cat folder-7/node_modules/old.js app/node_modules/new.js")).toBe("oldnew");
});
