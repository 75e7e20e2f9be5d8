import { expect, test } from "vitest";
import { stacksOf } from "../../../src/land/publish/passing.ts";

const stacks = (needs) =>
  [...stacksOf(new Map(Object.entries(needs).map(([name, earlier]) => [name, [...earlier]])))].map(
    ([name, under]) => under.join("") + name,
  );

test("pull requests are stacked only where one needs another", () => {
  expect(stacks({ a: "", b: "", c: "a", d: "a", e: "c" })).toEqual(["a", "b", "ac", "ad", "ace"]);
});

test("where one needs several, those are stacked on each other, with all that they need", () => {
  expect(stacks({ a: "", b: "", c: "", d: "b", e: "ad" })).toEqual(["a", "ab", "c", "abd", "abde"]);
});
