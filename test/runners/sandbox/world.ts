import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { needs } from "../../support/programs.ts";
import { at } from "../../support/scratch.ts";
import { sandboxRepo } from "./support.ts";

/** As long as a name can be, since some versions of Node pad a shorter one with zeros and curl does not. */
export const ABSTRACT_NAME = "gz-ia-test".padEnd(107, "-");

/** Each server answers with the name of its place. The machine's also is its resolver, and has an abstract socket. */
const SERVERS = `const place = process.argv[1];
  const serve = (...address) => http.createServer((_, response) => response.end(place)).listen(...address);
  serve(3000);
  if (place === "machine") {
    serve(5432, "127.0.0.1");
    serve("\\0${ABSTRACT_NAME}");
    const resolver = dgram.createSocket("udp4").bind(53, "127.0.0.53").on("message", (query, peer) => {
      const question = query.subarray(12, query.indexOf(0, 12) + 5);
      const address = question.includes("rebind") ? [127, 0, 0, 1] : [203, 0, 113, 9];
      const answer = question.at(-3) === 1 ? [192, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, ...address] : [];
      const header = [query[0], query[1], 129, 128, 0, 1, 0, answer.length ? 1 : 0, 0, 0, 0, 0];
      resolver.send(Buffer.from([...header, ...question, ...answer]), peer.port, peer.address);
    });
  }
  setImmediate(() => console.log(process.pid));
  process.stdin.on("end", process.exit).resume()`;

const SET_UP = `ip link add eth0 type veth peer name far0; ip link add idle0 type veth peer name idle1
  ip addr add 198.51.100.2/24 dev eth0; ip addr add 172.17.0.1/16 dev idle0; ip link set eth0 up
  exec 3<&0; mkfifo "$2/far"; unshare --net node -e "$1" internet <&3 >"$2/far" & read -r far <"$2/far"
  ip link set far0 netns $far
  nsenter --target $far --net sh -ec 'ip link set lo up; ip link set far0 up; ip addr add 198.51.100.1/24 dev far0
    ip addr add 203.0.113.9 dev lo; ip addr add 169.254.7.7 dev lo'
  ip link add docker0 type veth peer name guest0; ip link set guest0 netns $far
  ip addr add 172.18.0.1/16 dev docker0; ip link set docker0 up
  nsenter --target $far --net sh -ec 'ip link set guest0 up; ip addr add 172.18.0.2/16 dev guest0'
  ip route add default via 198.51.100.1
  exec node -e "$1" machine`;

/**
 * A scratch repository whose `gz-ia` runs on a made-up machine, in namespaces with no way out. That machine is
 * 198.51.100.2 and 172.17.0.1, and has a container at 172.18.0.2. Beyond it are internet.test, which is 203.0.113.9,
 * and a link-local 169.254.7.7. Of the uplinks, it has only those that are named.
 */
export async function repoInWorld(testContext, uplinks) {
  needs(testContext, "curl", "ip", "nsenter", ...uplinks);
  const repo = sandboxRepo(testContext);
  const root = at(repo.root, repo.env);
  root.write("resolv.conf", "nameserver 127.0.0.53\n");
  const resolver = ["--bind", root.path("resolv.conf"), root.sh("realpath /etc/resolv.conf")];
  const namespace = ["--dev-bind", "/", "/", ...resolver, "--unshare-user", "--unshare-net", "--cap-add", "ALL"];
  const machine = spawn("bwrap", [...namespace, "sh", "-ec", SET_UP, "sh", SERVERS, repo.root], {
    env: { PATH: `${repo.env.PATH}:/usr/sbin:/sbin` },
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void machine.stdin.destroy());
  const pid = Number(await once(machine.stdout, "data"));

  root.write("few/.keep", "");
  for (const name of ["node", "git", "sh", "bwrap", "curl", "sleep", "gz-ia", ...uplinks])
    symlinkSync(root.sh(`command -v ${name}`), join(repo.root, "few", name));
  const enter = `${root.sh("command -v nsenter")} --target ${pid} --user --net --mount --preserve-credentials --wd="$PWD"`;
  root.write("outside/gz-ia", `#!/bin/sh\nPATH='${root.path("few")}' exec ${enter} gz-ia "$@"\n`, 0o755);
  return { ...repo, ...at(repo.dir, { ...repo.env, PATH: `${root.path("outside")}:${repo.env.PATH}` }) };
}
