import { expect, test } from "vitest";
import { giteaTokenFor } from "../../../src/land/publish/forges/gitea-token.ts";
import { scratchFolder } from "../../support/scratch.ts";

const [MINE, OTHER] = ["https://git.example.test", "https://gitea.other.test"];

test("a token goes to the host that is named for it, or that has accepted it, and to no other", () => {
  const env = { ...scratchFolder().env, GITEA_TOKEN: "secret" };
  expect(() => giteaTokenFor(OTHER, env, undefined)).toThrow("Nothing says which host");
  expect(() => giteaTokenFor(OTHER, env, MINE)).toThrow("is for git.example.test");
  expect(() => giteaTokenFor(OTHER, { ...env, GITEA_HOST: "git.example.test" }, OTHER)).toThrow("was not sent");

  giteaTokenFor(MINE, { ...env, GITEA_HOST: `${MINE}/` }, undefined).accepted();

  expect(giteaTokenFor(MINE, env, undefined).value).toBe("secret");
  expect(() => giteaTokenFor(OTHER, env, OTHER)).toThrow("is for git.example.test");
  expect(giteaTokenFor(OTHER, { ...env, GITEA_TOKEN: "another" }, OTHER).value).toBe("another");
});
