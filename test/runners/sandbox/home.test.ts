import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parseMountPoints } from "../../../src/runners/bubblewrap/home/layers.ts";
import { at, backgroundWorkEnds, eventually } from "../../support/scratch.ts";
import { contentsOf, sandboxRepo, withoutOverlays } from "./support.ts";

/** A repository inside the home folder, as most are. GZ_IA_TEST_BWRAP names another bubblewrap than the system's. */
function homeRepo(t, files = {}) {
  const repo = sandboxRepo(t, { name: "home/my code, v1:é" });
  if (process.env.GZ_IA_TEST_BWRAP) symlinkSync(process.env.GZ_IA_TEST_BWRAP, join(repo.root, "bin/bwrap"));
  const home = at(repo.home, repo.env);
  for (const [path, content] of Object.entries(files)) home.write(path, content, 0o755);
  return { repo, home };
}

const homeFinding = ({ stdout }) => JSON.parse(stdout).findings.find(({ message }) => /home folder/.test(message));

test("what a session writes to the home folder stays with it, and reaches neither the real one nor another session", (t) => {
  const { repo, home } = homeRepo(t, {
    ".cache/tool/warm": "warm\n",
    ".local/bin/tool": "#!/bin/sh\ncat ~/.toolrc; echo ran >> ~/.local/state/tool; wc -l < ~/.local/state/tool\n",
    ".local/state/tool": "ran\n",
    ".toolrc": "mine\n",
    ".config/gh/hosts.yml": "hunter2",
    ".aws/config": "shown",
    ".config/gz-ia/config.toml": '[sandbox]\nreadable = ["~/.aws"]\n',
    "notes.txt": "notes\n",
  });
  repo.sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git");
  const [one, other] = [repo.sandboxed(), repo.sandboxed()];
  const before = contentsOf(home, "my code*", "share");
  expect(one.sh("cat ~/.cache/tool/warm; ~/.local/bin/tool")).toBe("warm\nmine\n2");
  one.sh(`echo theirs > ~/.toolrc; rm ~/notes.txt; echo new > ~/new.txt; git config --global alias.st status
    echo 'setup = "false"' >> ~/.config/gz-ia/config.toml; git commit -q --allow-empty -m works`);
  expect(one.sh("~/.local/bin/tool; cat ~/new.txt; test ! -e ~/notes.txt; git st -s")).toBe("theirs\n3\nnew");
  expect(other.sh("~/.local/bin/tool; cat ~/notes.txt; test ! -e ~/new.txt")).toBe("mine\n2\nnotes");

  const writable = one.sh(
    `for path in "$GZ_IA_BASE" "$(dirname "$PWD")" ~/remote.git ~/.aws
    do test -d "$path"; if test -w "$path"; then echo "$path"; fi; done
    mv ~/.config ~/moved 2>/dev/null || :; grep -rsl 'hunter[2]' ~ /tmp /run || :`,
  );
  expect(writable).toBe("");
  expect(one.sh("id -u; id -g; grep -E '^Cap(Prm|Eff|Amb)' /proc/self/status | cut -f2 | uniq")).toBe(
    `${process.getuid()}\n${process.getgid()}\n${"0".repeat(16)}`,
  );
  expect(one.sh("ls -l /proc/[0-9]*/fd/ 2>&1 || :")).not.toMatch(/(mnt|user):\[/);
  expect(contentsOf(home, "my code*", "share")).toBe(before);
  expect(repo.sh("find .git ~/.local/share ! -type c ! -perm -400")).toBe("");
  expect(homeFinding(repo.tryGz("doctor", "--json")).message).toContain("is copy-on-write, so");
});

test("two sandboxes of a session share one view, which outlives the first, and no socket in it can be reached", async (t) => {
  const { repo, home } = homeRepo(t, { settings: "old\n" });
  const session = repo.sandboxed();
  const converse = async () => {
    const run = session.start('echo ready; while read -r line; do eval "$line"; echo "done $line"; done');
    await eventually(() => run.output.stdout.includes("ready"));
    const say = async (line) => {
      run.output.stdout = "";
      run.child.stdin.write(`${line}\n`);
      await eventually(() => run.output.stdout.includes(`done ${line}`));
      return run.output.stdout.split("done ")[0];
    };
    return { ...run, say };
  };
  const [first, second] = await Promise.all([converse(), converse()]);
  // A second overlay on the same folder would go on believing that the file is missing.
  await first.say("test ! -e ~/note; cat ~/settings");
  await second.say("echo second > ~/note");
  expect(await first.say("cat ~/note")).toBe("second\n");

  const server = createServer((connection) => connection.end());
  await once(server.listen(join(repo.home, "late.sock")), "listening");
  onTestFinished(() => void server.close());
  const probe = `net.connect(process.env.HOME + "/late.sock", () => console.log("reached")).on("error", () => console.log("refused")).resume()`;
  expect(await first.say(`test -S ~/late.sock; node -e '${probe}'`)).toBe("refused\n");

  first.child.kill("SIGKILL");
  await first.done;
  await second.say("test ! -e ~/later");
  session.sh("echo third > ~/later");
  expect(await second.say("cat ~/later")).toBe("third\n");
  second.child.kill("SIGKILL");
  await backgroundWorkEnds(repo);
  home.sh("echo new > draft; mv draft settings");
  expect(session.sh("cat ~/note ~/later ~/settings")).toBe("second\nthird\nnew");
});

test("what a session left where a later launch mounts something is set aside, and never followed", async (t) => {
  const { repo, home } = homeRepo(t, { ".config/other": "" });
  const session = repo.sandboxed();
  session.sh("mkdir ~/elsewhere; ln -s ~/elsewhere ~/.aws; echo file > ~/.ssh; mkdir ~/.netrc; chmod 0 ~/.config");
  for (const path of [".aws/credentials", ".ssh/key", ".netrc", ".config/gh/hosts.yml"]) home.write(path, "hunter2");
  expect(session.sh("test ! -L ~/.aws; grep -rs 'hunter[2]' ~/.[a-z]* || :; cat ~/.ssh.replaced-*")).toBe("file");

  const running = session.start("ln -s ~/elsewhere ~/.kube; echo ready; read -r _");
  await eventually(() => running.output.stdout.includes("ready"));
  home.write(".kube/config", "hunter2");
  expect(session.trySh("test ! -w ~; ls ~/.kube")).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringMatching(/read-only home folder.*has replaced .*\.kube/),
  });
});

