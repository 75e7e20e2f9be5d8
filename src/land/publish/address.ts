import type { ForgeName } from "../../base/model/publish.ts";
import type { ForgeAddress } from "./forges/forge.ts";

/** Hosts that take SSH on port 443 for another. */
const SSH_HOSTS: Record<string, string> = { "ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com" };

const HOSTS: [ForgeName, RegExp][] = [
  ["github", /(^|\.)github\.|\.ghe\.com$/],
  ["gitlab", /(^|\.)gitlab\./],
  ["gitea", /(^|\.)(gitea|forgejo)\.|^codeberg\.org$/],
];

export const withoutPassword = (url: string): string => url.replace(/(?<=^https?:\/\/)[^/]*@|:[^/@:]*(?=@)/, "");

/** Null for a path on this machine. `site` is the forge's web address, where the remote's URL does not tell it. */
export function addressOf(remoteUrl: string, site?: string): ForgeAddress | null {
  const full = remoteUrl.includes("://") ? remoteUrl : remoteUrl.replace(/^([^/:]+):\/?/, "ssh://$1/");
  if (!/^(https?|ssh|git):\/\//.test(full) || !URL.canParse(full)) return null;
  const { protocol, origin, hostname, pathname } = new URL(full);
  const isWeb = protocol.startsWith("http");
  const root = site?.replace(/\/+$/, "") ?? (isWeb ? origin : `https://${SSH_HOSTS[hostname] ?? hostname}`);
  const folder = `${new URL(root).pathname.replace(/\/$/, "")}/`;
  const below = isWeb && pathname.startsWith(folder) ? pathname.slice(folder.length) : pathname.slice(1);
  const path = below.replace(/(\.git)?\/*$/, "");
  return /^[\w.-]+(\/[\w.-]+)+$/.test(path) ? { site: root, path } : null;
}

export function forgeAt({ site }: ForgeAddress): ForgeName | null {
  return HOSTS.find(([, pattern]) => pattern.test(new URL(site).hostname))?.[0] ?? null;
}

/** Reads `12`, `#12`, or the web address of an issue or pull request, which also tells its repository. */
export function parseReference(
  reference: string,
  kind: "issue" | "pull",
): { number: number; repository: string | null } | null {
  const [, plain] = reference.trim().match(/^[#!]?([1-9]\d{0,9})$/) ?? [];
  if (plain) return { number: Number(plain), repository: null };
  const section = kind === "issue" ? "issues|work_items" : "pulls?|merge_requests";
  const pattern = new RegExp(`^(https?://.+?)(?:/-)?/(?:${section})/([1-9]\\d{0,9})(?:[/?#].*)?$`);
  const [, repository, number] = reference.trim().match(pattern) ?? [];
  return repository ? { number: Number(number), repository } : null;
}
