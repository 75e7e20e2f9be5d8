import { expect, test } from "vitest";
import { findBreaker } from "../../../src/land/train/bisect.ts";

const SIXTEEN = [..."abcdefghijklmnop"];

/** A check with a store of verdicts before it, as the train has. `flakyRun` is the one run that fails for no reason. */
function trialOf(clash, { flakyRun = 0, buildsOn = () => false } = {}) {
  const verdicts = new Map();
  const trial = {
    runs: 0,
    buildsOn,
    async passes(ids, again) {
      if (again || !verdicts.has(ids.join()))
        verdicts.set(ids.join(), ++trial.runs !== flakyRun && !clash?.every((id) => ids.includes(id)));
      return verdicts.get(ids.join());
    },
  };
  return trial;
}

test("sixteen good sessions cost one run", async () => {
  const trial = trialOf(null);
  expect([await findBreaker(SIXTEEN, trial), trial.runs]).toEqual([{ kind: "all-pass" }, 1]);
});

test("any one bad session or pair of sixteen is named, and the rest checked, in at most ten runs", async () => {
  for (const [index, id] of SIXTEEN.entries()) {
    for (const partner of [null, ...SIXTEEN.slice(0, index)]) {
      const trial = trialOf(partner ? [partner, id] : [id]);
      expect(await findBreaker(SIXTEEN, trial)).toMatchObject({ kind: "breaks", breaker: id, partner });
      expect(await findBreaker(SIXTEEN.toSpliced(index, 1), trial)).toEqual({ kind: "all-pass" });
      expect(trial.runs).toBeLessThanOrEqual(10);
    }
  }
});

test("a run that fails once blames nobody else, whichever run it is", async () => {
  expect(await findBreaker(SIXTEEN, trialOf(null, { flakyRun: 1 }))).toEqual({ kind: "all-pass" });
  for (const id of SIXTEEN.slice(1)) {
    for (let flakyRun = 1; flakyRun < 12; flakyRun++)
      expect(await findBreaker(SIXTEEN, trialOf(["a", id], { flakyRun }))).toMatchObject({
        kind: "breaks",
        breaker: id,
      });
  }
});

test("a branch that fails by itself is not put down to a session", async () => {
  expect(await findBreaker(SIXTEEN, trialOf([]))).toEqual({ kind: "branch-fails" });
});

test("a session is never tried without the one that it builds on", async () => {
  const trial = trialOf(["a", "d"], { buildsOn: (id, other) => id === "d" && other === "c" });
  expect(await findBreaker([..."abcde"], trial)).toMatchObject({
    breaker: "d",
    partner: "a",
    failing: ["a", "c", "d"],
  });
});
