import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";

const FILES = {
  "package.json": '{"scripts": {"test": "vitest", "lint": "biome"}}',
  "docs/a.md": "a",
  ".env.local": "a",
};

test("read and get warn of files that will run, links that leave and secrets", () => {
  const repo = scratchRepo({ files: FILES });
  repo.session(
    "risky",
    `mkdir -p .github/workflows .husky .vscode .claude .gz-ia
    for path in .github/workflows/ci.yml .husky/pre-commit .vscode/tasks.json .claude/settings.json .gz-ia/config.toml .env tls.pem
    do echo "$path" > $path; done
    printf '\\357\\273\\277{"scripts": {"test": "vitest", "lint": "x", "postinstall": "x"}}\\r\\n' > package.json
    printf 'ELF\\0' > built; cp built picture.png; echo true > script.sh; chmod +x built script.sh
    ln -s /etc absolute; ln -s ../.. docs/up; ln -s .. docs/root; ln -s docs/root/.. indirect; ln -s .git/hooks hooks`,
  );
  const expected = [
    "(git hooks): .husky/pre-commit",
    "(CI workflows): .github/workflows/ci.yml",
    "(editor tasks and shell set-up): .vscode/tasks.json",
    "(agent settings): .claude/settings.json",
    "(gz-ia's config): .gz-ia/config.toml",
    "package scripts in package.json: lint, postinstall",
    ": absolute -> /etc, docs/up -> ../.., hooks -> .git/hooks, indirect -> docs/root/..",
    "secret file: .env, tls.pem",
    "compiled program: built",
  ];
  expect(repo.json("read", "risky").warnings).toEqual(expected.map((text) => expect.stringContaining(text)));
  const { stderr } = repo.tryGz("get", "risky");
  expect(stderr).toMatch(/compiled program: built$/m);
  for (const text of expected) expect(stderr).toContain(text);
});

test("ordinary changes raise no warning", () => {
  const repo = scratchRepo({ files: FILES });
  repo.session(
    "plain",
    `echo '{"version": "2.0.0", "scripts": {"lint": "biome", "test": "vitest"}}' > package.json
    echo x > .env.example; echo b > .env.local; ln -s ../package.json docs/manifest; echo x > docs/key.md`,
  );
  expect(repo.json("read", "plain")).toMatchObject({ files: { length: 5 }, warnings: [] });
});
