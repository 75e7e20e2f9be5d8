// The whole loop on a scratch repository, and then a night of queued tasks, with shell scripts as the agents.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const root = mkdtempSync(join(tmpdir(), "gz-ia-demo-"));
const project = join(root, "project");
const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
const PROGRAMS = { "gz-ia": [process.execPath, join(import.meta.dirname, "../dist/cli.cjs")] };

async function run(name, ...args) {
  const [program, ...first] = PROGRAMS[name] ?? [name];
  const { stdout, stderr } = await promisify(execFile)(program, [...first, ...args], { cwd: project, env });
  return stdout + stderr;
}

async function show(...argv) {
  const output = await run(...argv);
  console.log(`$ ${argv.map((word) => (/\s/.test(word) ? `'${word}'` : word)).join(" ")}\n${output}`);
}

/** Its prompt is a task, then that task with the check's failure, or a clash to repair. */
const AGENT = `case $1 in
  *"files conflict"*) grep -v '^[<=>]' menu.txt > new && mv new menu.txt ;;
  *"work together"*)  echo "Oven at 19:00" > tart.recipe ;;
  *bread*TODO*)       echo "Flour, water, yeast" > bread.recipe ;;
  *bread*)            echo "Flour, water, TODO" > bread.recipe ;;
  *souffle*)          echo "TODO: make it rise" > souffle.recipe ;;
  *coffee*)           echo coffee >> menu.txt ;;
  *cheese*)           echo cheese >> menu.txt ;;
  *roast*)            echo "Oven at 18:00" > roast.recipe ;;
  *tart*)             echo "Oven at 18:00" > tart.recipe ;;
esac
`;

const CHECK = `grep -s TODO *.recipe && exit 1
grep -sh Oven *.recipe | sort | uniq -d | grep . && echo "Two dishes need the oven at once" && exit 1
exit 0
`;

async function night() {
  const dishes = ["bread", "souffle", "coffee", "cheese", "roast", "tart"];
  const configHome = join(root, ".config/gz-ia");
  mkdirSync(configHome, { recursive: true });
  writeFileSync(join(root, "agent.sh"), AGENT);
  const command = JSON.stringify(["sh", join(root, "agent.sh"), "{prompt}"]);
  writeFileSync(join(configHome, "config.toml"), `provider = "cook"\n[providers.cook]\ncommand = ${command}\n`);
  writeFileSync(join(project, "check.sh"), CHECK);
  writeFileSync(join(project, "TODO.md"), dishes.map((dish) => `- [ ] ${dish}\n`).join(""));
  await run("git", "add", ".");
  await run("git", "commit", "--message=Plan the dinner");

  console.log("# In the evening you hand over six tasks, each to be checked.\n");
  await show("gz-ia", "run", "--tasks", "TODO.md", "--check", "sh check.sh", "--attempts", "2");

  console.log("# The bread passes at its second attempt, and the souffle never does.\n");
  await show("gz-ia", "wait", "--all");

  console.log(
    "# Overnight the train has merged the other five and checked them together. Coffee and cheese conflicted,",
  );
  console.log(
    "# and the roast and the tart passed alone but failed together. Their agents have repaired both clashes.\n",
  );
  await show("gz-ia", "train");

  console.log("# The morning is one command, which has no check left to run. The souffle keeps its work.\n");
  await show("gz-ia", "get", "--passing", "--squash", "--delete");
  await show("git", "log", "--oneline", "--decorate");
  await show("gz-ia", "list");
}

try {
  mkdirSync(project);
  writeFileSync(join(root, ".gitconfig"), "[user]\nname = Developer\nemail = developer@example.com\n");
  writeFileSync(join(project, "menu.txt"), "soup\n\nfish\n\ncake\n");
  await run("git", "init", "--initial-branch=main");
  await run("git", "add", "menu.txt");
  await run("git", "commit", "--message=Write the menu");
  await run("git", "clone", "--bare", ".", "../remote.git");
  await run("git", "remote", "add", "origin", "../remote.git");

  console.log("# Two agents edit the same file at once. One of them tries to push.\n");
  const edit = (from, to) => `sed s/${from}/${to}/ menu.txt > new && mv new menu.txt`;
  const push = 'git commit -qam "Serve salad" && ! git push --no-verify origin HEAD:main';
  await Promise.all([
    show("gz-ia", "run", "--name", "starter", "--", "sh", "-c", `${edit("soup", "salad")} && ${push}`),
    show("gz-ia", "run", "--name", "dessert", "--", "sh", "-c", edit("cake", "sorbet")),
  ]);

  console.log("# Your checkout has not changed. You read their work, and you integrate it.\n");
  await show("git", "status", "--short", "--branch");
  await show("gz-ia", "list");
  await show("gz-ia", "read", "starter");
  await show("gz-ia", "get", "starter", "dessert", "--squash", "--delete");
  await show("git", "log", "--oneline", "--decorate");
  await show("cat", "menu.txt");
  await night();
  await run("gz-ia", "uninstall", "--force");
} finally {
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
}
