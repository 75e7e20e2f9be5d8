import * as fs from "node:fs";
import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds } from "../../support/scratch.ts";
import { configure, newSession } from "../provision/support.ts";
import { fingerprintOf, runIn, tryIn } from "./support.ts";

const BACKENDS = {
  setuptools: "setuptools.build_meta",
  hatchling: "hatchling.build",
  "poetry-core": "poetry.core.masonry.api",
};
const PIP_INSTALL = "python -m pip install -q --no-index --no-build-isolation";
const BROKEN = "def answer():\n    return 0\n";

/** A package with a script. No index is needed: each environment sees the tools of the Python that pytest runs on. */
function pythonProject(context, { backend = "setuptools", layout = "src/", ignore = ".venv\n", name = "repo" } = {}) {
  needs(context, "pytest", "uv", "poetry");
  const repo = sandboxRepo(context, {
    name,
    files: {
      ".gitignore": `${ignore}*.egg-info/\n__pycache__/\n/build/\n.gz-ia/\n*.lock\n`,
      "pyproject.toml":
        `[build-system]\nrequires = ["${backend}"]\nbuild-backend = "${BACKENDS[backend]}"\n` +
        '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\nscripts = { shop = "shop:main" }\n',
      [`${layout}shop/__init__.py`]: "from .core import answer\ndef main():\n    print(answer())\n",
      [`${layout}shop/core.py`]: "def answer():\n    return 42\n",
      "tests/test_shop.py": "import shop\ndef test_answer():\n    assert shop.answer() == 42\n",
    },
  });
  const python = repo.sh(`sed -n '1s/^#! *//p' "$(command -v pytest)"`);
  Object.assign(repo.env, { PYTHON: python, UV_OFFLINE: "1", PIP_DISABLE_PIP_VERSION_CHECK: "1" });
  return { ...repo, core: `${layout}shop/core.py` };
}

const makeVenv = (folder) => `"$PYTHON" -m venv --system-site-packages --without-pip ${folder}`;
/** -P keeps the current folder off the path, as the `pytest` script does. */
const PYTEST = "python -P -m pytest -q -p no:cacheprovider tests";

function activate(repo, folder) {
  Object.assign(repo.env, { VIRTUAL_ENV: repo.path(folder), PATH: `${repo.path(folder)}/bin:${repo.env.PATH}` });
}

const STACKS = {
  "venv and pip": { make: makeVenv(".venv"), install: `${PIP_INSTALL} -e .` },
  "setuptools' finder, in a path with a space and an accent": {
    make: makeVenv(".venv"),
    install: `${PIP_INSTALL} -e .`,
    layout: "",
    name: "mon café",
  },
  "uv, whose environment ignores itself": {
    make: 'uv venv -q --system-site-packages -p "$PYTHON"',
    install: "uv sync -q --no-build-isolation --reinstall",
    backend: "hatchling",
    ignore: "",
  },
  Poetry: { make: makeVenv(".venv"), install: "poetry install -q", backend: "poetry-core" },
};

for (const [stack, { make, install, ...options }] of Object.entries(STACKS)) {
  test(`${stack}: a session and its check test their own code, and the base's environment is untouched`, (context) => {
    const repo = pythonProject(context, options);
    repo.sh(make);
    activate(repo, ".venv");
    repo.sh(`${install}; ${PYTEST}`);
    const before = fingerprintOf(repo, ".venv");

    const session = newSession(repo);
    expect(session.stderr).not.toMatch(/warning/i);
    expect(repo.gz("diff", session.id)).toBe("");
    expect(session.sh('. .venv/bin/activate; echo "$VIRTUAL_ENV"')).toBe(session.path(".venv"));
    session.write(repo.core, BROKEN);
    expect(runIn(repo, session, "shop")).toMatch(/^0\n/);
    expect(tryIn(repo, session, PYTEST).output).toContain("1 failed");
    const checked = repo.tryGz("get", session.id, "--check", PYTEST);
    expect([checked.status, checked.stderr]).toEqual([5, expect.stringContaining("1 failed")]);
    runIn(repo, session, `${install}; python -m pip uninstall -qy shop`);
    expect(fingerprintOf(repo, ".venv")).toBe(before);
    expect(repo.sh(PYTEST)).toContain("1 passed");

    const sandboxed = repo.sandboxed();
    repo.write(repo.core, BROKEN);
    expect(sandboxed.sh(`shop; ${PYTEST}`)).toMatch(/^42\n[\s\S]*1 passed/);
  });
}

