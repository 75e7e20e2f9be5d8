import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { breakSandbox } from "../../land/integrate/support.ts";
import { sandboxRepo } from "../../runners/sandbox/support.ts";
import { eventually, PROJECT, processesOf, scratchRepo } from "../../support/scratch.ts";
import { serve } from "./serve.ts";

test("a request with no secret, from another origin or with another Host does nothing", async () => {
  const repo = scratchRepo();
  const { id } = repo.session("fix", "echo new > a.txt");
  const { url, token, bearer, ask, call } = await serve(repo);
  const head = repo.git("rev-parse", "HEAD");
  const { snapshot, baseCommit: from } = (await call("review", { id, markRead: false })).result;
  const body = JSON.stringify({ id, expect: snapshot, from });

  const refused = [
    [401, {}],
    [401, { authorization: "Bearer " }],
    [401, { authorization: `Bearer ${token.slice(0, -1)}` }],
    [401, { cookie: `token=${token}` }],
    [403, { ...bearer, origin: "http://example.test" }],
    [403, { ...bearer, origin: "http://127.0.0.1:1" }],
    [403, { ...bearer, origin: "null" }],
    [403, { ...bearer, "sec-fetch-site": "same-site" }],
    [403, { ...bearer, host: `example.test:${url.port}`, origin: `http://example.test:${url.port}` }],
    [403, { ...bearer, host: "127.0.0.1:1" }],
  ];
  for (const [status, headers] of refused) {
    const replies = [await ask("/api/integrate", { body, headers })];
    for (const path of ["/", "/page/page.js", "/nothing"]) replies.push(await ask(path, { headers }));
    expect(
      replies.map((reply) => reply.status),
      JSON.stringify(headers),
    ).toEqual(Array(4).fill(status));
    for (const { text } of replies) expect(text).not.toContain(token);
  }
  expect((await ask(`/api/integrate?key=${token}`)).status).toBe(404);
  for (const input of [{}, { expect: "" }, { expect: snapshot, check: "touch ran" }])
    expect((await call("integrate", { id, from, ...input })).error.code).toBe("usage");
  expect((await call("constructor", {})).error.code).toBe("usage");
  expect(repo.git("rev-parse", "HEAD")).toBe(head);

  const page = await ask(url);
  expect(page.status).toBe(200);
  expect(page.headers["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self' 'sha256-[^ ]+';.*frame-ancestors 'none'/,
  );
  expect(page.headers["content-security-policy"]).not.toMatch(/unsafe|\*|https?:/);
  expect(page.headers).toMatchObject({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
  expect(page.headers["set-cookie"]).toBeUndefined();

  // What the browser's history has of the link is of no use now.
  expect((await ask(url)).status).toBe(401);
  for (const path of ["/api/integrate", "/link"]) expect((await ask(path, { body, headers: bearer })).status).toBe(401);
  const headers = { authorization: `Bearer ${page.text.match(/name="key" content="(.+)"/)[1]}`, origin: url.origin };
  const link = (await ask("/link", { body: "", headers })).text;
  expect([(await ask(link)).status, (await ask(link)).status]).toEqual([200, 401]);

  expect((await ask("/api/integrate", { body, headers })).status).toBe(200);
  expect(repo.read("a.txt")).toBe("new\n");
});

test("the browser is opened without the secret, which is in no file, argument or variable", async () => {
  const repo = scratchRepo();
  repo.write(
    "../bin/xdg-open",
    '#!/bin/sh\nenv > "$HOME/variables"\necho "$@" > "$HOME/opened"\nexec sleep 100\n',
    0o755,
  );
  repo.write(
    `${repo.home}/.config/gz-ia/config.toml`,
    '[providers.idler]\ncommand = ["sh", "-c", "env > seen; sleep 100"]\n',
  );
  const { url, token, code, ask, call } = await serve(repo, []);
  await eventually(() => repo.has("../home/opened") && repo.read("../home/opened"));
  expect(repo.read("../home/opened")).toBe(`${url.origin}/\n`);

  const started = await call("start", { prompt: "wait", provider: "idler" });
  expect(started.error).toBeUndefined();
  await eventually(() => repo.has(`${repo.gz("path", started.result.made)}/seen`));
  const pids = processesOf(repo.home);
  expect(pids.length).toBeGreaterThanOrEqual(4);
  const ofProcesses = repo.run([
    "cat",
    ...pids.flatMap((pid) => [`/proc/${pid}/cmdline`, `/proc/${pid}/environ`]),
  ]).stdout;
  expect(ofProcesses).toContain(repo.home);
  expect(ofProcesses).not.toContain(token);
  expect(repo.run(["grep", "-rlF", "-D", "skip", "-e", token, repo.root]).stdout).toBe("");

  const type = (headers) => ask("/code", { body: new URLSearchParams({ code }).toString(), headers });
  expect((await type({ origin: "http://example.test" })).status).toBe(403);
  expect((await ask((await type({ origin: url.origin })).headers.location)).status).toBe(200);
  expect((await type({ origin: url.origin })).status).toBe(401);
});

test("the library serves it too; five wrong codes spend the code; a session and a bad port are refused", async () => {
  const repo = scratchRepo();
  const { openHarness } = await import(join(PROJECT, "dist/index.js"));
  const server = await (await openHarness({ dir: repo.dir, env: repo.env })).web();
  try {
    const type = (code) => fetch(`${server.address}code`, { method: "POST", body: `code=${code}`, redirect: "manual" });
    for (let tries = 0; tries < 5; tries++) expect((await type("1")).status).toBe(401);
    expect(await (await type(server.code)).text()).toContain("used up");
    expect((await fetch(server.url)).status).toBe(200);
    const { port } = new URL(server.url);
    expect(readFileSync("/proc/net/tcp", "utf8")).toContain(
      `0100007F:${Number(port).toString(16).toUpperCase().padStart(4, "0")} 00000000:0000 0A`,
    );
    expect(repo.tryGz("web", "--port", port)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("is in use"),
    });
  } finally {
    await server.close();
  }
  await expect(fetch(server.url)).rejects.toThrow();
  expect(repo.tryGz("web", "--port", "many").status).toBe(2);
  expect(repo.tryGz("run", "--", "gz-ia", "web", "--no-open")).toMatchObject({
    status: 4,
    stderr: expect.stringContaining("for the developer"),
  });
});

test("with no sandbox for them, hooks run a sandboxed session's code only once that very warning is accepted", async (context) => {
  const repo = sandboxRepo(context, { files: { "lint.sh": "true\n" } });
  repo.write(".git/hooks/pre-commit", "#!/bin/sh\nsh lint.sh\n", 0o755);
  const { id } = repo.session("boxed", "echo 'touch ../ran' > lint.sh", "--sandbox");
  breakSandbox(repo);
  const { call } = await serve(repo);
  const { snapshot, baseCommit: from } = (await call("review", { id, markRead: true })).result;
  const input = { id, squash: true, expect: snapshot, from };

  const question = (await call("integrate", input)).result;
  const hookWarning = question.consent.input.acceptedWarning;
  expect(hookWarning).toContain("may run the code of boxed");
  expect((await call("integrate", { ...input, acceptedWarning: "another" })).result).toEqual(question);
  expect(repo.has("../ran")).toBe(false);
  expect((await call("integrate", { ...input, acceptedWarning: hookWarning })).result.text).toContain(
    "Integrated 1 file",
  );
  expect(repo.has("../ran")).toBe(true);
});

test("each patch goes to its own file, whatever the names, and a large one is only offered", async () => {
  const lines = Array.from({ length: 30 }, (_, index) => `line ${index}\n`).join("");
  const repo = scratchRepo({ files: { "old name": lines, link: "plain\n", "gone.txt": "-- a/x\n" } });
  const { id, path } = JSON.parse(repo.gz("session", "new", "--json"));
  const session = repo.at(path);
  const odd = ['q"uo\\te', "new\nline\t\x01", "é b/é", "__proto__"];
  for (const name of odd) session.write(name, `${JSON.stringify(name)}\r\ndiff --git a/link b/link\n`);
  session.write("big.txt", "0123456789\n".repeat(30_000));
  session.write("binary", "\0\x01");
  session.sh("mv 'old name' 'new name'; printf end >> 'new name'; rm link gone.txt; ln -s target link");
  const { call } = await serve(repo);
  const { baseCommit: from, snapshot: to } = (await call("review", { id, markRead: true })).result;
  const files = new Map((await call("files", { id, from, to })).result.map((file) => [file.path, file]));
  const linesOf = (name) => files.get(name).hunks.flatMap((hunk) => hunk.lines);

  for (const name of odd) expect(linesOf(name)).toEqual([`+${JSON.stringify(name)}\r`, "+diff --git a/link b/link"]);
  expect(linesOf("gone.txt")).toEqual(["--- a/x"]);
  expect(linesOf("link")).toEqual(["-plain", "+target", "\\ No newline at end of file"]);
  expect(files.get("new name")).toMatchObject({ oldPath: "old name", hunks: [{ oldStart: 28, newStart: 28 }] });
  expect(files.get("binary")).toMatchObject({ binary: true, hunks: [] });
  expect(files.get("big.txt")).toMatchObject({ additions: 30_000, hunks: null });
  expect((await call("files", { id, from, to, paths: ["big.txt"] })).result[0].hunks[0].lines).toHaveLength(30_000);
  expect((await call("content", { blob: files.get("new name").oldId, as: "utf8" })).result).toBe(lines);
  expect((await call("content", { blob: to, as: "utf8" })).error.code).toBe("not-found");
});

test("a diff that has grown on the branch's side is neither integrated nor dropped from", async () => {
  const repo = scratchRepo();
  const { id } = repo.session("job", "echo uno > a.txt; echo dos > b.txt");
  repo.gz("get", id, "--", "a.txt");
  const { call } = await serve(repo);
  const { snapshot, baseCommit: from, files } = (await call("review", { id, markRead: true })).result;
  expect(files).toMatchObject([{ path: "b.txt" }]);
  repo.gz("undo");

  const input = { id, expect: snapshot, from };
  expect((await call("integrate", input)).error?.message).toContain("Your branch has moved");
  expect((await call("drop", { ...input, paths: ["b.txt"] })).error?.message).toContain("Your branch has moved");
  expect(repo.read("a.txt")).toBe("one\n");
});

test("a file that is left out does not come along with one that had its folder's name", async () => {
  const repo = scratchRepo();
  const { id } = repo.session("job", "rm a.txt; mkdir a.txt; echo unwanted > a.txt/inner");
  const { call } = await serve(repo);
  const { snapshot, baseCommit: from } = (await call("review", { id, markRead: true })).result;

  const { error } = await call("integrate", { id, expect: snapshot, from, paths: ["a.txt"] });
  expect(error?.message).toContain("a.txt/inner");
  expect(repo.read("a.txt")).toBe("one\n");
});

test("attempts are compared on one start, and a conflict with the branch is blamed on no pair", async () => {
  const lines = (top, middle, end) => `${top}\n1\n2\n3\n${middle}\n4\n5\n6\n${end}\n`;
  const repo = scratchRepo({ files: { f: lines("top", "middle", "end") } });
  const early = repo.session("early", "sed -i s/top/early/ f; echo early > own");
  repo.session("stale", "sed -i s/middle/stale/ f");
  repo.commit({ f: lines("top", "mine", "end") });
  const late = repo.session("late", "sed -i s/end/late/ f");
  expect(repo.json("conflicts")).toMatchObject({ withBase: [{ files: ["f"] }], pairs: [] });
  const { call } = await serve(repo);
  const changedLines = async () => {
    const [from, to] = (await call("compare", { ids: [early.id, late.id] })).result.sessions.map(({ tree }) => tree);
    const files = (await call("files", { id: late.id, from, to })).result;
    return files.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.lines)).filter((line) => line[0] !== " ");
  };

  const expected = ["-early", "+top", "-end", "+late", "-early"];
  expect(await changedLines()).toEqual(expected);
  repo.gz("get", "early");
  expect(await changedLines()).toEqual(expected);
});

test("a train lands only as it was shown", async () => {
  const repo = scratchRepo();
  repo.session("seen", "touch seen", "--check", "true");
  const { call } = await serve(repo);
  const { commit } = (await call("train", { except: [] })).result;
  const { id } = repo.session("unseen", "touch unseen", "--check", "true");

  expect((await call("landTrain", { except: [], expect: commit })).error.message).toContain("has changed");
  expect((await call("landTrain", { except: [id], expect: commit })).error).toBeUndefined();
  expect(["seen", "unseen"].map(repo.has)).toEqual([true, false]);
});