test("the trash keeps what a session wrote to the home folder, apart from caches", async (t) => {
  const { repo, home } = homeRepo(t, { ".cargo/config.toml": "", ".cache/warm": "warm\n", "precious/store/file": "" });
  const session = repo.sandboxed();
  session.sh(`echo work > new.txt; cd; mkdir -p .npm .cargo/registry go/pkg/mod .local/share
    for folder in .cache .npm .cargo/registry go/pkg/mod /run/gz-ia/cache; do touch $folder/downloaded; done
    chmod -R a-w go; ln -s ~/precious .local/share/pnpm; echo kept | tee report.txt > .cargo/config.toml`);
  repo.gz("delete", session.id);
  await backgroundWorkEnds(repo);
  expect(repo.sh("find ~ -name downloaded")).toBe("");
  expect(home.has("precious/store/file")).toBe(true);
  repo.gz("restore", session.id);
  expect(session.sh("cat ~/report.txt ~/.cargo/config.toml ~/.cache/warm")).toBe("kept\nkept\nwarm");
});

test("a mount under the home folder, and a cache outside it, are copy-on-write too", (t) => {
  const { repo, home } = homeRepo(t, { ".cache/warm": "warm\n", "data/disk one/covered": "", ".ssh/mounted/key": "" });
  const outside = at(repo.sh("mktemp -d /dev/shm/gz-ia-test-XXXXXX"), repo.env);
  onTestFinished(() => void repo.at("/").run(["rm", "-rf", outside.dir]));
  outside.sh("mkdir cargo disk; echo crate > cargo/crate; echo disk > disk/file");
  const session = repo.sandboxed();
  const machine = ["bwrap", "--unshare-user", "--dev-bind", "/", "/"];
  for (const path of ["data/disk one", ".ssh/mounted"]) machine.push("--bind", outside.path("disk"), home.path(path));
  const script = `for file in ~/.cache/warm ~/data/disk*/file $CARGO_HOME/crate; do echo more >> "$file"; xargs < "$file"; done
    echo $CARGO_HOME $npm_config_cache $XDG_CACHE_HOME; ls ~/.ssh; test ! -w ~`;
  const gz = (...args) => repo.run([...machine, "gz-ia", ...args], { env: { CARGO_HOME: outside.path("cargo") } });
  expect(gz("exec", session.id, "--", "sh", "-ec", script)).toMatchObject({
    status: 0,
    stdout: `warm more\ndisk more\ncrate more\n${outside.path("cargo")} /run/gz-ia/cache/npm\n`,
  });
  expect(home.read(".cache/warm") + outside.sh("cat disk/file cargo/crate")).toBe("warm\ndisk\ncrate");
  expect(homeFinding(gz("doctor", "--json")).message).toContain("apart from its top level");
});

test("where the system forbids an overlay, the home folder is read-only, caches are private, and doctor says so", (t) => {
  const { repo } = homeRepo(t, { ".cache/warm": "" });
  const session = repo.sandboxed();
  const script = 'test ! -w ~; mkdir "$XDG_CACHE_HOME" "$npm_config_cache"; echo $CARGO_HOME $UV_CACHE_DIR';
  const gz = (...args) => repo.run([...withoutOverlays(repo), ...args], { env: { UV_CACHE_DIR: repo.home } });
  expect(gz("exec", session.id, "--", "sh", "-ec", script)).toMatchObject({
    status: 0,
    stdout: "/run/gz-ia/cache/cargo\n",
    stderr: expect.not.stringContaining("home folder"),
  });
  expect(homeFinding(gz("doctor", "--json")).message).toMatch(/read-only.*empty caches: an overlay cannot be mounted/);
});

test("mount points are read with their escapes and optional fields", () => {
  const table =
    "36 35 98:0 / /home/a\\040b rw shared:1 master:2 - fuse.sshfs host: rw\n1 0 8:1 / / rw - ext4 /dev/a rw\n";
  expect(parseMountPoints(table)).toEqual([
    { path: "/home/a b", type: "fuse.sshfs" },
    { path: "/", type: "ext4" },
  ]);
});
