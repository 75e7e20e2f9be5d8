import { shellProject, taskFile } from "../fixtures.mjs";
import { gz, median, settle, timed } from "../machine.mjs";
import { takes, within } from "../report.mjs";

/** Tasks that are alike would count as attempts at one. */
const listOf = (count, task) => taskFile(Array.from({ length: count }, (_, index) => `${task}; touch ${index}.txt`));

export async function queue(rounds = 3, { tasks = 40 }) {
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const repo = shellProject();
    await settle();
    samples.push(
      timed(() => {
        gz(repo, "run", "-p", "shell", "--tasks", listOf(tasks, "sleep 1"), "--jobs", "4");
        gz(repo, "wait", "--all");
      }),
    );
    const done = JSON.parse(gz(repo, "list", "--json")).sessions.filter(({ state }) => state === "done");
    if (done.length !== tasks) throw new Error(`only ${done.length} of ${tasks} tasks were done`);
    await settle();
  }
  const ideal = ["the ideal", Math.ceil(tasks / 4) * 1000];
  return [
    within(`${tasks} one-second tasks at \`--jobs 4\`, until \`wait --all\` returns`, median(samples), ideal, 1.4),
  ];
}

export function longList(_rounds, { tasks = 500 }) {
  const repo = shellProject();
  const accepted = timed(() => gz(repo, "run", "-p", "shell", "--tasks", listOf(tasks, "sleep 600"), "--jobs", "1"));
  const listed = timed(() => gz(repo, "list"));
  gz(repo, "uninstall", "--force");
  return [takes(`\`run --tasks\` accepts ${tasks} tasks`, accepted), takes("`list` of those", listed)];
}
