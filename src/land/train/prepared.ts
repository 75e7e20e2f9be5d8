// A train rehearses its landing, and keeps what git answered. `get --passing` then takes every step and makes every
// test again, but for the sessions that have not changed it finds the merges and commits already made.

import { createHash } from "node:crypto";
import { join } from "node:path";
import * as v from "valibot";
import { Answers } from "../../base/git/answers.ts";
import { readSettings } from "../../base/git/config.ts";
import { objectsUnder } from "../../base/git/connectivity.ts";
import { checkoutRecipe } from "../../base/git/populate.ts";
import { listRefsFrom, readHead } from "../../base/git/refs.ts";
import type { Repository } from "../../base/git/repository.ts";
import { now } from "../../base/model/clock.ts";
import { DAY_MS } from "../../base/model/duration.ts";
import { objectId } from "../../base/model/object-id.ts";
import { parseJson, readText, removeTree, writeAtomically } from "../../base/system/files.ts";
import { stampOf } from "../../base/system/untrusted-files.ts";
import { type Context, requireRepository } from "../../core/context/context.ts";

const preparedSchema = v.object({
  conditions: v.string(),
  madeAt: v.number(),
  answers: v.array(
    v.object({ question: v.string(), status: v.number(), text: v.string(), written: v.optional(objectId) }),
  ),
});

const preparedFile = ({ layout }: Context): string =>
  join(layout.home, `train-prepared-${encodeURIComponent(layout.baseGitDir)}.json`);

/** All that a merge or a commit depends on, apart from the objects that it names. A hash, since settings hold secrets. */
async function conditionsOf(base: Repository): Promise<string> {
  const [head, settings, replaced] = await Promise.all([
    readHead(base),
    readSettings(base),
    listRefsFrom(base, "refs/replace/"),
  ]);
  const identity = Object.entries(base.env).filter(([name]) => /^(GIT_(AUTHOR|COMMITTER)_|EMAIL$)/.test(name));
  const attributes = [checkoutRecipe(base, base.commonDir, settings), readText(join(base.workTree, ".gitattributes"))];
  const ancestry = [[...replaced], stampOf(join(base.commonDir, "shallow"))];
  return createHash("sha256")
    .update(JSON.stringify([head, settings, identity.sort(), attributes, ancestry]))
    .digest("hex");
}

/** Call under the train's lock. Runs `work` in a context whose answers `keep` saves for the landing. */
export async function preparing<T>(
  context: Context,
  work: (context: Context, keep: () => void) => Promise<T>,
): Promise<T> {
  const base = requireRepository(context);
  const [conditions, madeAt] = [await conditionsOf(base), now()];
  const given = new Answers({ hasFixedSettings: true });
  return work({ ...context, repository: { ...base, answers: given } }, () => {
    const answers = [...given.known].map(([question, { status, stdout, written }]) => ({
      question,
      status,
      text: stdout.toString("latin1"),
      written,
    }));
    writeAtomically(preparedFile(context), JSON.stringify({ conditions, madeAt, answers }));
  });
}

/** Call under the train's lock. A context with the last train's answers, if they still hold. They serve one landing. */
export async function withPrepared(context: Context): Promise<Context> {
  const base = requireRepository(context);
  const { success, output } = v.safeParse(preparedSchema, parseJson(readText(preparedFile(context)) ?? ""));
  removeTree(preparedFile(context));
  const isCurrent = success && now() - output.madeAt < DAY_MS && output.conditions === (await conditionsOf(base));
  const kept = isCurrent ? output.answers : [];
  // No ref holds what the rehearsal wrote, so `git gc` may have taken it.
  const written = kept.flatMap((answer) => answer.written ?? []);
  const isWhole = written.length === 0 || (await objectsUnder(base, written)) !== null;
  const answers = new Answers({ hasFixedSettings: true });
  for (const { question, status, text } of isWhole ? kept : [])
    answers.note(question, { status, signal: null, stdout: Buffer.from(text, "latin1"), stderr: "" });
  return { ...context, repository: { ...base, answers } };
}
