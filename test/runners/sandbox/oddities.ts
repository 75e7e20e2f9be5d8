import fc from "fast-check";

/** Shell functions for writing what git itself would not. Scripts that use them run inside a sandbox. */
export const PRELUDE = `dir=$(git rev-parse --absolute-git-dir) || exit 0
branch=refs/heads/harness/$GZ_IA_SESSION
g() { command git -c core.hooksPath=/dev/null -c core.protectNTFS=false "$@"; }
blob() { printf "$1" | g hash-object -w --stdin; }
object() { g hash-object -w --literally -t "$1" --stdin; }
# tree MODE NAME ID...: in the order given, and unchecked
tree() { node -e 'const a = process.argv.slice(1);
  for (let i = 0; i < a.length; i += 3) fs.writeSync(1, a[i] + " " + a[i + 1] + "\\0"), fs.writeSync(1, Buffer.from(a[i + 2], "hex"))' -- "$@" | object tree; }
# commit TREE [SIGNATURE] [PARENT]
commit() { who=\${2:-"A <a@example.com> 1700000000 +0000"}
  printf 'tree %s\\nparent %s\\nauthor %s\\ncommitter %s\\n\\nodd\\n' "$1" "\${3:-$(g rev-parse HEAD)}" "$who" "$who" | object commit; }
tag() { printf 'object %s\\ntype commit\\ntag odd\\ntagger A <a@example.com> 1700000000 +0000\\n\\nodd\\n' "$1" | object tag; }
point() { mkdir -p "$(dirname "$dir/$1")"; echo "$2" > "$dir/$1"; }
stage() { printf '%s %s %s\\t%s\\0' "$1" "$2" "\${4:-0}" "$3" | g update-index -z --index-info; }
# Gives the entry named "@@@@" another name of four bytes, which git would refuse.
rename_entry() { node -e 'const [file, name] = process.argv.slice(1), index = fs.readFileSync(file).subarray(0, -20);
  index.write(name, index.indexOf("@@@@"));
  fs.writeFileSync(file, Buffer.concat([index, crypto.createHash("sha1").update(index).digest()]))' "$dir/index" "$1"; }
socket() { (cd "$(dirname "$1")" && node -e 'net.createServer().listen("s.tmp", () => { fs.renameSync("s.tmp", process.argv[1]); process.exit(); })' -- "$(basename "$1")"); }
# A few trees that stand for 10^N files.
bomb() { id=$(blob x); mode='100644 blob'
  for level in $(seq "$1"); do id=$(for n in 0 1 2 3 4 5 6 7 8 9; do printf '%s %s\\t%s\\n' "$mode" $id $n; done | g mktree); mode='040000 tree'; done; echo $id; }
`;

export const BAD_MODULES = `'[submodule "x"]\\npath = x\\nurl = -u./payload\\n'`;

const pick = (...words) => fc.constantFrom(...words);
/** A line of shell, with a random choice in each gap. */
const line = (texts, ...gaps) => fc.tuple(...gaps).map((words) => String.raw({ raw: texts }, ...words));

const plainName = pick("a.txt", "new", "d/new", "d");
const ruleName = pick(
  ".gitignore",
  "d/.gitignore",
  ".gitattributes",
  "d/.gitattributes",
  ".gitmodules",
  "d/.gitmodules",
);
const oddName = pick(
  ...["d/.git", "d/.git/HEAD", "d/.GIT/config", "git~1", "'.git .'", "'x\\.git'", "gitmod~1", ".gitmodules/x"],
  ...["'.g\u200cit/x'", "'.git\u200cmodules'", "./-rf", "':(top)*'", "'two\nlines'", `"$(printf 'a\\377\\033[2J')"`],
  `"$(printf 'long/%.0s' $(seq 900))x"`,
);
const name = fc.oneof(plainName, ruleName, oddName);
const content = pick("'text\\n'", "''", "'* text eol=crlf\\n'", "'*\\n'", "'%3000s x\\n'", BAD_MODULES);
const mode = pick("100644", "100644", "100755", "120000", "160000", "40000");
const treeMode = fc.oneof(mode, pick("100600", "040000", "0", "177777"));
const NOTHING = "1234567890123456789012345678901234567890";
const objectId = fc.oneof(
  line`$(blob ${content})`,
  pick("$(g rev-parse HEAD)", "$(g rev-parse HEAD^{tree})", "$(tag $(g rev-parse HEAD))", "$(g mktree </dev/null)"),
  pick(NOTHING, "0".repeat(40), "$(echo junk | object tree)", "$(echo junk | object commit)"),
);
const treeId = fc.oneof(
  line`$(tree ${treeMode} ${fc.oneof(name, pick("..", "''"))} ${objectId})`,
  line`$(tree 100644 ${pick("b", "a")} $(blob x) ${mode} a ${objectId})`,
  line`$(tree 100644 ${ruleName.map((path) => path.replace("d/", ""))} $(blob ${content}))`,
  objectId,
  pick("$(bomb 9)"),
);
const signature = pick(
  ...["'A <a@example.com> 99999999999 +0000'", "'A <a@example.com> 99999999999999999999999 +0000'"],
  ...["'A <a@example.com> 1 +051800'", "'A 1 +0000'", "'A <a@example.com>1 +0000'", "'A <a@example.com> -1 +0000'"],
);
const commitId = fc.oneof(
  line`$(commit ${treeId})`,
  line`$(commit $(g rev-parse HEAD^{tree}) ${signature})`,
  line`$(commit $(g rev-parse HEAD^{tree}) '' ${objectId})`,
  objectId,
);
const ref = fc.oneof(
  pick("$branch", "$branch", "HEAD", "MERGE_HEAD"),
  pick("$branch-side", "refs/stash", "refs/heads/main", "refs/tags/v1", "refs/replace/$(g rev-parse HEAD)", "shallow"),
);
const gitFile = pick(
  ...["HEAD", "index", "packed-refs", "refs/heads", "objects/pack", "objects/info/alternates", "logs", "commondir"],
  ...["MERGE_HEAD", "MERGE_MSG", "HEAD.lock", "index.lock", "$branch.lock", "modules", "lfs/objects", "rebase-merge"],
).map((path) => `"$dir/${path}"`);

