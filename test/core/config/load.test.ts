import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig, requireTrust } from "../../../src/core/config/load.ts";
import { layoutFor } from "../../../src/core/store/layout.ts";
import { chooseRunner } from "../../../src/session/manage/create/runner.ts";
import { at, scratchFolder } from "../../support/scratch.ts";

function configured(project, user) {
  const { root, home, env } = scratchFolder();
  const place = at(root, env);
  if (project !== undefined) place.write("app/.gz-ia/config.toml", project);
  if (user !== undefined) place.write("home/.config/gz-ia/config.toml", user);
  const base = join(root, "app");
  return { base, home, place, load: (more = {}) => loadConfig(layoutFor(base, null), { ...env, ...more }) };
}

test("no file gives the defaults", async () => {
  const { base, load } = configured();
  expect(await load()).toEqual({
    untrusted: [],
    values: {
      provider: null,
      worktrees: join(base, ".harness/worktrees"),
      sandboxedWorktrees: null,
      dependencies: "copy",
      builds: "copy",
      copy: [],
      install: null,
      setup: null,
      preview: null,
      services: {},
      tick: false,
      teardown: null,
      check: null,
      checkReport: null,
      checkTimeoutMs: 1_800_000,
      protect: [],
      jobs: null,
      publish: {},
      notify: null,
      setupTimeoutMs: 600_000,
      spare: "auto",
      sandbox: { enabled: false, network: "open", writable: [], readable: [], env: [] },
      providers: {},
      runner: null,
      runners: {},
    },
  });
});

test("the project's file is layered over the user's, key by key", async () => {
  const { home, load } = configured(
    'provider = "codex"\nsetup = ""\nsetup_timeout = 90\n[sandbox]\nnetwork = "none"\n[providers.b]\ncommand = ["b"]',
    'provider = "claude"\nsetup = "make"\nworktrees = "~/trees/{repo}"\n[sandbox]\nenabled = true\nwritable = ["~/.cache"]\n' +
      '[providers.a]\ncommand = ["a"]',
  );
  expect((await load()).values).toMatchObject({
    provider: "codex",
    setup: null,
    setupTimeoutMs: 90_000,
    worktrees: join(home, "trees/app"),
    sandbox: { enabled: true, network: "none", writable: [join(home, ".cache")] },
    providers: { a: { command: ["a"] }, b: { command: ["b"] } },
  });
});

test("XDG_CONFIG_HOME names the user's folder", async () => {
  const { place, load } = configured(undefined, 'provider = "claude"');
  place.write("xdg/gz-ia/config.toml", 'provider = "gemini"');
  expect((await load({ XDG_CONFIG_HOME: place.path("xdg") })).values.provider).toBe("gemini");
});

test("a byte-order mark and CRLF change nothing, not even a command of several lines", async () => {
  const { load } = configured('\ufeff# réglages\r\n\r\nsetup = """\r\necho é\r\necho b\r\n"""\r\n');
  expect((await load()).values.setup).toBe("echo é\necho b");
});

test.each([
  ['setpu = "x"', /config\.toml: unknown key "setpu"\. Did you mean "setup"\?/],
  ["[sandbox]\nenable = true", /"sandbox\.enable".*"sandbox\.enabled"/],
  ['[providers.x]\ncmd = ["x"]', /"providers\.x\.cmd".*"providers\.x\.command"/],
  ['spare = "yes"', /"spare" must be "auto", true or false/],
  ['copy = ".env"', /"copy" must be a list/],
  ['copy = ["../secret"]', /"copy\[0\]" must be a path inside the repository/],
  ['setup_timeout = "soon"', /"setup_timeout" must be a duration/],
  ['[sandbox]\nnetwork = ["https://example.com"]', /"sandbox\.network\[0\]" must be a host name/],
  ["[providers.x]\ncommand = []", /"providers\.x\.command" must be a list/],
  ["\nsetup = npm test", /line 2, is not valid TOML/],
  [Buffer.from('setup = "x"', "utf16le"), /not UTF-8 text/],
  ["#".repeat(1_000_001), /limit of 1 MB/],
])("bad config %# names its cause", async (content, message) => {
  await expect(configured(content).load()).rejects.toMatchObject({
    code: "bad-config",
    message: expect.stringMatching(message),
  });
});

const STRICT = '[sandbox]\nenabled = true\nnetwork = ["a.example", "b.example"]\nwritable = ["/cache"]';

test.each([
  ['setup = "a"\nteardown = "b"\ncheck = "c"', "", ["setup", "teardown", "check"]],
  ['worktrees = "../trees"', "", ["worktrees"]],
  ['[providers.x]\ncommand = ["x"]', "", ["providers"]],
  ['[sandbox]\nwritable = ["~"]', "", ["sandbox"]],
  ['[sandbox]\nreadable = ["~/.aws"]', "", ["sandbox"]],
  ['[sandbox]\nenv = ["NPM_TOKEN"]', "", ["sandbox"]],
  ["[sandbox]\nenabled = false", STRICT, ["sandbox"]],
  ['[sandbox]\nnetwork = "open"', STRICT, ["sandbox"]],
  ['[sandbox]\nnetwork = ["c.example"]', STRICT, ["sandbox"]],
  ["[sandbox]\nnetwork = []", '[sandbox]\nnetwork = "none"', ["sandbox"]],
  ['[sandbox]\nnetwork = ["a.example"]\nwritable = []', STRICT, []],
  ['[sandbox]\nenabled = true\nnetwork = ["a.example"]', "", []],
  ['worktrees = ".harness/worktrees"', "", ["worktrees"]],
  ['copy = [".env"]\nspare = true\nprovider = "codex"', "", []],
  ['runner = "local"', 'runner = "container"', ["runners"]],
  ['runner = "local"', "", []],
  ["", 'setup = "a"\nworktrees = "/trees"', []],
])("project %j over user %j needs approval for %j", async (project, user, untrusted) => {
  expect((await configured(project, user).load()).untrusted).toEqual(untrusted);
});

test("only a command that uses an unapproved key is refused", async () => {
  const loaded = await configured('check = "npm test"').load();
  expect(() => requireTrust(loaded, "setup", "worktrees")).not.toThrow();
  expect(() => requireTrust(loaded, "setup", "check")).toThrow(expect.objectContaining({ exitStatus: 4 }));
});

test("a project cannot take sessions out of the user's container unapproved", async () => {
  const loaded = await configured('runner = "local"', 'runner = "container"').load();
  expect(() => chooseRunner(loaded, {}, null, {})).toThrow(expect.objectContaining({ code: "untrusted" }));
  expect(chooseRunner(loaded, { on: "local" }, null, {})).toBeUndefined();
});
