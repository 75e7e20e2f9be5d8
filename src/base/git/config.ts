import type { ConfigEntry } from "./environment.ts";
import { type Checkout, git } from "./run.ts";

export interface Setting {
  scope: string;
  /** The file it was read from, as git names it. */
  origin: string;
  key: string;
  value: string;
}

/** Every setting that applies in this checkout, in the order that git reads them. */
export async function readSettings(at: Checkout): Promise<Setting[]> {
  const fields = (await git(at, ["config", "--list", "-z", "--show-scope", "--show-origin"], { hooks: true })).split(
    "\0",
  );
  const settings: Setting[] = [];
  for (let first = 0; first + 2 < fields.length; first += 3) {
    const [scope = "", origin = "", entry = ""] = fields.slice(first, first + 3);
    const [key = "", ...value] = entry.split("\n");
    settings.push({
      scope,
      origin: origin.replace(/^file:/, ""),
      key,
      value: value.length ? value.join("\n") : "true",
    });
  }
  return settings;
}

export function valuesOf(settings: Setting[], key: string): string[] {
  return settings.filter((setting) => setting.key === key).map((setting) => setting.value);
}

export function lastValue(settings: Setting[], key: string): string | undefined {
  return valuesOf(settings, key).at(-1);
}

const TRUE = /^(true|yes|on|0*[1-9]\d*)$/i;
const FALSE = /^(false|no|off|0+)$/i;

export const isOn = (settings: Setting[], key: string): boolean => TRUE.test(lastValue(settings, key) ?? "");
export const isOff = (settings: Setting[], key: string): boolean => FALSE.test(lastValue(settings, key) ?? "");

/** A null value unsets the key. */
export async function writeSetting(at: Checkout, file: string, key: string, value: string | null): Promise<void> {
  const action = value === null ? ["--unset-all", key] : ["--", key, value];
  await git(at, ["config", "--file", file, ...action], { expect: value === null ? [5] : [] });
}

/** Config file text. One `git config` call for each key would cost more than the rest of a session's start. */
export function formatConfig(entries: ConfigEntry[]): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = entries.map(([key, value]) => {
    const [section, ...middle] = key.split(".");
    const name = middle.pop();
    const subsection = middle.length > 0 ? ` ${quoted(middle.join("."))}` : "";
    return `[${section}${subsection}]\n\t${name} = ${quoted(value)}\n`;
  });
  return lines.join("");
}

export async function gitVersion(at: Checkout): Promise<{ text: string; atLeast(minor: number): boolean }> {
  const text = (await git(at, ["version"])).replace("git version ", "");
  const [major = 0, minor = 0] = text.split(".").map(Number);
  return { text, atLeast: (wanted) => major > 2 || (major === 2 && minor >= wanted) };
}

export interface DiffDisplay {
  /** A shell command from the user's own config, or null for none. */
  pager: string | null;
  /** The escape sequence for each kind of line, or null when the user has turned colour off. */
  colours: Record<"meta" | "frag" | "old" | "new", string> | null;
}

export async function diffDisplay(at: Checkout): Promise<DiffDisplay> {
  const colour = (slot: string, usual: string): Promise<string> =>
    git(at, ["config", "--get-color", `color.diff.${slot}`, usual]);
  const [general, forDiff, coloured, meta, frag, old, added] = await Promise.all([
    git(at, ["var", "GIT_PAGER"]),
    git(at, ["config", "pager.diff"], { expect: [1] }),
    git(at, ["config", "--get-colorbool", "color.diff", "true"]),
    colour("meta", "bold"),
    colour("frag", "cyan"),
    colour("old", "red"),
    colour("new", "green"),
  ]);
  // `pager.diff` is a command, unless it is one of git's words for true and false.
  const pager = forDiff === "" || TRUE.test(forDiff) || at.env.GIT_PAGER !== undefined ? general : forDiff;
  return {
    pager: FALSE.test(forDiff) || ["", "cat", "false"].includes(pager) ? null : pager,
    colours: coloured === "true" ? { meta, frag, old, new: added } : null,
  };
}
