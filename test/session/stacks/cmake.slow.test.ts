import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";
import { newSession } from "../provision/support.ts";
import { fingerprintOf, runIn, tryIn } from "./support.ts";

test("a CMake build folder is never copied, and the ccache settings that are named make a new one warm", (context) => {
  needs(context, "cmake", "make", "cc", "ccache");
  const repo = scratchRepo({
    files: {
      ".gitignore": "/build\n",
      "CMakeLists.txt": "cmake_minimum_required(VERSION 3.17)\nproject(app C)\nadd_executable(app main.c)\n",
      "main.c": "int main(void) { return 0; }\n",
    },
  });
  repo.sh("cmake -B build");
  const settings = newSession(repo).stderr.match(/CCACHE_BASEDIR=.*/)[0];
  expect(newSession(repo).stderr).not.toContain("CMake");
  const build = `export ${settings}; cmake -B build -DCMAKE_BUILD_TYPE=Debug; ccache -z; cmake --build build; build/app`;
  repo.sh(`rm -r build; ${build}`);
  const before = fingerprintOf(repo, "build");

  repo.write(".worktreeinclude", "build/\n");
  const session = newSession(repo);
  expect([session.has("build"), session.stderr]).toEqual([false, expect.stringContaining("ccache")]);
  expect(runIn(repo, session, `${build}; ccache --print-stats`)).toMatch(
    /^cache_miss\t0$[\s\S]*^(direct|preprocessed)_cache_hit\t1$/m,
  );
  session.write("main.c", "int main(void) { return 7; }\n");
  expect(tryIn(repo, session, build).status).toBe(7);
  expect(fingerprintOf(repo, "build")).toBe(before);
  repo.sh("build/app");
});
