import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { IMAGE, startPodman } from "../support/podman.ts";
import { needs } from "../support/programs.ts";
import { at, eventually, PROJECT, scratchRepo } from "../support/scratch.ts";

const IS_ROOT = process.getuid() === 0;

let box = null;
let cleanUp = null;
afterAll(() => cleanUp?.());

/** A repository whose user has the runner `box`, and any others in `config`. */
async function repoWithBox(t, { settings = "", config = "", env = {}, ...options } = {}) {
  needs(t, "podman", "runc", "newuidmap");
  box ??= await startPodman((work) => (cleanUp = work));
  const scratch = scratchRepo(options);
  const repo = { ...scratch, ...at(scratch.dir, { ...scratch.env, ...box.env, ...env }) };
  repo.write("../home/.config/gz-ia/config.toml", `spare = false\n[runners.box]\n${box.runner}${settings}\n${config}`);
  onTestFinished(box.empty);
  return { ...repo, inside: (id, script) => repo.gz("exec", id, "--", "sh", "-ec", script) };
}

/** The same repository, with no other programs on the PATH. */
function withOnly(repo, ...programs) {
  repo.sh(
    'mkdir ../only; for name; do ln -s "$(command -v "$name")" ../only; done',
    "gz-ia",
    "node",
    "sh",
    ...programs,
  );
  return at(repo.dir, { ...repo.env, PATH: `${repo.root}/only` });
}

const containerOf = (id) => box.containers().find((name) => name.endsWith(id));

test("an agent has a free hand without bubblewrap, and gets nothing of this machine but the runner's env", async (t) => {
  const env = { CARRIED: "two words", KEPT_BACK: "secret", http_proxy: "http://secret.invalid" };
  const config = '[providers.shell]\ncommand = ["sh", "-ec", "{prompt}"]';
  const repo = await repoWithBox(t, { settings: 'env = ["CARRIED"]', config, env });
  repo.write("../bin/bwrap", "#!/bin/sh\nexit 1\n", 0o755);
  expect(repo.json("run", "--perm", "autonomous", "-p", "shell", "-i", "true").error.code).toBe("no-sandbox");

  const task =
    "env > seen; cat /proc/self/mountinfo /proc/self/status >> seen; tr '\\0' '\\n' < /proc/1/environ >> seen";
  const { id, path, ...session } = repo.json("run", "--on", "box", "--perm", "autonomous", "-p", "shell", "-i", task);

  expect(session).toMatchObject({ state: "done", runner: "box" });
  const seen = repo.read(`${path}/seen`);
  expect(seen).toContain("CARRIED=two words\n");
  expect(seen).toMatch(/NoNewPrivs:\s+1/);
  expect(seen).not.toContain("secret");
  expect(seen).not.toContain(repo.root);
  const [details] = JSON.parse(box.podman("inspect", containerOf(id)));
  expect(details.Mounts).toMatchObject([{ Type: "volume", Destination: "/var/tmp" }]);
  expect(JSON.stringify(details)).not.toContain("two words");

  repo.inside(id, "(sleep 0.1 &); sleep 0.5");
  expect(repo.inside(id, "cat /proc/[0-9]*/stat 2>/dev/null || true")).not.toMatch(/\) Z 1 /);
  repo.gz("get", id);
  expect(repo.read("seen")).toBe(seen);
});

test("a container into which the engine has mounted a folder is refused", async (t) => {
  const repo = await repoWithBox(t);
  const mounting = repo.read(box.env.CONTAINERS_CONF).replace("\n", `\nvolumes = ["${repo.home}:/host"]\n`);
  repo.write("../containers.conf", mounting);

  const result = repo.run(["gz-ia", "new", "--on", "box"], {
    env: { CONTAINERS_CONF: repo.path("../containers.conf") },
  });

  expect(result).toMatchObject({ status: 4, stderr: expect.stringContaining("podman mounts /host into") });
  expect(box.containers()).toEqual([]);
});