test("an environment comes from the spare as it now is, leaves the trash, and is back after a restore", async (context) => {
  const repo = pythonProject(context);
  configure(repo, `worktrees = "../far away"`);
  repo.gz("trust");
  repo.sh(`${makeVenv(".venv")}; .venv/bin/${PIP_INSTALL} -e .`);
  const site = repo.sh("echo .venv/lib/*/site-packages");
  for (const name of ["kept", "edited", "removed"]) repo.write(`${site}/${name}.py`, "old = 1\n");
  repo.gz("warm");
  const spared = fs.statSync(repo.path(`.git/gz-ia/spare/node_modules/builds/${site}/kept.py`)).ino;
  repo.sh('cd "$1"; echo "new = 1" > edited.py; mv removed.py added.py', site);

  const session = newSession(repo);
  expect(fs.statSync(session.path(`${site}/kept.py`)).ino).toBe(spared);
  expect(session.sh('cd "$1"; ls *.py; cat edited.py', site)).toBe("added.py\nedited.py\nkept.py\nnew = 1");
  expect(session.sh('. .venv/bin/activate; echo "$VIRTUAL_ENV"')).toBe(session.path(".venv"));
  session.write(repo.core, BROKEN);
  expect(session.sh(".venv/bin/shop")).toBe("0");
  expect(repo.json("doctor").disk.builds).toBe(Number.parseInt(session.sh("du -sk .venv"), 10) * 1024);

  repo.gz("delete", session.id);
  await backgroundWorkEnds(repo);
  expect(repo.sh("find .git/gz-ia/trash -name pyvenv.cfg -o -name core.py -printf %f")).toBe("core.py");
  expect(repo.sh("find .git/gz-ia/trash -name pyvenv.cfg")).toBe("");
  repo.gz("restore", session.id);
  expect(session.sh(".venv/bin/shop")).toBe("0");
});

test("an environment kept elsewhere tests the session's code, with a warning at each launch and check", (context) => {
  const repo = pythonProject(context);
  repo.sh(makeVenv("../elsewhere"));
  activate(repo, "../elsewhere");
  const session = newSession(repo);
  expect(runIn(repo, session, "true")).toContain("shares the Python environment");
  repo.sh(`${PIP_INSTALL} -e .`);
  session.write(repo.core, BROKEN);
  const warned = expect.stringMatching(
    /has an editable install of your checkout[\s\S]*1 failed|1 failed[\s\S]*has an editable/,
  );
  expect(tryIn(repo, session, PYTEST).output).toEqual(warned);
  expect(repo.tryGz("get", session.id, "--check", PYTEST).stderr).toEqual(warned);
  expect(repo.sh(PYTEST)).toContain("1 passed");

  repo.sh(`${PIP_INSTALL} .`);
  Object.assign(repo.env, { VIRTUAL_ENV: undefined, CONDA_PREFIX: repo.env.VIRTUAL_ENV });
  expect(tryIn(repo, session, PYTEST).output).toContain("1 failed");
});

test('with builds = "none" the base\'s environment is neither copied nor used', (context) => {
  const repo = pythonProject(context);
  configure(repo, 'builds = "none"');
  repo.sh(`${makeVenv(".venv")}; .venv/bin/${PIP_INSTALL} -e .`);
  activate(repo, ".venv");
  const { status, output } = tryIn(repo, newSession(repo), "shop");
  expect([status, output]).toEqual([127, expect.stringContaining("The session has no .venv")]);
});

test("mypy's cache comes along, and never hides a file that differs", (context) => {
  needs(context, "mypy");
  const repo = pythonProject(context);
  repo.commit({ "a.py": 'x: int = "a"\n', "b.py": "y = 1\n" });
  repo.write("a.py", "x: int = 123\n");
  repo.sh("touch -d @1000000000 a.py; mypy a.py b.py");
  const before = fingerprintOf(repo, ".mypy_cache");
  const { status, output } = tryIn(repo, newSession(repo), "mypy -v a.py b.py");
  expect([status, output]).toEqual([1, expect.stringContaining("Metadata fresh for builtins")]);
  expect(fingerprintOf(repo, ".mypy_cache")).toBe(before);

  // The one case in which mypy does not look at the content: the same size, and the same second.
  repo.gz("warm");
  repo.sh("touch -r .git/gz-ia/spare/node_modules/tree/a.py a.py; mypy a.py b.py");
  expect(tryIn(repo, newSession(repo), "mypy a.py b.py").output).toContain("Incompatible types");
});

test("pytest is named at the first session only if it would collect the sessions' tests", (context) => {
  const repo = pythonProject(context);
  const collected = () => repo.run(["pytest", "--collect-only", "-q"]).stdout.includes(".harness");
  repo.write("pytest.ini", "[pytest]\n");
  expect([newSession(repo).stderr.includes("pytest"), collected()]).toEqual([false, false]);
  repo.write("pytest.ini", "[pytest]\nnorecursedirs = docs\n");
  expect([newSession(repo).stderr.includes('".harness" in norecursedirs'), collected()]).toEqual([true, true]);
  expect(newSession(repo).stderr).not.toContain("pytest");
});

test("an environment that was made through a link to the project runs the session's code", (context) => {
  const repo = pythonProject(context);
  repo.sh(`ln -s "$PWD" ../link; cd ../link; ${makeVenv('"$PWD/.venv"')}; "$PWD"/.venv/bin/${PIP_INSTALL} -e "$PWD"`);
  const session = newSession(repo);
  session.write(repo.core, BROKEN);
  expect(session.sh('. .venv/bin/activate; shop; echo "$VIRTUAL_ENV"')).toBe(`0\n${session.path(".venv")}`);
});

test("a check's Poetry never installs into an environment of the developer's outside the project", (context) => {
  const repo = pythonProject(context, { backend: "poetry-core" });
  repo.sh(`${makeVenv("../outside")}; poetry lock -q; git add -f poetry.lock; git commit -qm lock`);
  activate(repo, "../outside");
  repo.session("job", "echo '# changed' >> poetry.lock");

  expect(repo.tryGz("check", "job", "--command", "shop")).toMatchObject({ status: 0 });
  expect(repo.has("../outside/bin/shop")).toBe(false);
});
