import { structuredPatch } from "diff";
import { expect, test } from "vitest";
import { followLines } from "../../../src/land/review/comments/follow-lines.ts";
import { eventually } from "../../support/scratch.ts";
import { openTerminal } from "../../support/terminal.ts";
import { after, withSessions } from "../integrate/support.ts";

const places = (repo) =>
  repo.json("comments", "s").comments.map(({ path, line, endLine, state }) => `${path} ${line} ${endLine} ${state}`);

test("comments follow their lines through edits, moves and a rename, and outlive delete, restore and gc", () => {
  const repo = withSessions({ s: 'seq -f "line %g" 30 > a; rm f' });
  for (const comment of ["a:6-7 range", "a:10 changed", "a:20 moved", "a whole", "f deleted"])
    repo.gzEach(`comment s ${comment}`);
  repo
    .at(repo.gz("path", "s"))
    .sh("mv a b; sed -i '1i new' b; sed -i '/line 5$/d; s/line 10/ten/; /line 20/d' b; echo '  line 20' >> b");
  const expected = ["b 6 7 open", "a null null outdated", "b 30 30 open", "b null null open", "f null null open"];
  expect(places(repo)).toEqual(expected);

  repo.gz("delete", "s");
  repo.sh("git gc -q --prune=now");
  repo.gz("restore", "s");
  repo.sh("git fsck --no-dangling");

  expect(places(repo)).toEqual(expected);
  expect(repo.gz("read", "s")).toMatch(/Comments \(5\)\n {2}\w{8} {2}b:6-7 {2}\(open\)\n +developer: range/);
  expect(repo.json("get", "s", "--dry-run").results[0].warnings.join()).toContain("5 open comments");
});

test.for([
  ["a range with a line removed", "a|b|c|d", [1, 3], "a|c|d", null],
  ["a range with a line put in", "a|b|c", [1, 2], "a|new|b|c", [1, 3]],
  ["an edited line whose text is added elsewhere", "f {|yes;|}|x", [2, 2], "f {|no;|}|x|g {|yes;|}", null],
  ["a line of a removed function", "f {|yes;|};|x|y|z|w", [2, 2], "x|y|z|w|g {|yes;|}", null],
  ["a line of a moved function", "f {|yes;|};|x|y|z|w", [2, 2], "x|y|z|w|f {|yes;|};", [6, 6]],
  ["a line that is indented anew", "x|yes;|y", [2, 2], "x|if {|  yes;|}|y", [3, 3]],
])("%s is followed whole, or not at all", ([, old, [first, last], now, expected]) => {
  const [before, after] = [old.split("|"), now.split("|")];
  const hunks = structuredPatch("", "", `${before.join("\n")}\n`, `${after.join("\n")}\n`, "", "", {
    context: 0,
  }).hunks;
  const rangeOf = (start, count) => ({ start: start - 1, end: start - 1 + count });
  const ranges = hunks.map((hunk) => ({
    old: rangeOf(hunk.oldStart, hunk.oldLines),
    new: rangeOf(hunk.newStart, hunk.newLines),
  }));

  expect(followLines({ first, last }, ranges, before, after)).toEqual(
    expected && { first: expected[0], last: expected[1] },
  );
});

test("a place that is not there is refused, and a comment stays text", () => {
  const repo = withSessions({ s: 'echo a > a; printf "\\\\0" > bin; mkdir d; echo d > d/d' });
  for (const place of ["nope", "a:0", "a:2", "a:1-9", "bin:1", "d", "../x"])
    expect(repo.json("comment", "s", place, "text").error.code, place).toBe("usage");

  expect(repo.gz("comment", "s", "a:1", "\x1b[2Jred")).toContain("\\x1b[2Jred");
});

test("the agent gets the open comments with their code, and may answer but not resolve them", async () => {
  const repo = after("true");
  const agent = `["sh", "-c", 'printf %s "$0" > "$HOME/prompt"; echo x >> f', "{prompt}"]`;
  repo.write(`${repo.home}/.config/gz-ia/config.toml`, `[providers.script]\ncommand = ${agent}`);
  repo.gz("run", "--name", "s", "-p", "script", "-i", "first");
  const [kept, resolved] = ["f:5", "f:1"].map((place) => repo.json("comment", "s", place, `about ${place}`).id);
  repo.gz("comments", "s", "--resolve", resolved);

  repo.gzEach("send s --comments Be brief.", "wait s");

  const prompt = repo.read(`${repo.home}/prompt`);
  expect(prompt).toMatch(new RegExp(`Be brief\\..*${kept}.* 4 \\| 4\\n +> 5 \\| 5\\n.*> about f:5`, "s"));
  expect(prompt).not.toContain("about f:1");
  expect(repo.tryGz("send", "s", "--comments").status).toBe(1);
  expect(repo.tryGz("exec", "s", "--", "gz-ia", "comments", "s", "--resolve", kept).status).toBe(4);
  repo.gz("exec", "s", "--", "gz-ia", "comments", "s", "--reply", kept, "Done.");
  expect(repo.json("comments", "s").comments).toMatchObject([
    { state: "sent", replies: [{ author: "agent:script", text: "Done." }] },
    { state: "resolved" },
  ]);
  expect(repo.json("comments", "s", "--reply", kept, "Not yet.").comments[0].state).toBe("open");

  repo.gzEach("exec s -- sed -i s/5/five/ f", "send s --comments", "wait s");

  expect(repo.read(`${repo.home}/prompt`)).toMatch(/was \| 5\n.*> Not yet\./s);
  expect(repo.json("comments", "s").comments[0]).toMatchObject({ state: "outdated", isUnsent: false });
});

test("the dashboard comments on the line in view, and sends the comments", async (t) => {
  const repo = after("true");
  repo.write(
    `${repo.home}/.config/gz-ia/config.toml`,
    `[providers.script]\ncommand = ["sh", "-c", "sed -i 6s/6/six/ f", "{prompt}"]`,
  );
  repo.gz("run", "--name", "s", "-p", "script", "-i", "first");
  const terminal = openTerminal(t, repo, ["gz-ia"]);
  await terminal.shows("+six");
  terminal.type("#");
  await terminal.shows("Comment at: f:6");
  terminal.press("Enter");
  await terminal.shows("Comment on f:6");
  terminal.type("Why?");
  terminal.press("Enter");
  await terminal.shows("M sends the open comments");
  await terminal.shows("developer: Why?");

  terminal.type("M");

  await eventually(() => places(repo)[0] === "f 6 6 sent");
});