test("the network is open or none, and a list of hosts is refused", async (t) => {
  const repo = await repoWithBox(t);
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const dial = `net.connect(${server.address().port}, "127.0.0.1", process.exit).on("error", () => process.exit(7))`;
  const run = (...flags) => repo.tryGz("run", "--on", "box", ...flags, "--", "node", "-e", dial);

  expect(run("--network", "example.test")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("list of hosts"),
  });
  expect(box.containers()).toEqual([]);
  expect(run().status).toBe(0);
  expect(run("--network", "none").status).toBe(7);
});

test("a memory limit holds, or the session is refused", async (t) => {
  const repo = await repoWithBox(t, { settings: 'memory = "400m"' });
  const trial = box.tryPodman("run", "--rm", "--memory=400m", IMAGE, "sh", "-c", ":");
  const result = repo.json("new", "--on", "box");

  if (/ignored|discarded/.test(trial.stderr)) {
    expect(result.error.message).toContain("cannot enforce a memory limit");
    expect(box.containers()).toEqual([]);
    expect(repo.json("list").sessions).toEqual([]);
  } else {
    const fill = (megabytes) => repo.tryGz("exec", result.id, "--", "node", "-e", `Buffer.alloc(${megabytes}e6, 1)`);
    expect(fill(50).status).toBe(0);
    expect(fill(800).status).toBe(137);
  }
});

test("sessions have a volume each and outlast a stop; delete frees one once its work is here, and uninstall the rest", async (t) => {
  const repo = await repoWithBox(t);
  const first = repo.session("first", "echo one > first.txt; echo kept > ~/login", "--on", "box");
  const wait = "echo begun > second.txt; test -e /var/tmp/go || sleep 600; echo ended >> second.txt";
  const second = repo.json("run", "-b", "--on", "box", "--", "sh", "-ec", wait);
  await eventually(() => repo.gz("diff", second.id).includes("begun"));
  expect(repo.inside(second.id, "find /var/tmp -name first.txt; touch /var/tmp/go")).toBe("");
  expect([box.containers().length, box.volumes().length]).toEqual([2, 2]);

  box.podman("stop", "--all");
  expect(repo.inside(first.id, "cat first.txt ~/login")).toBe("one\nkept");
  expect(repo.json("wait", second.id).sessions).toMatchObject([{ stopReason: "interrupted" }]);
  repo.gz("resume", "--all");
  expect(repo.json("wait", second.id).sessions).toMatchObject([{ state: "done" }]);
  expect(repo.read(`${second.path}/second.txt`)).toBe("begun\nended\n");

  // The mirror has not seen this file when the engine goes away.
  box.podman("exec", "--workdir", repo.inside(first.id, "pwd"), containerOf(first.id), "touch", "late.txt");
  repo.write("../bin/podman", "#!/bin/sh\nexec sleep 600\n", 0o755);
  expect(repo.json("show", "first").runnerProblem).toContain("podman did not answer");
  repo.write("../bin/podman", "#!/bin/sh\necho cannot connect >&2; exit 125\n", 0o755);
  expect(repo.tryGz("delete", "first")).toMatchObject({ status: 0, stderr: expect.stringContaining("next contact") });
  expect(containerOf(first.id)).toBeDefined();
  repo.sh("rm ../bin/podman");
  repo.gz("list");
  await eventually(() => containerOf(first.id) === undefined);
  repo.gz("restore", "first");
  repo.gz("get", "first");
  expect([repo.read("first.txt"), repo.has("late.txt")]).toEqual(["one\n", true]);

  repo.gz("uninstall", "--force");
  expect([box.containers(), box.volumes()]).toEqual([[], []]);
});

