import { expect, test } from "vitest";
import { ASK, repoWith, START } from "./counter-service.ts";
import { sandboxRepo } from "./sandbox/support.ts";
import { relayRepo } from "./support.ts";

test("on a runner, a service runs there, and a check's starts from empty", () => {
  const repo = repoWith(START, "", relayRepo);
  repo.gz("trust");
  const check = `test "$(${ASK})" = x`;
  expect(repo.session("job", `${ASK} > seen`, "--on", "far", "--check", check).check.status).toBe("passed");
  expect(repo.gz("exec", "job", "--", "sh", "-c", ASK)).toBe("xx");
  expect(repo.gz("logs", "job", "--output")).toContain("[service counter] listening");
  expect(repo.tryGz("preview", "job").stderr).toContain("on runner far");
});

test("the developer's hooks have the services when they run apart", (t) => {
  const repo = repoWith(START, "", (options) => sandboxRepo(t, options));
  repo.gz("trust");
  repo.session("job", "touch new", "--sandbox");
  repo.write(".git/hooks/pre-commit", `#!/bin/sh\n${ASK}\n`, 0o755);
  expect(repo.tryGz("get", "job", "--squash")).toMatchObject({ status: 0 });
});
