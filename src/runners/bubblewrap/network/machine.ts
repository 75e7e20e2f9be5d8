// What the kernel says of this machine's network.

import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import { readText } from "../../../base/system/files.ts";
import { type HostRule, LOOPBACK_NAMES } from "./hosts.ts";

/** The loopback, link-local addresses with the clouds' metadata servers, and multicast. */
const NEAR_RANGES = ["127.0.0.0/8", "169.254.0.0/16", "100.100.100.200/32", "192.0.0.192/32", "224.0.0.0/3"];
const NEAR_RANGES_V6 = ["::/127", "fe80::/10", "fd00:ec2::/32", "ff00::/8"];

const matchesIn = (file: string, pattern: RegExp): string[][] => [...(readText(file) ?? "").matchAll(pattern)];

/** The devices that Docker, Podman, libvirt and their like give to their guests. */
const GUEST_DEVICE = /^(docker|podman|cni-podman|virbr|lxcbr|lxdbr|incusbr|vboxnet|vmnet)\d|^br-[\da-f]{12}$/;

/** The networks of this machine's containers and virtual machines, where a developer's database often is. */
function guestRanges(): string[] {
  const routes = matchesIn("/proc/net/route", /^(\S+)\t(?!0{8})(\w{8})\t0{8}(?:\t\S+){4}\t(\w{8})/gm);
  return routes.flatMap(([, device = "", address = "", mask = ""]) => {
    const length = Number.parseInt(mask, 16).toString(2).replaceAll("0", "").length;
    return GUEST_DEVICE.test(device) ? `${Buffer.from(address, "hex").reverse().join(".")}/${length}` : [];
  });
}

/** The IPv4 ranges that an open network leaves out. Node would not list the address of an idle `docker0`. */
export function nearRanges(): string[] {
  const local = matchesIn("/proc/net/fib_trie", /\|-- ([\d.]+)\n(?: +\/\d+ .*\n)*? +\/(\d+) \w+ LOCAL/g);
  const own = local.map(([, address, length]) => `${address}/${length}`).filter((range) => !range.startsWith("127."));
  return [...new Set([...NEAR_RANGES, ...own, ...guestRanges()])];
}

/** Tells whether an address is this machine's, or link-local. */
export function nearAddresses(): (address: string) => boolean {
  const ownV6 = matchesIn("/proc/net/if_inet6", /^\w{32}/gm).map(
    ([hex = ""]) => `${hex.match(/..../g)?.join(":")}/128`,
  );
  const near = new BlockList();
  const familyOf = (address: string): "ipv4" | "ipv6" => (address.includes(":") ? "ipv6" : "ipv4");
  for (const range of ["0.0.0.0/8", ...nearRanges(), ...NEAR_RANGES_V6, ...ownV6]) {
    const [address = "", length] = range.split("/");
    near.addSubnet(address, Number(length), familyOf(address));
  }
  return (address) => near.check(address, familyOf(address));
}

export const hasRoutes = (): boolean => matchesIn("/proc/net/route", /^\S+\t\w{8}\t/gm).length > 0;

/** The address behind a rule's name. A public API's is not looked up, since each launch would wait for that. */
export async function addressOf({ name, port }: HostRule): Promise<string | null> {
  if (name === "0.0.0.0" || name.endsWith(".localhost") || name === LOOPBACK_NAMES[0]) return "127.0.0.1";
  if (isIP(name)) return name;
  const mayBeNear = port !== null || name === hostname() || readText("/etc/hosts")?.split(/\s+/).includes(name);
  if (!mayBeNear || name.startsWith("*.")) return null;
  return (await lookup(name, { family: 4 }).catch(() => null))?.address ?? null;
}
