/** Leaves one of each kind of work in a session's worktree. The project must ignore `.env`. */
export const EVERY_KIND_OF_WORK = `
  echo committed > committed.txt; git add committed.txt; git commit -qm "By the agent"
  echo staged > a.txt; git add a.txt; echo unstaged >> a.txt
  git rm -q b.txt; mkdir -p deep/er; echo untracked > deep/er/new.txt; chmod +x deep/er/new.txt
  ln -s a.txt link; echo secret > .env`;

export const PROJECT_FILES = { "a.txt": "one\n", "b.txt": "two\n", "c.txt": "three\n", ".gitignore": ".env\n" };

/** Prints all that a person could see in a checkout: HEAD, the index, git's status and every file. */
export const DESCRIBE = `
  export GIT_OPTIONAL_LOCKS=0
  git rev-parse -q --verify HEAD || echo unborn; git branch --show-current; git ls-files --stage; git status --porcelain
  test ! -e "$(git rev-parse --git-path MERGE_HEAD)" || echo merging
  find . \\( -name .git -o -name .harness \\) -prune -o -type f -exec cksum {} + -o -type l -print | sort
  find . \\( -name .git -o -name .harness \\) -prune -o -type f -perm -u+x -print | sort`;

export const stateOf = (repo, path = ".") => repo.at(path).sh(DESCRIBE);
