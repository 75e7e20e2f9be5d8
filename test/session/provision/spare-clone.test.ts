import * as fs from "node:fs";
import { expect, test } from "vitest";
import { scratchRepo } from "../../support/scratch.ts";
import { configure, contentsOf, newSession } from "./support.ts";

test("a cloned checkout equals a written one, whatever the base's files hold", () => {
  const many = Object.fromEntries(
    Array.from({ length: 500 }, (_, index) => [`many/file-with-a-long-name-${index}`, "same\n"]),
  );
  const own = [
    "edited",
    "private",
    "gone",
    "saved-with-crlf.txt",
    "a.bat",
    "a.upper",
    "linked/file",
    "became-folder",
    "café",
  ];
  const repo = scratchRepo({ files: { ...many, ...Object.fromEntries(own.map((path) => [path, "one\n"])) } });
  configure(repo, "spare = false");
  repo.git("config", "filter.upper.smudge", "tr a-z A-Z");
  repo.git("config", "filter.upper.clean", "tr A-Z a-z");
  repo.commit({ ".gitattributes": "*.txt text\n*.bat eol=crlf\n*.upper filter=upper\n" });
  repo.sh(`touch -r edited ../time; echo BAD > edited; touch -r ../time edited; chmod 600 private; rm gone
    printf 'one\\r\\n' > saved-with-crlf.txt; mv linked ../linked; echo BAD > ../linked/file; ln -s ../linked linked
    rm became-folder; mkdir became-folder; echo secret > many/untracked`);

  const env = { NODE_OPTIONS: `--require ${import.meta.dirname}/pretend-to-clone.cjs` };
  const cloned = repo.at(JSON.parse(repo.run(["gz-ia", "new", "--json"], { env }).stdout).path);

  const observe = (session) => [contentsOf(session.dir), session.sh("git ls-files --stage -v; git status --porcelain")];
  expect(observe(cloned)).toEqual(observe(newSession(repo)));
  expect(repo.read(`${repo.home}/cloned`)).toContain(
    `${fs.statSync(cloned.path("café")).birthtimeMs} ${cloned.path("café")}\n`,
  );
});
