import { expect, test } from "vitest";
import { decideSettlement } from "../../../src/land/integrate/settlement.ts";

// `*` is any value. The last four columns are the decision.
const TABLE = `
  phase     head      lock  draft  startsMerge  landed  files            index        forgetsMerge
  checking  *         *     *      *            no      leave            leave        no
  applying  unmoved   *     *      yes          no      put-back         leave        yes
  applying  unmoved   *     *      no           no      put-back         leave        no
  applying  switched  *     *      *            no      leave            leave        no
  applying  moved     no    *      *            no      leave            leave        no
  applying  moved     yes   yes    *            yes     write-held-back  use-draft    yes
  applying  moved     yes   no     *            yes     leave            leave        no
  applying  arrived   yes   yes    *            yes     write-held-back  use-draft    yes
  applying  arrived   no    yes    *            yes     write-held-back  set-entries  yes
  applying  arrived   *     no     *            yes     leave            leave        no
  applied   *         *     no     *            yes     leave            leave        no
  applied   unmoved   yes   yes    yes          yes     write-held-back  use-draft    no
  applied   unmoved   yes   yes    no           yes     write-held-back  use-draft    yes
  applied   unmoved   no    yes    yes          yes     write-held-back  set-entries  no
  applied   unmoved   no    yes    no           yes     write-held-back  set-entries  yes
  applied   arrived   yes   yes    *            yes     write-held-back  use-draft    yes
  applied   arrived   no    yes    *            yes     write-held-back  set-entries  yes
  applied   moved     yes   yes    *            yes     write-held-back  use-draft    yes
  applied   moved     no    yes    *            yes     write-held-back  leave        yes
  applied   switched  yes   yes    *            yes     write-held-back  use-draft    yes
  applied   switched  no    yes    *            yes     write-held-back  leave        yes`;

const ROWS = TABLE.trim()
  .split("\n")
  .slice(1)
  .map((line) => line.match(/\S+/g).map((word) => ({ yes: true, no: false })[word] ?? word));

const EITHER = [true, false];
const EVERY_CASE = [
  ["checking", "applying", "applied"],
  ["unmoved", "arrived", "moved", "switched"],
  EITHER,
  EITHER,
  EITHER,
].reduce((cases, values) => cases.flatMap((start) => values.map((value) => [...start, value])), [[]]);

test("each way that a move of the base can end has one row, and is settled as that says", () => {
  expect(EVERY_CASE).toHaveLength(96);
  for (const facts of EVERY_CASE) {
    const [phase, head, holdsLock, hasDraft, startsMerge] = facts;
    const { landed, files, index, forgetsMerge } = decideSettlement({ phase, head, holdsLock, hasDraft, startsMerge });
    const rows = ROWS.filter((row) => facts.every((fact, column) => row[column] === "*" || row[column] === fact));

    expect(
      rows.map((row) => row.slice(5)),
      facts.join(" "),
    ).toEqual([[landed, files, index, forgetsMerge]]);
  }
});
