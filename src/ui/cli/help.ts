const EVERYDAY = `
  gz-ia init                    # find this project's check, once
  gz-ia run --tasks TODO.md     # hand over a list; -i "<task>" gives one task
  gz-ia list                    # see how the sessions stand
  gz-ia read                    # review their work
  gz-ia web                     # the same in your browser
  gz-ia send fix "Add a test"   # answer an agent, or ask for more
  gz-ia kill --all              # stop them, and keep their work
  gz-ia resume --all            # go on, also after a restart
  gz-ia get --passing           # land what has passed together
  gz-ia publish --passing       # or open pull requests for it
  gz-ia undo                    # take back a get or a delete
  gz-ia delete fix              # move a session to the trash
`;

/** What `gz-ia --help` prints. It must fit 24 lines of 80 columns. */
export function overview(commands: string[]): string {
  const others = commands.filter((name) => !EVERYDAY.includes(`gz-ia ${name} `));
  return `Usage: gz-ia [options] [command]
Run many AI coding agents at once, each in its own git worktree.
${EVERYDAY}
${`Also: ${others.join(" ")} `.replace(/(.{1,79}) /g, "$1\n")}\
  -d, --dir <path>  the project's folder (default: the current one)
  -V, --version     print the version
  -h, --help        after a command: its options, and an example
A line on each command: gz-ia help --all. With no command: the dashboard.
`;
}
