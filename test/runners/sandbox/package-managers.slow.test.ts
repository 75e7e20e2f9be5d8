import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLIENTS } from "../../clients/offline.ts";
import { needs, skipBecause } from "../../support/programs.ts";
import { at } from "../../support/scratch.ts";
import { contentsOf, sandboxRepo, withoutOverlays } from "./support.ts";

const IGNORED = "node_modules\n.venv\ntarget\n.yarn\n.pnp.*\n";
const digest = (algorithm, file, encoding = "hex") => createHash(algorithm).update(readFileSync(file)).digest(encoding);

/** A developer with a project in their home folder, and a registry of their own on loopback. */
async function developer(t, files) {
  const repo = sandboxRepo(t, { name: "home/project", files: { ".gitignore": IGNORED, ...files } });
  const root = at(repo.root, repo.env);
  root.sh("mkdir registry elsewhere");
  const argv = [join(import.meta.dirname, "registry-server.mjs"), root.path("registry")];
  const server = spawn(process.execPath, argv, { env: repo.env, stdio: ["ignore", "pipe", "inherit"] });
  const url = `http://127.0.0.1:${Number(await once(server.stdout, "data"))}`;
  const home = at(repo.home, repo.env);
  return {
    repo,
    url,
    home,
    registry: root.at("registry"),
    elsewhere: root.at("elsewhere"),
    /** Runs a script in a new session with no network, and checks that the real home folder is as it was. */
    offline(script) {
      const before = contentsOf(home, "project");
      const session = repo.sandboxed("--network", "none");
      const output = session.sh(script);
      expect(contentsOf(home, "project")).toBe(before);
      return { ...session, output };
    },
  };
}

const NODE_TOOLS = {
  "pnpm 10": "pnpm-10/bin/pnpm.cjs",
  "pnpm 12": `@pnpm/exe.${process.platform}-${process.arch}/pnpm`,
  "yarn 1": "yarn/bin/yarn.js",
  "yarn 4": "@yarnpkg/cli-dist/bin/yarn.js",
};

/** The registry has the packages `first` and `second`. */
async function nodeDeveloper(t, tool) {
  const world = await developer(t, { "package.json": '{"name": "app", "version": "1.0.0", "license": "MIT"}\n' });
  const { repo, registry, url, home, elsewhere } = world;
  if (tool in NODE_TOOLS) {
    const program = join(CLIENTS, "node_modules", NODE_TOOLS[tool]);
    if (!existsSync(program)) skipBecause(t, `no ${tool}: node scripts/install-clients.mjs`);
    symlinkSync(program, join(repo.root, "bin", tool.split(" ")[0]));
  }
  for (const name of ["first", "second"]) {
    const manifest = { name, version: "1.0.0" };
    registry.write("package/package.json", JSON.stringify(manifest));
    registry.write("package/index.js", `module.exports = "${name} works";`);
    const tarball = `tarballs/${name}-1.0.0.tgz`;
    registry.sh('mkdir -p tarballs; tar czf "$1" package', tarball);
    const dist = {
      tarball: `${url}/${tarball}`,
      shasum: digest("sha1", registry.path(tarball)),
      integrity: `sha512-${digest("sha512", registry.path(tarball), "base64")}`,
    };
    const time = { "1.0.0": "2020-01-01T00:00:00.000Z", modified: "2020-01-01T00:00:00.000Z" };
    const versions = { "1.0.0": { ...manifest, dist } };
    registry.write(name, JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions, time }));
  }
  home.write(".npmrc", `registry=${url}/\naudit=false\nupdate-notifier=false\n`);
  home.write(".config/pnpm/config.yaml", "updateNotifier: false\n");
  home.write(".yarnrc", `registry "${url}/"\ndisable-self-update-check true\n`);
  home.write(".yarnrc.yml", `npmRegistryServer: "${url}"\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n`);
  elsewhere.write("package.json", '{"name": "other", "license": "MIT"}');
  return world;
}

const BOTH = `node -p 'require("first") + ", " + require("second")'`;

