import { at, PROJECT, scratchFolder } from "../support/scratch.ts";

/** test/fixtures/README.md says what the archives hold. */
export function unpack(format) {
  const { root, env } = scratchFolder();
  at(root, env).sh('tar -xzf "$1" --no-same-owner', `${PROJECT}/test/fixtures/format-${format}.tar.gz`);
  return at(`${root}/project`, env);
}

export const contents = (repo) =>
  repo.sh(
    "find .git/gz-ia .harness/sessions -type f ! -path '*/locks/*' ! -name '*.tmp' ! -name 'format-*' | sort | xargs cksum",
  );
