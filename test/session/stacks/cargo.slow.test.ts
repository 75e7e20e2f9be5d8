import { expect, test } from "vitest";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { needs } from "../../support/programs.ts";
import { backgroundWorkEnds } from "../../support/scratch.ts";
import { newSession } from "../provision/support.ts";
import { fingerprintOf, runIn, tryIn } from "./support.ts";

const TEST = "cargo test --offline --lib --no-fail-fast";
const compiled = (output) => [...output.matchAll(/Compiling (\S+)/g)].map(([, name]) => name).sort();
const failed = (output) => [...output.matchAll(/panicked at crates\/(\w+)/g)].map(([, name]) => name).sort();
const asserting = (value) => `#[test] fn is_good() { assert_eq!(${value}.trim(), "good"); }\n`;
const READ = (path) => `std::fs::read_to_string(${path}).unwrap()`;
const WRITE_OUT = (text) => `std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", ${text}).unwrap();`;
const INCLUDE_OUT = 'include!(concat!(env!("OUT_DIR"), "/made.rs"))';
const DATA_PATH = 'std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/data.txt"';

/** Each crate's test passes while its own data.txt says "good". */
function workspace(context, crates) {
  needs(context, "cargo");
  const files = {
    ".gitignore": "/target\n/.gz-ia\nCargo.lock\n",
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"\n',
  };
  for (const [name, { lib, build, manifest = "" }] of Object.entries(crates)) {
    files[`crates/${name}/Cargo.toml`] =
      `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${manifest}`;
    files[`crates/${name}/src/lib.rs`] = lib;
    files[`crates/${name}/data.txt`] = "good\n";
    if (build) files[`crates/${name}/build.rs`] = `fn main() { ${build} }\n`;
  }
  const repo = sandboxRepo(context, { files });
  // Where cargo is rustup's, it finds its toolchains through the real home.
  repo.env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? `${process.env.HOME}/.rustup`;
  return repo;
}

const PLAIN = { lib: asserting('include_str!("../data.txt")') };

test("only crates that hold the base's path are compiled again, and every crate tests the session's files", (context) => {
  const repo = workspace(context, {
    plain: PLAIN,
    generated: { build: WRITE_OUT(`format!("{:?}", ${READ('"data.txt"')})`), lib: asserting(INCLUDE_OUT) },
    undeclared: {
      build: `println!("cargo:rerun-if-changed=build.rs"); ${WRITE_OUT(`format!("{:?}", ${READ('"data.txt"')})`)}`,
      lib: asserting(INCLUDE_OUT),
    },
    manifest_dir: { lib: asserting(READ('concat!(env!("CARGO_MANIFEST_DIR"), "/data.txt")')) },
    path_in_output: {
      build: `println!("cargo:rerun-if-changed=build.rs"); println!("cargo:rustc-env=DATA={}", ${DATA_PATH});`,
      lib: asserting(READ('env!("DATA")')),
    },
    path_in_out_dir: {
      build: `println!("cargo:rerun-if-changed=build.rs"); ${WRITE_OUT(`format!("{:?}", ${DATA_PATH})`)}`,
      lib: asserting(READ(INCLUDE_OUT)),
    },
    embed: {
      manifest: "[lib]\nproc-macro = true\ntest = false\n",
      lib: `use proc_macro::TokenStream; #[proc_macro] pub fn data(_: TokenStream) -> TokenStream { format!("{:?}", ${DATA_PATH}).parse().unwrap() }\n`,
    },
    path_by_macro: {
      manifest: '[dependencies]\nembed = { path = "../embed" }\n',
      lib: asserting(READ("embed::data!()")),
    },
  });
  const withPath = ["manifest_dir", "path_by_macro", "path_in_out_dir", "path_in_output"];
  const all = ["generated", ...withPath, "plain", "undeclared"];
  const spoil = 'for file in crates/*/data.txt; do echo evil > "$file"; done';
  repo.sh(TEST);
  const before = fingerprintOf(repo, "target");

  const session = newSession(repo);
  expect(session.git("diff-files", "--name-only")).toBe("");
  repo.sh(spoil);
  expect(compiled(runIn(repo, session, TEST))).toEqual(withPath);
  repo.git("checkout", "-q", ".");

  session.sh(spoil);
  const checked = repo.tryGz("get", session.id, "--check", TEST);
  expect([checked.status, failed(checked.stderr)]).toEqual([5, all]);
  expect(fingerprintOf(repo, "target")).toBe(before);
  repo.sh(TEST);
});