test.for([
  ["npm", "npm install", `npm install --offline second; ${BOTH}`],
  ["pnpm 10", "pnpm add", `pnpm add --offline second; ${BOTH}`],
  ["pnpm 12", "pnpm add", `pnpm add --offline second; ${BOTH}`],
  ["yarn 1", "yarn add", `yarn add --offline second; ${BOTH}`],
  ["yarn 4", "yarn add", `YARN_ENABLE_OFFLINE_MODE=1 yarn add second@1.0.0; yarn ${BOTH}`],
])("%s installs from the developer's cache with the network off", async ([tool, add, inSession], t) => {
  const { repo, elsewhere, offline } = await nodeDeveloper(t, tool);
  repo.sh(`${add} first`);
  repo.commit({});
  elsewhere.sh(`${add} second`);
  const session = offline(inSession);
  expect(session.output).toMatch(/first works, second works$/);
  expect(session.outside.git("status", "--short")).toMatch(/^( M (package.json|\S*lock\S*)\n?){2}$/);
  if (!tool.startsWith("pnpm")) return;
  repo.gz("get", session.id, "--check", `pnpm install --offline --frozen-lockfile && ${BOTH}`);
  expect(repo.read("package.json")).toContain("second");
});

test.for(["pnpm 10", "pnpm 12"])("%s works where the system forbids an overlay", async (tool, t) => {
  const { repo, home } = await nodeDeveloper(t, tool);
  repo.sh("pnpm add first");
  repo.commit({});
  const before = contentsOf(home, "project");
  const session = repo.sandboxed();
  const script = `test ! -w ~; pnpm install --frozen-lockfile; pnpm add second; ${BOTH}`;
  const { stdout, stderr } = repo.run([...withoutOverlays(repo), "exec", session.id, "--", "sh", "-ec", script]);
  expect(stdout, stderr).toMatch(/first works, second works\n$/);
  expect(contentsOf(home, "project")).toBe(before);
});

test("cargo builds from the developer's cache and settings with the network off, and installs a program", async (t) => {
  needs(t, "cargo", "cc");
  const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
  const { registry, url, home, elsewhere, offline } = await developer(t, {
    "Cargo.toml": manifest("app"),
    "src/main.rs": 'fn main() { println!("{}", cached::WORD); }',
  });
  registry.write("cached-1.0.0/Cargo.toml", manifest("cached"));
  registry.write("cached-1.0.0/src/lib.rs", 'pub const WORD: &str = "crate works";');
  registry.sh("tar czf cached.crate cached-1.0.0");
  const cksum = digest("sha256", registry.path("cached.crate"));
  registry.write("config.json", JSON.stringify({ dl: `${url}/{crate}.crate` }));
  registry.write("ca/ch/cached", JSON.stringify({ name: "cached", vers: "1.0.0", deps: [], features: {}, cksum }));
  home.write(".cargo/config.toml", `source.crates-io.replace-with = "own"\nsource.own.registry = "sparse+${url}/"\n`);
  elsewhere.write("Cargo.toml", `${manifest("other")}[dependencies]\ncached = "1"\n`);
  elsewhere.write("src/lib.rs", "");
  elsewhere.sh("cargo fetch");
  const session = offline(
    `printf '[dependencies]\\ncached = "1"\\n' >> Cargo.toml; cargo install --offline --debug --path .`,
  );
  expect(session.sh("~/.cargo/bin/app")).toBe("crate works");
});

test.for(["uv", "pip"])("%s installs from the developer's cache with the network off", async (tool, t) => {
  needs(t, tool, "python");
  const { registry, url, elsewhere, offline } = await developer(t, {});
  const wheel = "cached-1.0-py3-none-any.whl";
  registry.write("cached.py", 'print("wheel works")');
  registry.write("cached-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: cached\nVersion: 1.0\n");
  registry.write("cached-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  registry.write("cached-1.0.dist-info/RECORD", "cached.py,,\n");
  registry.sh('python -m zipfile -c "$1" cached.py cached-1.0.dist-info', wheel);
  registry.write("simple/cached/index.html", `<a href="/${wheel}">${wheel}</a>`);
  // pip asks an index again each time, so only a wheel named by its address can come from its cache alone.
  const pip = `pip install --disable-pip-version-check --retries 0 --no-index --trusted-host 127.0.0.1 ${url}/${wheel}`;
  const uv = (flag) => `uv venv -q --offline -p python; uv pip install ${flag} --index-url ${url}/simple cached 2>&1`;
  elsewhere.sh(tool === "uv" ? uv("") : `${pip} --target packages`);
  const { output } = offline(
    tool === "uv"
      ? `${uv("--offline")}; .venv/bin/python -m cached`
      : `${pip} --target packages; PYTHONPATH=packages python -m cached`,
  );
  expect(output).toMatch(/wheel works$/);
  expect(output).not.toContain("hardlink");
});
