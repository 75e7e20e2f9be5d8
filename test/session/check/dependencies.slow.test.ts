import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { developer, nodeDeveloper, publishWheel } from "../../support/registry.ts";
import { scratchRepo } from "../../support/scratch.ts";

/** Runs a script as a session's work, then a check on it. Gives the check's status, and all that was printed. */
function checked(repo, name, script, check, ...flags) {
  repo.session(name, script, ...flags);
  const { status, stdout, stderr } = repo.tryGz("check", name, "--command", check);
  return { status, said: stdout + stderr };
}

const passes = { status: 0, said: expect.any(String) };
const passesWarm = { status: 0, said: expect.not.stringContaining("Running install") };

test.for([
  ["npm", "npm install", "npm uninstall", "node"],
  ["pnpm 10", "pnpm add", "pnpm remove", "node"],
  ["pnpm 12", "pnpm add", "pnpm remove", "node"],
  ["yarn 1", "yarn add", "yarn remove", "node"],
  ["yarn 4", "yarn add", "yarn remove", "yarn node"],
])(
  "%s: a check has the packages that the session's lock file names, and no others",
  async ([tool, add, remove, node], t) => {
    const { repo } = await nodeDeveloper(t, tool);
    repo.sh(`${add} first@1.0.0`);
    repo.commit({});
    const loads = (name) => `${node} -e 'require("${name}")' 2>/dev/null`;
    // Plug'n'Play has no folder to copy.
    expect(checked(repo, "same", "touch new", loads("first"))).toEqual(tool === "yarn 4" ? passes : passesWarm);

    const swap = `${add} second@1.0.0; ${remove} first`;
    const swapped = `${loads("second")} && ! ${loads("first")}`;
    expect(checked(repo, "swap", swap, swapped)).toEqual(passes);
    expect(repo.json("read", "swap").warnings).toContain("New dependency in package.json: second.");
    const got = repo.tryGz("get", "swap");
    expect(got.stdout + got.stderr).toContain("update your dependencies");

    // The next day, the developer has still not installed.
    expect(checked(repo, "later", "touch newer", swapped)).toEqual(passes);
  },
);

test("the install runs in the sandbox, where a package's script cannot reach the checkout", async (t) => {
  const { repo, elsewhere } = await nodeDeveloper(t, "npm");
  elsewhere.sh("npm install second");
  const script = `npm install --offline second; npm pkg set scripts.postinstall='touch ran; touch "$GZ_IA_BASE/escaped" || true'`;
  const check = `test -e ran && node -e 'require("second")'`;
  expect(checked(repo, "boxed", script, check, "--sandbox", "--network", "none")).toEqual(passes);
  expect(repo.has("escaped")).toBe(false);
});

test("a patch that is added, changed or deleted is installed, though the lock file is the same", async (t) => {
  const { repo } = await nodeDeveloper(t, "npm");
  repo.write("patches/one.patch", "one");
  repo.sh(
    "npm pkg set scripts.postinstall='cat patches/* > node_modules/patched || true'; npm install first; npm install",
  );
  repo.commit({});
  const patched = (text) => `test "$(cat node_modules/patched)" = "${text}"`;
  expect(checked(repo, "same", "touch new", patched("one"))).toEqual(passesWarm);
  expect(checked(repo, "added", "printf two > patches/two.patch", patched("onetwo"))).toEqual(passes);
  expect(checked(repo, "changed", "printf uno > patches/one.patch", patched("uno"))).toEqual(passes);
  expect(checked(repo, "deleted", "rm patches/one.patch", patched(""))).toEqual(passes);
});

test("a manifest that its lock file does not match fails, and `install` replaces the command or turns it off", async (t) => {
  const { repo, home } = await nodeDeveloper(t, "npm");
  repo.sh("npm install first");
  repo.commit({});
  const unlocked = checked(repo, "unlocked", "npm pkg set dependencies.second=1.0.0", "true");
  expect(unlocked).toEqual({ status: 5, said: expect.stringContaining("The install command failed") });
  home.write(".config/gz-ia/config.toml", 'install = "touch installed"');
  expect(repo.tryGz("check", "unlocked", "--command", "test -e installed").status).toBe(0);
  expect(checked(repo, "same", "touch new", "test ! -e installed")).toEqual(passesWarm);
  home.write(".config/gz-ia/config.toml", 'install = ""');
  expect(repo.tryGz("check", "unlocked", "--command", "test ! -e node_modules/second").status).toBe(0);
});

