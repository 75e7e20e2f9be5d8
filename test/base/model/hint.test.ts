import { expect, test } from "vitest";
import { HarnessError, hint, packError, unpackError } from "../../../src/base/model/error.ts";
import { hintsOnScreen } from "../../../src/ui/dashboard/hints.ts";

const error = new HarnessError("conflict", "It conflicts.", [
  hint("Merge", ["gz-ia", "sync", "fix"], "(or not)"),
  hint("Remove it", ["rm", "it's $(here)"]),
  "Or think again.",
]);

test("a hint's arguments are quoted for a shell, and JSON has the same lines", () => {
  const lines = ["Merge: gz-ia sync fix (or not)", "Remove it: rm 'it'\\''s $(here)'", "Or think again."];
  expect(error.hints).toEqual(lines);
  expect(error.toJSON()).toEqual({ code: "conflict", message: "It conflicts.", hints: lines });
});

test("hints stay data on their way to another process", () => {
  expect(unpackError(JSON.parse(JSON.stringify(packError(error)))).advice).toEqual(error.advice);
});

test("the dashboard names a key only for the selected session", () => {
  expect(hintsOnScreen(error.advice, { id: "0123abcd", name: "fix" })[0]).toBe("Merge: press s");
  expect(hintsOnScreen(error.advice, { id: "0123abcd", name: "other" })[0]).toBe(error.hints[0]);
});
