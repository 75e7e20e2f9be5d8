import { expect, test } from "vitest";
import { needs } from "../../support/programs.ts";
import { scratchRepo } from "../../support/scratch.ts";

test("CTest's results are read by name", (t) => {
  needs(t, "cmake", "make");
  const lists = `cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\nenable_testing()
add_test(NAME fine COMMAND true)
add_test(NAME off COMMAND true)\nset_tests_properties(off PROPERTIES DISABLED ON)
add_test(NAME no_bad COMMAND sh -c "! ls \${CMAKE_SOURCE_DIR}/bad")\n`;
  const repo = scratchRepo({ files: { "CMakeLists.txt": lists } });
  repo.gz("init");
  repo.session("s", "touch bad");
  repo.tryGz("check", "s");

  expect(repo.json("show", "s").check).toMatchObject({
    tests: { passed: 1, failed: 1, skipped: 1, broken: ["no_bad"] },
    failures: [{ name: "no_bad", message: "bad" }],
  });
});