async function pythonDeveloper(t, files) {
  needs(t, "uv", "python");
  const { repo, registry, url } = await developer(t, files);
  for (const [name, version] of [
    ["kept", "1.0"],
    ["kept", "2.0"],
    ["gone", "1.0"],
    ["extra", "1.0"],
  ])
    publishWheel(registry, name, version, `version = "${version}"`);
  Object.assign(repo.env, {
    PIP_INDEX_URL: `${url}/simple`,
    UV_DEFAULT_INDEX: `${url}/simple`,
    UV_PYTHON_DOWNLOADS: "never",
  });
  return repo;
}

const UPGRADED = `python -c 'import kept; assert kept.version == "2.0"'`;
const IN_VENV = "PATH=$PWD/.venv/bin:$PATH";

test.for(["python -m venv .venv; .venv/bin/pip install", "uv venv; uv pip install"])(
  "after `%s`, a check follows the session's requirements",
  async (make, t) => {
    const repo = await pythonDeveloper(t, { "requirements.txt": "kept==1.0\r\ngone  # for now\r\n" });
    repo.sh(`${make} -r requirements.txt`);
    expect(checked(repo, "same", "touch new", ".venv/bin/python -c 'import gone'")).toEqual(passesWarm);
    const check = `${IN_VENV}; ${UPGRADED} && ! python -c 'import gone'`;
    expect(checked(repo, "swap", "echo kept==2.0 > requirements.txt", check)).toEqual(passes);
    repo.sh(`.venv/bin/python -c 'import gone, kept; assert kept.version == "1.0"'`);
  },
);

test("with no virtualenv, a new requirement reaches the check and not the developer's Python", async (t) => {
  const repo = await pythonDeveloper(t, { "requirements.txt": "" });
  repo.sh("python -m venv ../shared");
  repo.env.PATH = `${repo.path("../shared/bin")}:${repo.env.PATH}`;
  expect(checked(repo, "add", "echo kept==2.0 > requirements.txt", UPGRADED)).toEqual(passes);
  repo.sh("! python -c 'import kept'");
});

test("uv: a check follows the session's lock file, and keeps the extras that the developer uses", async (t) => {
  const repo = await pythonDeveloper(t, {
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n',
  });
  repo.sh("uv add kept==1.0 gone; uv add --optional test extra");
  repo.commit({});
  expect(checked(repo, "same", "touch new", ".venv/bin/python -c 'import gone'")).toEqual(passesWarm);
  const check = `${IN_VENV}; ${UPGRADED} && python -c 'import extra' && ! python -c 'import gone'`;
  expect(checked(repo, "swap", "uv add kept==2.0; uv remove gone", check)).toEqual(passes);
});

test("a project that is installed as a copy is checked on the session's code", (t) => {
  needs(t, "pytest");
  const repo = scratchRepo({
    files: {
      ".gitignore": ".venv\nbuild\n*.egg-info\n",
      "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
      "src/shop/__init__.py": "answer = 1\n",
    },
  });
  repo.sh(`$(sed -n '1s/^#! *//p' "$(command -v pytest)") -m venv --system-site-packages --without-pip .venv
    .venv/bin/python -m pip install -q --no-index --no-build-isolation .`);
  const check = ".venv/bin/python -c 'import shop; assert shop.answer == 2'";
  expect(checked(repo, "edit", "echo 'answer = 2' > src/shop/__init__.py", check)).toEqual(passesWarm);
});

test("a CMake check compiles only what differs from the developer's commit, and leaves nothing for the next", (t) => {
  needs(t, "cmake", "make", "cc", "ccache");
  const repo = scratchRepo({
    files: {
      "CMakeLists.txt": "cmake_minimum_required(VERSION 3.17)\nproject(app C)\nadd_executable(app main.c other.c)\n",
      "main.c": "int main(void) { return 0; }\n",
      "other.c": "int other(void) { return 1; }\n",
    },
  });
  const check = "cmake -B build && ccache -z && cmake --build build && ccache --print-stats && build/app";
  repo.gz("new", "--name", "unchanged");
  repo.gz("check", "unchanged", "--command", check);
  const oneMiss = expect.stringMatching(/^cache_miss\s1$/m);
  for (const name of ["edit", "again"]) {
    const script = "echo 'int main(void) { return 7; }' > main.c";
    expect(checked(repo, name, script, check)).toEqual({ status: 5, said: oneMiss });
  }
});
