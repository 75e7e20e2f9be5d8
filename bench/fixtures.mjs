import * as fs from "node:fs";
import { join } from "node:path";
import { CACHE, cargo, git, gzArgv, npm, run } from "./machine.mjs";

const APP_DEPENDENCIES = {
  eslint: "8.57.1",
  express: "4.21.2",
  jest: "29.7.0",
  lodash: "4.17.21",
  react: "18.3.1",
  "react-dom": "18.3.1",
  rxjs: "7.8.1",
  typescript: "5.6.3",
  webpack: "5.97.1",
};

function linuxArchive() {
  const archive = process.env.GZ_IA_BENCH_LINUX ?? "/usr/src/linux-source-6.1.tar.xz";
  if (fs.existsSync(archive)) return archive;
  throw new Error(`${archive} is missing. Install Debian's linux-source-6.1, or name an archive in GZ_IA_BENCH_LINUX.`);
}

function commitAll(folder, ...addFlags) {
  git(folder, "init", "-q");
  git(folder, "-c", "core.looseCompression=1", "add", "-A", ...addFlags);
  git(folder, "commit", "-q", "-m", "Import");
  git(folder, "tag", "imported");
  git(folder, "repack", "-adq", "--window=0");
  // For ten minutes after a repack, gz-ia takes extra care that `git gc` has not taken what it writes.
  fs.utimesSync(join(folder, ".git/objects/info/packs"), 0, 0);
}

function writeModules(folder) {
  fs.mkdirSync(join(folder, "src"));
  for (let index = 0; index < 200; index++) {
    fs.writeFileSync(join(folder, `src/module-${index}.js`), `export const value = ${index};\n`.repeat(50));
  }
}

/** Eight crates in a chain. No registry is needed, so derives and generic code stand in for dependencies. */
function writeCrates(folder) {
  const record = (index) => `
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Record${index} { id: u64, name: String, tags: Vec<String> }
pub fn group${index}(mut records: Vec<Record${index}>) -> usize {
    records.sort();
    let groups: std::collections::BTreeMap<_, _> = records.iter().map(|record| (record.clone(), format!("{record:?}"))).collect();
    groups.len()
}
#[test]
fn groups${index}() { assert_eq!(group${index}(vec![Default::default(); 2]), 1); }
`;
  fs.writeFileSync(join(folder, "Cargo.toml"), '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n');
  for (let index = 0; index < 8; index++) {
    const crate = join(folder, `crates/part${index}`);
    const dependency = index === 0 ? "" : `part${index - 1} = { path = "../part${index - 1}" }\n`;
    const manifest = `[package]\nname = "part${index}"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n`;
    fs.mkdirSync(join(crate, "src"), { recursive: true });
    fs.writeFileSync(join(crate, "Cargo.toml"), `${manifest}[dependencies]\n${dependency}`);
    fs.writeFileSync(join(crate, "src/lib.rs"), Array.from({ length: 30 }, (_, n) => record(n)).join(""));
  }
}

const BUILDERS = {
  cargo(folder) {
    fs.writeFileSync(join(folder, ".gitignore"), "/target\n");
    writeCrates(folder);
    cargo(folder, "generate-lockfile");
    commitAll(folder);
  },
  small(folder) {
    writeModules(folder);
    commitAll(folder);
  },
  linux(folder) {
    run(folder, ["tar", "-xf", linuxArchive(), "--strip-components=1"]);
    // Debian's .gitignore ignores the whole top level, which a real clone does not.
    const rules = fs.readFileSync(join(folder, ".gitignore"), "utf8");
    fs.writeFileSync(join(folder, ".gitignore"), rules.replace(/^\/\*$/m, ""));
    commitAll(folder, "--force");
  },
  medium(folder) {
    run(fixture("linux"), ["cp", "-a", "fs", "kernel", "lib", folder]);
    commitAll(folder, "--force");
  },
  app(folder) {
    const manifest = { name: "app", private: true, dependencies: APP_DEPENDENCIES };
    fs.writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
    fs.writeFileSync(join(folder, ".gitignore"), "node_modules/\n");
    writeModules(folder);
    npm(folder, "install");
    commitAll(folder);
  },
};

/** The folder of a repository to measure on, built on first use. */
function fixture(name) {
  const folder = join(CACHE, name);
  if (fs.existsSync(`${folder}.built`)) return folder;
  console.error(`Building the ${name} fixture in ${folder}`);
  run(CACHE, ["rm", "-rf", folder]);
  fs.mkdirSync(folder);
  BUILDERS[name](folder);
  fs.writeFileSync(`${folder}.built`, "");
  return folder;
}

export function configure(folder, toml) {
  fs.mkdirSync(join(folder, ".gz-ia"), { recursive: true });
  fs.writeFileSync(join(folder, ".gz-ia/.gitignore"), "*\n");
  fs.writeFileSync(join(folder, ".gz-ia/config.toml"), toml);
}

const used = new Set();

/** Sessions of the Linux tree take 1.5 GB each. */
export function removeSessions(folders = used) {
  for (const folder of folders) {
    run(folder, ["rm", "-rf", ".harness", ".git/gz-ia", ".git/worktrees", `${folder}-plain`]);
  }
}

/** A fixture as it was built, whatever an earlier or interrupted row left in it. */
export function freshFixture(name, toml = "spare = false") {
  const folder = fixture(name);
  used.add(folder);
  removeSessions([folder]);
  const refs = git(
    folder,
    "for-each-ref",
    "--format=delete %(refname)",
    "refs/heads/harness",
    "refs/heads/plain",
    "refs/gz-ia",
  );
  if (refs) run(folder, ["git", "update-ref", "--stdin"], { input: `${refs}\n` });
  git(folder, "reset", "-q", "--hard", "imported");
  configure(folder, toml);
  return folder;
}

/** The small fixture, with a provider that runs its task as a shell command. */
export function shellProject(toml = "", argv = gzArgv) {
  const repo = freshFixture("small", `spare = false\n${toml}\n[providers.shell]\ncommand = ["sh", "-c", "{prompt}"]`);
  run(repo, argv("trust"));
  return repo;
}

export function taskFile(tasks) {
  const file = join(CACHE, "tasks.md");
  fs.writeFileSync(file, tasks.map((task) => `- ${task}\n`).join(""));
  return file;
}

/** The command of the release before this one, built from this repository's history on first use. */
export function releaseArgv() {
  const folder = join(CACHE, "3d3300f");
  const cli = join(folder, "dist/cli.cjs");
  if (!fs.existsSync(cli)) {
    console.error(`Building 3d3300f in ${folder}`);
    fs.mkdirSync(folder, { recursive: true });
    run(join(import.meta.dirname, ".."), ["git", "archive", "-o", `${folder}.tar`, "3d3300f"]);
    run(folder, ["tar", "-xf", `${folder}.tar`]);
    npm(folder, "ci", "--ignore-scripts", "--include=dev");
    run(folder, [process.execPath, "scripts/build.mjs"]);
  }
  return (...args) => [process.execPath, cli, ...args];
}
