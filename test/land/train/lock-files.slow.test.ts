import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { cargoManifest, developer, nodeDeveloper, publishCrate, publishWheel } from "../../support/registry.ts";
import { placesIn } from "./support.ts";

/** Two sessions each add a dependency. `meanwhile` publishes newer versions, which the repair must not take. */
function landBoth(repo, [one, two], check, meanwhile = () => {}) {
  repo.commit({ "notes.txt": "" });
  repo.session("one", one, "--check", "true");
  repo.session("two", two, "--check", "true");
  meanwhile();
  const { stdout, stderr } = repo.tryGz("train", "--json");
  expect(placesIn(JSON.parse(stdout)), stdout + stderr).toEqual(["one ready", "two repaired one"]);
  repo.gz("get", "--passing", "--check", check);
}

test.for([
  ["npm", "npm install", "node"],
  ["pnpm 10", "pnpm add", "node"],
  ["pnpm 12", "pnpm add", "node"],
  ["yarn 1", "yarn add", "node"],
  ["yarn 4", "yarn add", "yarn node"],
])("%s: two added dependencies land together, at the versions that were locked", async ([tool, add, node], t) => {
  const { repo, publish } = await nodeDeveloper(t, tool);
  repo.sh(`${add} first`);
  const check = `${node} -e 'for (const name of ["second", "third"]) assert.equal(require(name + "/package.json").version, "1.0.0")'`;
  landBoth(repo, [`${add} second`, `${add} third`], check, () => {
    for (const name of ["first", "second", "third"]) publish(name, "1.1.0");
    repo.sh("rm -rf ~/.npm ~/.cache ~/.yarn");
  });
  expect(repo.sh("cat *lock*")).not.toMatch(/1\.1\.0|<<<</);
});

test("Cargo: two added dependencies land together, at the versions that were locked", async (t) => {
  needs(t, "cargo", "cc");
  const world = await developer(t, { "Cargo.toml": `${cargoManifest("app")}\n[dependencies]\n`, "src/lib.rs": "" });
  const publish = (version) => ["second", "third"].map((name) => publishCrate(world, name, version));
  publish("1.0.0");
  world.repo.sh("cargo generate-lockfile");
  landBoth(world.repo, ["cargo add second", "cargo add third"], "cargo fetch --locked", () => publish("1.1.0"));
  expect(world.repo.read("Cargo.lock")).toMatch(/"second"\nversion = "1.0.0".*"third"\nversion = "1.0.0"/s);
});

test("uv: two added dependencies land together, at the versions that were locked", async (t) => {
  needs(t, "uv", "python");
  const pyproject = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = []\n';
  const { repo, registry, url } = await developer(t, { "pyproject.toml": pyproject });
  const publish = (version) => ["second", "third"].map((name) => publishWheel(registry, name, version, ""));
  publish("1.0");
  Object.assign(repo.env, { UV_DEFAULT_INDEX: `${url}/simple`, UV_PYTHON_DOWNLOADS: "never", UV_NO_CACHE: "1" });
  repo.sh("uv sync");
  landBoth(repo, ["uv add second", "uv add third"], ".venv/bin/python -c 'import second, third'", () => publish("1.1"));
  expect(repo.read("uv.lock")).toMatch(/"second"\nversion = "1.0".*"third"\nversion = "1.0"/s);
});

test("Go: two added modules land together", async (t) => {
  needs(t, "go", "python");
  const { repo, registry } = await developer(t, {
    "go.mod": "module app\n\ngo 1.21\n",
    "main.go": "package main\n\nfunc main() {}\n",
  });
  for (const name of ["second", "third"]) {
    const [module, at] = [`example.test/${name}`, `example.test/${name}@v1.0.0`];
    for (const path of [`${at}/go.mod`, `${module}/@v/v1.0.0.mod`]) registry.write(path, `module ${module}\n`);
    registry.write(`${at}/it.go`, `package ${name}\n`);
    registry.write(`${module}/@v/v1.0.0.info`, '{"Version": "v1.0.0"}');
    const zip =
      "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], 'w'); [z.write(f) for f in sys.argv[2:]]; z.close()";
    registry.sh('python -c "$1" "$2/@v/v1.0.0.zip" "$3/go.mod" "$3/it.go"', zip, module, at);
  }
  Object.assign(repo.env, {
    GOPROXY: `file://${registry.dir}`,
    GOSUMDB: "off",
    GOFLAGS: "-modcacherw",
    GOTOOLCHAIN: "local",
  });
  const add = (name) =>
    `printf 'package main\\nimport _ "example.test/${name}"\\n' > ${name}.go; go get example.test/${name}@v1.0.0`;
  landBoth(repo, [add("second"), add("third")], "go list -mod=readonly -deps .");
  expect(repo.read("go.sum").match(/^\S+/gm)).toEqual(
    ["second", "second", "third", "third"].map((name) => `example.test/${name}`),
  );
});
