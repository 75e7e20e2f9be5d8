import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import {
  developer,
  cargoManifest as manifest,
  nodeDeveloper,
  publishCrate,
  publishWheel,
} from "../../support/registry.ts";
import { contentsOf, withoutOverlays } from "./support.ts";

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
  const before = contentsOf(home, "project", "gz-ia");
  // The registry is on the loopback.
  const session = repo.sandboxed("--network", "host");
  const script = `test ! -w ~; pnpm install --frozen-lockfile; pnpm add second; ${BOTH}`;
  const { stdout, stderr } = repo.run([...withoutOverlays(repo), "exec", session.id, "--", "sh", "-ec", script]);
  expect(stdout, stderr).toMatch(/first works, second works\n$/);
  expect(contentsOf(home, "project", "gz-ia")).toBe(before);
});

test("cargo builds from the developer's cache and settings with the network off, and installs a program", async (t) => {
  needs(t, "cargo", "cc");
  const world = await developer(t, {
    "Cargo.toml": manifest("app"),
    "src/main.rs": 'fn main() { println!("{}", cached::WORD); }',
  });
  const { elsewhere, offline } = world;
  publishCrate(world, "cached");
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
  const wheel = publishWheel(registry, "cached", "1.0", 'print("wheel works")');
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
