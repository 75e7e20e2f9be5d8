import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { CLIENTS } from "../clients/offline.ts";
import { contentsOf, sandboxRepo } from "../runners/sandbox/support.ts";
import { skipBecause } from "./programs.ts";
import { at } from "./scratch.ts";

const IGNORED = "node_modules\n.venv\ntarget\n.yarn\n.pnp.*\n__pycache__\n";
export const digest = (algorithm, file, encoding = "hex") =>
  createHash(algorithm).update(readFileSync(file)).digest(encoding);

/** A developer with a project in their home folder, and a registry of their own on loopback. */
export async function developer(t, files) {
  const repo = sandboxRepo(t, { name: "home/project", files: { ".gitignore": IGNORED, ...files } });
  const root = at(repo.root, repo.env);
  root.sh("mkdir -p registry elsewhere home/.local/share");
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
      const before = contentsOf(home, "project", "gz-ia");
      const session = repo.sandboxed("--network", "none");
      const output = session.sh(script);
      expect(contentsOf(home, "project", "gz-ia")).toBe(before);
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

/** The registry has the packages `first`, `second` and `third`. */
export async function nodeDeveloper(t, tool) {
  const world = await developer(t, { "package.json": '{"name": "app", "version": "1.0.0", "license": "MIT"}\n' });
  const { repo, registry, url, home, elsewhere } = world;
  if (tool in NODE_TOOLS) {
    const program = join(CLIENTS, "node_modules", NODE_TOOLS[tool]);
    if (!existsSync(program)) skipBecause(t, `no ${tool}: node scripts/install-clients.mjs`);
    symlinkSync(program, join(repo.root, "bin", tool.split(" ")[0]));
  }
  const publish = (name, version) => {
    const manifest = { name, version };
    registry.write("package/package.json", JSON.stringify(manifest));
    registry.write("package/index.js", `module.exports = "${name} works";`);
    const tarball = `tarballs/${name}-${version}.tgz`;
    registry.sh('mkdir -p tarballs; tar czf "$1" package', tarball);
    const dist = {
      tarball: `${url}/${tarball}`,
      shasum: digest("sha1", registry.path(tarball)),
      integrity: `sha512-${digest("sha512", registry.path(tarball), "base64")}`,
    };
    const earlier = registry.has(name) ? JSON.parse(registry.read(name)) : {};
    const time = { ...earlier.time, [version]: "2020-01-01T00:00:00.000Z", modified: "2020-01-01T00:00:00.000Z" };
    const versions = { ...earlier.versions, [version]: { ...manifest, dist } };
    registry.write(name, JSON.stringify({ name, "dist-tags": { latest: version }, versions, time }));
  };
  for (const name of ["first", "second", "third"]) publish(name, "1.0.0");
  home.write(".npmrc", `registry=${url}/\naudit=false\nupdate-notifier=false\n`);
  home.write(".config/pnpm/config.yaml", "updateNotifier: false\n");
  home.write(".yarnrc", `registry "${url}/"\ndisable-self-update-check true\n`);
  home.write(".yarnrc.yml", `npmRegistryServer: "${url}"\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n`);
  elsewhere.write("package.json", '{"name": "other", "license": "MIT"}');
  return { ...world, publish };
}

/** Puts a wheel with one module in the registry's Python index. Gives its file name. */
export function publishWheel(registry, name, version, source) {
  const [wheel, info] = [`${name}-${version}-py3-none-any.whl`, `${name}-${version}.dist-info`];
  registry.write(`${name}.py`, source);
  registry.write(`${info}/METADATA`, `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`);
  registry.write(`${info}/WHEEL`, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  registry.write(`${info}/RECORD`, `${name}.py,,\n${info}/METADATA,,\n${info}/WHEEL,,\n${info}/RECORD,,\n`);
  registry.sh('python -m zipfile -c "$1" "$2.py" "$3"', wheel, name, info);
  const page = `simple/${name}/index.html`;
  registry.write(page, `${registry.has(page) ? registry.read(page) : ""}<a href="/${wheel}">${wheel}</a>`);
  return wheel;
}

/** Puts a crate with one constant in the registry, which then stands in for crates.io. */
export function publishCrate({ registry, home, url }, name, version = "1.0.0") {
  const folder = `${name}-${version}`;
  registry.write(`${folder}/Cargo.toml`, cargoManifest(name, version));
  registry.write(`${folder}/src/lib.rs`, 'pub const WORD: &str = "crate works";');
  registry.sh('tar czf "$1.crate" "$1"', folder);
  const cksum = digest("sha256", registry.path(`${folder}.crate`));
  registry.write("config.json", JSON.stringify({ dl: `${url}/{crate}-{version}.crate` }));
  const page = `${name.slice(0, 2)}/${name.slice(2, 4)}/${name}`;
  const entry = JSON.stringify({ name, vers: version, deps: [], features: {}, cksum });
  registry.write(page, `${registry.has(page) ? registry.read(page) : ""}${entry}\n`);
  home.write(".cargo/config.toml", `source.crates-io.replace-with = "own"\nsource.own.registry = "sparse+${url}/"\n`);
}

export const cargoManifest = (name, version = "1.0.0") =>
  `[package]\nname = "${name}"\nversion = "${version}"\nedition = "2021"\n`;