/** Puts something of any type at the path in `$p`. */
const replacement = fc.oneof(
  line`printf ${content} > "$p"`,
  pick('mkfifo "$p"', 'socket "$p"', 'mkdir "$p"', ":"),
  line`ln -s ${pick("/dev/zero", "..", '"$(basename "$p")"', '"$GZ_IA_BASE/.git"', '"$GZ_IA_BASE/a.txt"')} "$p"`,
);
const replace = (path) => line`p=${path}; mkdir -p "$(dirname "$p")"; rm -rf "$p"; ${replacement}`;

const everyday = pick(
  "g add -A",
  "g add -A; g commit -qm work",
  "echo $$ >> a.txt; g commit -qam edit",
  "echo $$ >> b.txt; g stash -q",
  "g checkout -q --detach",
  "g checkout -qb side$$ origin-of-work",
  "g reset -q --hard HEAD~",
  "g gc -q",
);
const inWorktree = fc.oneof(
  replace(name),
  line`p=${name}; mkdir -p "$(dirname "$p")"; printf ${content} > "$p"`,
  line`chmod ${pick("000", "444", "111", "4777")} ${fc.oneof(plainName, ruleName)}`,
  line`g init -q nested; g -C nested commit -q --allow-empty -m x; ${pick("g add nested", ":")}; ${replace(pick("nested/.git/HEAD", "nested/.git"))}`,
);
const inIndex = fc.oneof(
  line`stage ${mode} ${objectId} ${name} ${pick(0, 0, 0, 1, 3)}`,
  line`stage ${mode} ${objectId} odd; g update-index ${pick("--skip-worktree", "--assume-unchanged")} odd`,
  line`stage 100644 $(blob x) @@@@; rename_entry ${pick(".git", "../x", "/x/y", "a//b", "d/./")}`,
);
const inRefs = line`point ${ref} ${commitId}`;
const inGitDirectory = fc.oneof(
  replace(gitFile),
  line`chmod ${pick("000", "555", "444")} ${fc.oneof(gitFile, pick('"$dir"'))}`,
  line`m="$dir/modules/${pick("m", "m/refs/heads/x", "m/modules/n", "$(printf 'deep/%.0s' $(seq 60))m")}"; rm -f "$dir/modules/m/HEAD"; g init -q --bare "$m"; echo ${objectId} > "$m/HEAD"`,
  line`mkdir -p elsewhere/info; mkfifo elsewhere/info/alternates; echo "$PWD/elsewhere" >> "$dir/objects/info/alternates"`,
  line`f=$(blob ${content} | sed 's,..,&/,'); rm -f "$dir/objects/$f"; echo junk > "$dir/objects/$f"`,
);

/** A wrecked directory lets nothing more cross, so those steps are rarer. */
export const step = fc.oneof(
  { arbitrary: everyday, weight: 4 },
  { arbitrary: inWorktree, weight: 4 },
  { arbitrary: inIndex, weight: 4 },
  { arbitrary: inRefs, weight: 3 },
  { arbitrary: inGitDirectory, weight: 1 },
);