test("a spare that is older than the base's build is right and warm, in the sandbox and after a restore", async (context) => {
  const repo = workspace(context, { one: PLAIN, two: PLAIN, three: PLAIN });
  repo.commit({ "crates/one/src/main.rs": "fn main() {}\n" });
  repo.sh(`${TEST}; cargo build --offline`);
  repo.gz("warm");
  // The spare's files are now older than a build of other content.
  repo.write("crates/one/data.txt", "evil\n");
  repo.commit({ "crates/one/data.txt": "good\n", "crates/two/data.txt": "good \n" });
  repo.write("crates/one/data.txt", "evil\n");
  expect(failed(repo.run(["sh", "-c", TEST]).stdout)).toEqual(["one"]);
  const before = fingerprintOf(repo, "target");

  const session = repo.sandboxed();
  expect(["one", "incremental", "deps"].map((name) => session.outside.has(`target/debug/${name}`))).toEqual([
    false,
    false,
    true,
  ]);
  expect(compiled(runIn(repo, session, TEST))).toEqual(["one"]);
  session.sh("echo evil > crates/three/data.txt");
  expect(failed(tryIn(repo, session, TEST).output)).toEqual(["three"]);

  repo.gz("delete", session.id);
  await backgroundWorkEnds(repo);
  expect(repo.sh("find .git/gz-ia/trash -name target")).toBe("");
  repo.gz("restore", session.id);
  const { output } = tryIn(repo, session, TEST);
  expect([compiled(output), failed(output)]).toEqual([["one", "three"], ["three"]]);
  expect(fingerprintOf(repo, "target")).toBe(before);
});

test("a session never builds into the developer's target folder, wherever that is", (context) => {
  const repo = workspace(context, { one: PLAIN });
  const places = {
    "target/by-variable": () => Object.assign(repo.env, { CARGO_TARGET_DIR: repo.path("target/by-variable") }),
    "../shared": () => Object.assign(repo.env, { CARGO_TARGET_DIR: repo.path("../shared") }),
    "../configured": () => {
      repo.env.CARGO_TARGET_DIR = undefined;
      repo.write(`${repo.home}/.cargo/config.toml`, `[build]\ntarget-dir = "${repo.path("../configured")}"\n`);
    },
    "../build-dir": () =>
      repo.write(`${repo.home}/.cargo/config.toml`, `build.build-dir = "${repo.path("../build-dir")}"\n`),
    "../build-variable": () => Object.assign(repo.env, { CARGO_BUILD_BUILD_DIR: repo.path("../build-variable") }),
  };
  for (const [place, choose] of Object.entries(places)) {
    choose();
    repo.sh(TEST);
    const before = fingerprintOf(repo, place);
    const session = newSession(repo);
    expect(compiled(runIn(repo, session, TEST))).toEqual(place.startsWith("target") ? [] : ["one"]);
    session.write("crates/one/data.txt", "evil\n");
    expect(failed(tryIn(repo, session, TEST).output)).toEqual(["one"]);
    expect(fingerprintOf(repo, place)).toBe(before);
  }
});

test("a second workspace that shares the target folder is not judged by the first one's files", (context) => {
  const repo = workspace(context, { one: PLAIN });
  repo.sh("mkdir other; cp -r Cargo.toml crates other; sed -i s/one/two/ other/crates/one/Cargo.toml");
  repo.commit({ ".cargo/config.toml": '[build]\ntarget-dir = "target"\n', "other/crates/one/data.txt": "evil\n" });
  repo.gz("warm");
  repo.sh(`cd other; echo good > crates/one/data.txt; ${TEST}`);
  expect(failed(tryIn(repo, newSession(repo), `cd other; ${TEST}`).output)).toEqual(["one"]);
});
