// No Mac runs these tests. The samples follow the format that its ps(1) describes.
import { expect, test } from "vitest";
import { fromPs } from "../../../src/base/system/process-table.ts";
import { membersOf } from "../../../src/base/system/stop.ts";

const TABLE = `    1     0     1 Ss   Mon Mar  2 08:00:01 2026     /sbin/launchd
  501     1   501 S+   Mon Mar  2 09:15:00 2026     -zsh TERM=xterm-256color HOME=/Users/ann
  610     1   610 S    Tue Mar 10 10:00:02 2026     git commit -m Fix it GZ_IA_OPERATION=gz-ia 0a1b2c3d PATH=/usr/bin
  611   610   611 S    Tue Mar 10 10:00:03 2026     (sh)
  612     1   612 R    Tue Mar 10 10:00:04 2026     git gc PATH=/usr/bin GZ_IA_OPERATION=gz-ia 0a1b2c3d
  613     1   613 S    Tue Mar 10 10:00:05 2026     git merge GZ_IA_OPERATION=gz-ia 99999999 PATH=/usr/bin
  614   610   614 Z    Tue Mar 10 10:00:06 2026     <defunct>
70001     1 70001 SNs  Tue Mar 10 10:01:00 2026     node worker.cjs GZ_IA_WORKER=/Users/ann/My Work/a=b/.git/gz-ia npm_config_x-y=1
70002     1 70002 SNs  Tue Mar 10 10:01:00 2026     node worker.cjs GZ_IA_WORKER=/Users/ann/My Work 2/.git/gz-ia
`;

const printing =
  (stdout, status = 0, stderr = "") =>
  () => ({ stdout, status, stderr });
const pidsWith = (variable, value) =>
  membersOf({ variable, value, roots: [] }, fromPs(undefined, printing(TABLE))).map(({ pid }) => pid);

test("each line gives a process, apart from a zombie's", () => {
  const table = fromPs(undefined, printing(TABLE));

  expect(table.map(({ pid }) => pid)).toEqual([1, 501, 610, 611, 612, 613, 70001, 70002]);
  expect(table[1]).toMatchObject({ parent: 1, started: "Mon Mar  2 09:15:00 2026", inForeground: true });
  expect(table[3]).toMatchObject({ parent: 610, started: "Tue Mar 10 10:00:03 2026", inForeground: false });
  expect(table[1].variable("HOME")).toBe("/Users/ann");
  expect(table[1].variable("ME")).toBeUndefined();
});

test("a dead command's git is found by the journal's key, which holds a space", () => {
  expect(pidsWith("GZ_IA_OPERATION", "gz-ia 0a1b2c3d")).toEqual([610, 612, 611]);
  expect(pidsWith("GZ_IA_OPERATION", "gz-ia")).toEqual([]);
});

test("a worker is found by a path with spaces, and not by the start of one", () => {
  expect(pidsWith("GZ_IA_WORKER", "/Users/ann/My Work/a=b/.git/gz-ia")).toEqual([70001]);
  expect(pidsWith("GZ_IA_WORKER", "/Users/ann/My Work")).toEqual([]);
});

test("one process is asked for alone, with its start in a fixed time zone", () => {
  const calls = [];
  const [found] = fromPs(612, (_program, args, { env }) => {
    calls.push({ args, env });
    return printing(TABLE.split("\n")[4])();
  });

  expect(found.pid).toBe(612);
  expect(calls).toMatchObject([{ env: { TZ: "UTC0", LC_ALL: "C" } }]);
  expect(calls[0].args.join(" ")).toMatch(/^-p 612 -Eww -o /);
});

test("a process that has gone is told from a ps that fails", () => {
  expect(fromPs(612, printing("", 1))).toEqual([]);
  expect(() => fromPs(612, printing("", 1, "ps: out of memory"))).toThrow("out of memory");
  expect(() => fromPs(undefined, printing("", 1))).toThrow("could not list");
});

test("an orphan whose variables are hidden is found by the group of the run's first process", () => {
  const orphan = "  801     1   800 S    Tue Mar 10 11:00:01 2026     sleep 1000\n";
  const found = (started, more = "") =>
    membersOf(
      { variable: "GZ_IA_RUN", value: "key", roots: [{ pid: 800, started }] },
      fromPs(undefined, printing(TABLE + orphan + more)),
    ).map(({ pid }) => pid);

  expect(found("Tue Mar 10 11:00:00 2026")).toEqual([801]);
  // From before the last restart, and with its id given to another process.
  expect(found("Sun Mar  1 11:00:00 2026")).toEqual([]);
  expect(found("Tue Mar  3 11:00:00 2026", "  800     1   800 S    Tue Mar 10 11:00:00 2026     zsh\n")).toEqual([]);
});
