import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { configure } from "../provision/support.ts";
import { runIn, tryIn } from "./support.ts";

const crate = (name, dependencies = "") =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${dependencies}\n`;
const pyproject = (name, more = "") =>
  `[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n[project]\nname = "${name}"\nversion = "1"\n${more}`;
const gradleBuild = (more = "") => `plugins { id "java-library" }\ngroup = "test"\n${more}`;

/** Each `command` prints 42, which comes from `../shared`. `install` is what the developer has run in the base. */
const PROJECTS = {
  cargo: {
    files: {
      "Cargo.toml": crate("app", 'shared = { path = "../shared" }'),
      "src/main.rs": 'fn main() { println!("{}", shared::ANSWER); }',
    },
    beside: {
      "shared/Cargo.toml": crate("shared", 'deeper = { path = "../deeper" }'),
      "shared/src/lib.rs": "pub use deeper::ANSWER;",
      "deeper/Cargo.toml": crate("deeper"),
      "deeper/src/lib.rs": "pub const ANSWER: u8 = 42;",
    },
    install: "cargo build -q --offline",
    command: "cargo run -q --offline --locked",
  },
  uv: {
    files: {
      "pyproject.toml": pyproject(
        "app",
        'dependencies = ["shared"]\n[tool.uv.sources]\nshared = { path = "../shared", editable = true }\n',
      ),
      "src/app/__init__.py": "",
    },
    beside: { "shared/pyproject.toml": pyproject("shared"), "shared/src/shared/__init__.py": "ANSWER = 42\n" },
    install: "uv sync -q --offline",
    command: "uv run -q --offline --locked python -c 'import shared; print(shared.ANSWER)'",
  },
  npm: {
    files: { "package.json": '{"name": "app", "dependencies": {"shared": "file:../shared"}}' },
    beside: { "shared/package.json": '{"name": "shared", "version": "1.0.0"}', "shared/index.js": "exports.n = 42;" },
    install: "npm install --offline --no-audit",
    command: `node -p 'require("shared").n' && npm ci --offline --no-audit && node -p 'require("shared").n'`,
  },
  gradle: {
    files: {
      "settings.gradle": 'includeBuild "../shared"',
      "build.gradle": gradleBuild(`dependencies { implementation "test:shared" }
        task answer(type: JavaExec) { classpath = sourceSets.main.runtimeClasspath; mainClass = "Shared" }`),
    },
    beside: {
      "shared/settings.gradle": 'rootProject.name = "shared"',
      "shared/build.gradle": gradleBuild(),
      "shared/src/main/java/Shared.java":
        "public class Shared { public static void main(String[] args) { System.out.println(42); } }",
    },
    install: "true",
    command: "gradle --no-daemon --offline -q answer",
  },
};

test.for(Object.keys(PROJECTS))(
  "%s finds ../shared in a session, a sandbox and a check",
  { timeout: 400_000 },
  (tool, t) => {
    needs(t, tool);
    const { files, beside, install, command } = PROJECTS[tool];
    const ignored = "target\nnode_modules\n.venv\n__pycache__\nbuild\n.gradle\n";
    const repo = sandboxRepo(t, { files: { ...files, ".gitignore": ignored } });
    // Java would take the home folder from the password file.
    repo.env.GRADLE_USER_HOME = `${repo.home}/.gradle`;
    for (const [path, text] of Object.entries(beside)) repo.write(`../${path}`, text);
    repo.sh(`${install}; git add -A; git commit -q --allow-empty -m lock`);

    const sandboxed = repo.sandboxed();
    for (const session of [sandboxed, repo.json("new")]) expect(runIn(repo, session, command)).toMatch(/^42$/m);
    sandboxed.outside.write("change", "");
    const checked = repo.tryGz("check", sandboxed.id, "--command", command);
    expect(checked.status, checked.stdout + checked.stderr).toBe(0);

    tryIn(repo, sandboxed, "find ../shared/ -type f -delete");
    for (const [path, text] of Object.entries(beside)) expect(repo.read(`../${path}`)).toBe(text);
  },
);

test("uv does not install into the base's virtualenv from a session that has none", (t) => {
  needs(t, "uv");
  const files = { "pyproject.toml": pyproject("app"), "src/app/__init__.py": "", ".gitignore": ".gz-ia\n" };
  const repo = scratchRepo({ files });
  configure(repo, 'builds = "none"');
  repo.sh("uv venv -q --offline");
  const session = repo.json("new");
  expect(tryIn(repo, session, "uv pip install --offline .").status).not.toBe(0);
  runIn(repo, session, "uv sync --offline; uv pip install --offline .");
  expect(repo.sh("uv pip freeze -q")).toBe("");
});