test("an image's own user and entrypoint, and a folder of the runner's, all work", async (t) => {
  const config = '[runners.odd]\nimage = "localhost/odd"\nfolder = "/work/here"';
  const repo = await repoWithBox(t, { config });
  box.derive("odd", ":", "USER worker", 'ENTRYPOINT ["/no/such/program"]', "VOLUME /data");

  const { id, path } = repo.session("odd", "id -un > who; pwd >> who", "--on", "odd");

  expect(repo.read(`${path}/who`)).toMatch(/^worker\n\/work\/here\//);
  repo.gz("delete", id);
  await eventually(() => box.containers().length === 0);
  await eventually(() => box.volumes().length === 0);

  // What the run made is ignored, and only in its volume.
  repo.commit({ ".gitignore": "*.log\n" });
  repo.session("unchanged", "echo result > out.log", "--on", "odd");
  expect(repo.tryGz("uninstall")).toMatchObject({ status: 4, stderr: expect.stringContaining("out.log") });
  repo.gz("uninstall", "--force");
  expect([box.containers(), box.volumes()]).toEqual([[], []]);
});

test("doctor names what each runner lacks, and leaves no container", async (t) => {
  const images = { "no-image": "absent", "no-git": "localhost/no-git", "no-node": "localhost/no-node" };
  const tables = Object.entries(images).map(([name, image]) => `[runners.${name}]\nimage = "${image}"\n`);
  const repo = await repoWithBox(t, { config: tables.join("") });
  box.derive("no-git", "rm /usr/bin/git");
  box.derive("no-node", "rm /usr/bin/node");
  const about = (findings, name) => JSON.stringify(findings.filter(({ message }) => message.includes(name)));

  const { findings } = repo.json("doctor");

  expect(about(findings, "no-image")).toContain("could not pull the image absent");
  expect(about(findings, "no-git")).toMatch(/git is not installed|no git/);
  expect(about(findings, "no-node")).toContain("no Node");
  expect(repo.json("new", "--on", "no-node").error.message).toContain("no Node");
  expect(box.containers()).toEqual([]);
  expect(withOnly(repo, "git").json("doctor").findings).toContainEqual(
    expect.objectContaining({ status: "error", message: "Runner box needs podman, which is not on the PATH." }),
  );
});

test("Docker's client works the same, here against Podman's copy of its API", async (t) => {
  needs(t, "docker");
  const repo = await repoWithBox(t, { config: `[runners.docker]\nimage = "${IMAGE}"\nengine = "docker"` });
  expect(repo.json("new", "--on", "docker").error.message).toContain("Runner docker is out of reach: docker says");
  await box.serveDocker();

  repo.session("docker", "echo made > made.txt", "--on", "docker", "--network", "none");
  repo.gz("get", "docker");

  expect(repo.read("made.txt")).toBe("made\n");
  repo.gz("uninstall");
  expect([box.containers(), box.volumes()]).toEqual([[], []]);
});

/** The real CLI asks a public server for a list at each build, so it runs where there is no network. */
function installDevcontainerCli(repo) {
  const offline = `${IS_ROOT ? "" : "podman unshare"} unshare --net`;
  const script = `#!/bin/sh\nTMPDIR=${box.root} exec ${offline} ${PROJECT}/node_modules/.bin/devcontainer "$@"\n`;
  repo.write("../bin/devcontainer", script, 0o755);
}

test("a devcontainer is built after trust, with its user, variables and commands, and nothing that reaches out", async (t) => {
  const definition = `{
    // As people write them.
    "build": { "dockerfile": "Dockerfile", "args": { "ARGUMENT": "\${localEnv:SECRET}" } },
    "remoteUser": "worker",
    "containerEnv": { "PLAIN": "a b", "TOKEN": "\${localEnv:SECRET}", "THEIR_HOME": "\${localEnv:HOME}" },
    "remoteEnv": { "PATH": "\${containerEnv:PATH}:/extra" },
    "mounts": ["type=bind,source=\${localEnv:HOME},target=/host"],
    "runArgs": ["--privileged"],
    "initializeCommand": "touch initialized",
    "postCreateCommand": "echo made > \${containerWorkspaceFolder}/made.log",
  }`;
  const files = {
    ".gitignore": "*.log\n",
    ".gz-ia/config.toml": "[runners.dev]\ndevcontainer = true\n",
    ".devcontainer/devcontainer.json": definition,
    ".devcontainer/Dockerfile": `FROM ${IMAGE}\nARG ARGUMENT\nENV BUILT_WITH=[$ARGUMENT]\n`,
  };
  const repo = await repoWithBox(t, { files, env: { SECRET: "hunter2" } });
  installDevcontainerCli(repo);
  expect(repo.json("new", "--on", "dev").error.code).toBe("untrusted");
  repo.gz("trust");
  expect(withOnly(repo, "git", "podman").json("new", "--on", "dev").error.hints[0]).toContain("@devcontainers/cli");

  const { stderr, status } = repo.tryGz("new", "--on", "dev", "--name", "dev");

  expect({ stderr, status }).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/Passed over.*mounts, runArgs, initializeCommand.*localEnv:SECRET/),
  });
  const seen = repo.inside("dev", 'id -un; cat made.log; echo "$PLAIN/$TOKEN/$THEIR_HOME/$BUILT_WITH"; echo "$PATH"');
  expect(seen).toMatch(/^worker\nmade\na b\/\/\/\[\]\n.*\/usr\/bin:\/extra/);
  const [details] = JSON.parse(box.podman("inspect", box.containers()[0]));
  expect(details).toMatchObject({ Mounts: [{ Type: "volume" }], HostConfig: { Privileged: false } });
  expect(repo.git("status", "--porcelain")).toBe("");

  repo.write(".devcontainer/devcontainer.json", '{ "dockerComposeFile": "compose.yml", "service": "app" }');
  expect(repo.json("new", "--on", "dev").error.code).toBe("untrusted");
  box.podman("rm", "--all", "--force");
  expect(repo.tryGz("exec", "dev", "--", "sh", "-c", ":").stderr).toContain("gz-ia trust");
  repo.gz("trust");
  expect(repo.json("new", "--on", "dev").error.message).toContain("uses Docker Compose");
  repo.gz("uninstall", "--force");
  expect(box.podman("images", "--format", "{{.Repository}}")).not.toContain("gz-ia-repo");
});

