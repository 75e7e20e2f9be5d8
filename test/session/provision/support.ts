import * as fs from "node:fs";
import { join } from "node:path";
import { scratchRepo } from "../../support/scratch.ts";

export const SPARE = ".git/gz-ia/spare";

export const sparesOf = (repo) =>
  fs
    .readdirSync(repo.path(".git/gz-ia"))
    .flatMap((name) => (/^spare(-\d+)?$/.test(name) ? repo.path(`.git/gz-ia/${name}`) : []));

/** A workspace whose dependencies are laid out as npm leaves them. */
export function nodeProject(files = {}) {
  const repo = scratchRepo({
    files: {
      ".gitignore": "node_modules/\n.env*\n*.log\n.venv/\ncerts/\n.gz-ia/\n",
      "package-lock.json": "{}\n",
      "packages/lib/index.js": 'module.exports = "base";\n',
      ...files,
    },
  });
  repo.write("node_modules/dep/index.js", "module.exports = 1;\n");
  repo.write("node_modules/dep/cli.sh", "#!/bin/sh\necho dep\n", 0o755);
  repo.write("packages/lib/node_modules/inner/index.js", "module.exports = 2;\n");
  repo.sh("mkdir node_modules/.bin; ln -s ../dep/cli.sh node_modules/.bin/dep; ln -s ../packages/lib node_modules/lib");
  return repo;
}

export function configure(repo, toml) {
  repo.write(".gz-ia/config.toml", toml);
}

/** Makes a session, and gives its worktree with its id and what the command said. */
export function newSession(repo, ...flags) {
  const { status, stdout, stderr } = repo.tryGz("new", "--json", ...flags);
  if (status !== 0) throw new Error(`new exited ${status}\n${stdout}${stderr}`);
  const { id, path } = JSON.parse(stdout);
  return { ...repo.at(path), id, stderr };
}

export const inodeOf = (path) => fs.statSync(path, { throwIfNoEntry: false })?.ino;

/** The type, mode and content of everything in a worktree but `.git`. */
export function contentsOf(folder, prefix = "") {
  const contents = {};
  for (const name of fs.readdirSync(join(folder, prefix))) {
    if (name === ".git") continue;
    const path = join(prefix, name);
    const stats = fs.lstatSync(join(folder, path));
    const read = stats.isSymbolicLink() ? fs.readlinkSync : fs.readFileSync;
    contents[path] = `${stats.mode.toString(8)} ${stats.isDirectory() ? "" : read(join(folder, path), "utf8")}`;
    if (stats.isDirectory()) Object.assign(contents, contentsOf(folder, path));
  }
  return contents;
}
