import { expect, test } from "vitest";
import { addressOf, forgeAt, parseReference, withoutPassword } from "../../../src/land/publish/address.ts";

test.for([
  ["git@github.com:me/app.git", undefined, "github https://github.com me/app"],
  ["ssh://git@ssh.github.com:443/me/app", undefined, "github https://github.com me/app"],
  ["https://token@acme.ghe.com/me/app/", undefined, "github https://acme.ghe.com me/app"],
  ["https://gitlab.example.com/a/b/app.git", undefined, "gitlab https://gitlab.example.com a/b/app"],
  ["codeberg.org:me/app", undefined, "gitea https://codeberg.org me/app"],
  ["http://example.com:3000/me/app.git", undefined, "null http://example.com:3000 me/app"],
  ["https://example.com/git/me/app.git", "https://example.com/git/", "null https://example.com/git me/app"],
  ["work:me/app", "https://github.com", "github https://github.com me/app"],
  ["/srv/me/app.git", undefined, null],
  ["file:///srv/me/app.git", undefined, null],
  ["../a:b/app", undefined, null],
])("the remote %s", ([url, site, expected]) => {
  const address = addressOf(url, site);
  expect(address && `${forgeAt(address)} ${address.site} ${address.path}`).toBe(expected);
});

test.for([
  [" #12", "issue", { number: 12, repository: null }],
  ["https://h.test/a/b/pull/3/files#r1", "pull", { number: 3, repository: "https://h.test/a/b" }],
  ["https://h.test/a/b/c/-/merge_requests/3", "pull", { number: 3, repository: "https://h.test/a/b/c" }],
  ["https://h.test/a/b/pull/3", "issue", null],
  ["0", "issue", null],
  ["1/../2", "pull", null],
])("the reference %s", ([reference, kind, expected]) => {
  expect(parseReference(reference, kind)).toEqual(expected);
});

test("a URL is shown without its password", () => {
  const urls = ["https://token@h.test/a", "https://me:p@ss@h.test/a", "ssh://me:pw@h.test/a", "git@h.test:a"];
  expect(urls.map(withoutPassword)).toEqual([
    "https://h.test/a",
    "https://h.test/a",
    "ssh://me@h.test/a",
    "git@h.test:a",
  ]);
});