test("--on container needs no config: it builds an image with the client, once, and passes only its key", async (t) => {
  const env = { GEMINI_API_KEY: "dummy", ANTHROPIC_API_KEY: "secret" };
  const repo = await repoWithBox(t, { env });
  repo.write("../home/.config/gz-ia/config.toml", "");
  // It stands in for Node's image, and its npm installs a client that writes down what it was given.
  const client = '#!/bin/sh\n[ "$1" = --version ] && exec echo 0.0.0; { id -un; env; cat /usr/installed; } > seen';
  const node = box.derive(
    "node",
    `echo node:x:1001:1001::/home/worker:/bin/sh >> /etc/passwd; cd /usr/bin; echo '#!/bin/sh' > corepack
    printf '%s\\n' '${client}' > ../client; chmod +x ../client
    printf '#!/bin/sh\\necho "$*" > /usr/installed; cp /usr/client /usr/bin/gemini' > npm; chmod +x npm corepack`,
  );
  box.podman("tag", node, "docker.io/library/node:22-bookworm");
  repo.write("../registries.conf", '[[registry]]\nlocation = "docker.io"\nblocked = true\n');
  const offline = at(repo.dir, { ...repo.env, CONTAINERS_REGISTRIES_CONF: repo.path("../registries.conf") });
  const run = (name, provider) =>
    offline.tryGz("run", "--on", "container", "--name", name, "--perm", "autonomous", "-p", provider, "-i", "Go");

  expect(run("none", "codex")).toMatchObject({ status: 4, stderr: expect.stringContaining("CODEX_API_KEY") });
  expect(run("first", "gemini").stderr).toContain("Building localhost/gz-ia-gemini");
  expect(run("second", "gemini").stderr).not.toContain("Building");

  const seen = repo.read(`${repo.gz("path", "second")}/seen`);
  expect(seen).toMatch(/^node\n.*GEMINI_API_KEY=dummy\n.*install -g @google\/gemini-cli@\d/s);
  expect(seen).not.toContain("secret");
});
