/** Makes checks that count their runs, outside the repository. */
export function counted(repo) {
  const file = `${repo.root}/runs`;
  repo.write(file, "");
  return { check: (command) => `printf x >> ${file}; ${command}`, runs: () => repo.read(file).length };
}
