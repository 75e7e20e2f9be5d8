// Runs a check so that it leaves per-test results. They come back in its output, from a sandbox or a runner alike.

export const REPORT_BYTES = 32 * 1024 * 1024;
/** Part of the name of the folder that reports are written to. */
export const REPORT_FOLDER = "gz-ia-report";

/**
 * Node loads this before every program. It acts only in Jest and Vitest, and takes itself out of their tests' environment.
 * `--reporter` replaces the reporters in Vitest's config, so a config whose reporters may write files is left alone.
 */
const NODE_HOOK = String.raw`
const fs = require("fs");
const runner = (/\/(jest|vitest)(\.[cm]?js)?$/.exec(process.argv[1] || "") || [])[1];
const args = process.argv.slice(2);
const has = (pattern) => args.some((arg) => pattern.test(arg));
const file = __dirname + "/" + process.pid + ".json";
const hasOwnReporters = (config) =>
  /reporters|outputFile/.test(
    fs.readFileSync(config, "utf8").replace(/reporters:\s*\[?(\s*["'](default|verbose|dot|basic|tree)["'],?)+\s*(\]|$|\})/gm, ""));
if (runner) {
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/ --require=\S+\/${REPORT_FOLDER}\S+/, "");
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
}
if (runner && !has(/^(--)?(json|list|listTests|bench|showConfig|version)$|^--outputFile|=json$/)) {
  if (runner === "jest") process.argv.splice(2, 0, "--json", "--outputFile=" + file);
  else {
    const named = args.map((arg) => arg.replace(/^--config=/, ""));
    const configs = [...fs.readdirSync("."), ...named].filter((path) => /vite(st)?\..*[jt]s$/.test(path) && fs.existsSync(path));
    const kept = has(/^--reporter/) ? [] : ["--reporter=default"];
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    if (kept.length === 0 || !configs.some(hasOwnReporters))
      process.argv.splice(2 + end, 0, ...kept, "--reporter=json", "--outputFile.json=" + file);
  }
}`;

/** `cargo test --quiet` prints dots in place of names. */
const CARGO_STAND_IN = `#!/bin/sh
PATH=$(printf %s "$PATH" | sed "s|\${0%/*}:||")
case " $* " in *" test "*)
  for word; do shift; case $word in -q | --quiet) ;; *) set -- "$@" "$word" ;; esac; done
esac
exec cargo "$@"`;

/**
 * A runner is asked for a report only in a project that may use it. node:test and Cargo name their tests unasked.
 * pytest writes to a pipe, so that a second pytest in the same check does not overwrite the first one's report.
 * The variables have a prefix, since setting one that is exported would change it for the check.
 */
const SCRIPT = `
exec 2>&1
gz_check=$1 gz_mark=$2 gz_pattern=$3 gz_asks=$4
gz_dir=$(mktemp -d "\${TMPDIR:-/tmp}/${REPORT_FOLDER}.XXXXXX" 2>/dev/null) || exec sh -c "$gz_check"
die_of() { rm -rf "$gz_dir"; trap - HUP INT TERM; kill -"$1" $$; }
trap 'die_of 1' HUP; trap 'die_of 2' INT; trap 'die_of 15' TERM
: >"$gz_dir/start"
echo "$gz_mark root $(pwd -P)"
case $gz_dir in *[!A-Za-z0-9/._-]*) gz_asks= ;; esac
has() { [ -n "$gz_asks" ] && [ -n "$(git ls-files -- "$1" 2>/dev/null)" ]; }
says() {
  gz_words=$1; shift
  printf %s "$gz_check" | grep -qE "$gz_words" || git grep -qE "$gz_words" -- '*akefile' '*ustfile' '*.sh' "$@" 2>/dev/null
}
if [ -n "$gz_asks" ] && says 'jest|vitest' '*package.json'; then
  printf %s "$5" >"$gz_dir/hook.cjs" && export NODE_OPTIONS="$NODE_OPTIONS --require=$gz_dir/hook.cjs"
  echo "$gz_mark asked"
fi
if has '*_test.go' && gz_flags=$(GOTOOLCHAIN=local go env GOFLAGS 2>/dev/null); then
  export GOFLAGS="-test.v=true $gz_flags"
  echo "$gz_mark asked"
fi
if has '*Cargo.toml' && command -v cargo >/dev/null && says 'cargo.* (-q|--quiet)' '*package.json'; then
  mkdir "$gz_dir/bin" && printf %s "$6" >"$gz_dir/bin/cargo" && chmod +x "$gz_dir/bin/cargo" && PATH=$gz_dir/bin:$PATH
  echo "$gz_mark asked"
fi
if has '*test*.py' && ! says 'junit-?xml' '*.ini' '*.toml' '*.cfg' && mkfifo "$gz_dir/pytest"; then
  cat "$gz_dir/pytest" >"$gz_dir/pytest.xml" &
  exec 8>"$gz_dir/pytest"
  export PYTEST_ADDOPTS="--junitxml=$gz_dir/pytest $PYTEST_ADDOPTS"
  echo "$gz_mark asked"
fi
sh -c "$gz_check" 8>&-
gz_status=$?
exec 8>&- 2>/dev/null
wait
send() { echo "$gz_mark file $1"; head -c ${REPORT_BYTES} "$2" | LC_ALL=C sed "s/^/$gz_mark line /"; echo; }
{
  echo "$gz_mark files"
  for file in "$gz_dir"/*.json "$gz_dir"/*.xml; do [ -s "$file" ] && send "\${file##*/}" "$file"; done
  find . '(' -name .git -o -name node_modules ')' -prune -o -type f '(' -path "./$gz_pattern" -o -path "./$gz_pattern/*.xml" ')' -print |
    while IFS= read -r file; do
      [ "$file" -ot "$gz_dir/start" ] || { head -c 4096 "$file" | grep -q '<testsuite' && send "$file" "$file"; }
    done
} | head -c ${2 * REPORT_BYTES}
echo "$gz_mark end"
case $gz_status in 129 | 130 | 137 | 143) die_of $((gz_status - 128)) ;; esac
rm -rf "$gz_dir"
exit $gz_status`;

export interface Asking {
  command: string;
  /** Starts each line that is for gz-ia, and not the check's own output. */
  mark: string;
  /** The config's `check_report`. */
  checkReport: string | null;
  /** False leaves the command's environment as it is. */
  asks: boolean;
}

/** Exits as `sh -c command` would. XML files are sent only if the command wrote them, so a committed one proves nothing. */
export function askingCommand({ command, mark, checkReport, asks }: Asking): string[] {
  // For `find`, a `*` matches slashes too.
  const pattern = checkReport?.replace(/^\.\/|\/$/g, "").replace(/\*\*\/?/g, "*") || "*.xml";
  return ["sh", "-c", SCRIPT, "sh", command, mark, pattern, asks ? "yes" : "", NODE_HOOK, CARGO_STAND_IN];
}
