import { expect, test } from "vitest";
import { at, PROJECT, scratchRepo } from "../../support/scratch.ts";

const SOURCES = {
  "npm pack": 'npm pack --silent --pack-destination .. | tail -1 | sed "s|^|$PWD/../|"',
  "a git URL": 'echo "git+file://$PWD"',
};

const PROGRAM = `import { HarnessError, openHarness, type Session } from "gz-ia";
const sessions: Session[] = await (await openHarness({ dir: "../repo" })).listDeleted();
console.log(sessions[0]?.name, new HarnessError("conflict", "").exitStatus);`;

test.for(Object.keys(SOURCES))("it installs from %s, and runs outside its checkout", { timeout: 600_000 }, (source) => {
  const repo = scratchRepo();
  // npm keeps the caller's registry settings. Packing builds, so it is done on a copy.
  const npm = (folder, script, ...args) => {
    const result = at(`${repo.root}/${folder}`, process.env).run(["sh", "-ec", script, "sh", ...args], {
      timeout: 500_000,
    });
    expect(result, script).toMatchObject({ status: 0 });
    return result.stdout.trim();
  };
  const files = "package.json package-lock.json tsconfig.json .gitignore README.md LICENSE src scripts docs";
  repo.sh(
    `mkdir ../source ../app; cd "$1"; cp -R ${files} "$2"; cd "$2"; git init -q; git add -A; git commit -qm source`,
    PROJECT,
    `${repo.root}/source`,
  );
  repo.sh('ln -s "$1/node_modules" ../source/', PROJECT);
  repo.write("../app/package.json", '{"type": "module"}');
  npm("app", 'npm install --no-audit --no-fund --prefer-offline "$1"', npm("source", SOURCES[source]));
  repo.sh('rm -rf ../source; ln -sf "$PWD/../app/node_modules/.bin/gz-ia" ../bin/gz-ia');

  repo.sh(`gz-ia run --name fix -- sh -c 'echo hello > new.txt; ! git tag v1'
    gz-ia session read fix --stat; gz-ia session get fix --squash; gz-ia session delete fix`);
  expect(repo.git("show", "HEAD:new.txt")).toBe("hello");

  const app = repo.at("../app");
  app.write("program.ts", PROGRAM);
  const types = ["--types", "node", "--typeRoots", `${PROJECT}/node_modules/@types`];
  app.sh('"$@" --strict --module nodenext --target es2022 program.ts', `${PROJECT}/node_modules/.bin/tsc`, ...types);
  expect(app.sh("node program.js")).toBe("fix 3");
});

test("the demo runs", () => {
  const output = scratchRepo().sh('node "$1"', `${PROJECT}/scripts/demo.mjs`);

  expect(output).toMatch(/refused git push.*\+salad.*Integrated dessert.*salad\n\nfish\n\nsorbet/s);
  expect(output).toMatch(
    /repaired +cheese.*repaired +tart.*No check had to run.*Integrated tart.*souffle +cook +failed/s,
  );
});
