import type { ConfigEntry } from "./environment.ts";

/** Over HTTP a lone user name is often a token; over SSH it is only a name. */
const URL_CREDENTIALS = /(?<=\bhttps?:\/\/)[^/\s]+@|(?<=:\/\/)[^/@\s:]*:[^/\s]+@/g;
const SECRET_SETTING = /^credential\.|\.(extraheader|cookiefile|askpass|[\w-]*(token|password|pass|secret|api-?key))$/i;
/** In an alias or a filter's command. */
const SECRET_IN_COMMAND = /\bbearer\s|\bauthorization:|(token|password|secret|api[-_]?key)[=:]/i;

export const hasUrlCredentials = (text: string): boolean => text.search(URL_CREDENTIALS) >= 0;
export const withoutUrlCredentials = (text: string): string => text.replace(URL_CREDENTIALS, "");

const isWhollySecret = ([key, value]: ConfigEntry): boolean =>
  SECRET_SETTING.test(key) || SECRET_IN_COMMAND.test(withoutUrlCredentials(value));

export function isSecretSetting(entry: ConfigEntry): boolean {
  return isWhollySecret(entry) || entry.some(hasUrlCredentials);
}

export function withoutSecretSettings(entries: ConfigEntry[]): ConfigEntry[] {
  return entries
    .filter((entry) => !isWhollySecret(entry))
    .map(([key, value]) => [withoutUrlCredentials(key), withoutUrlCredentials(value)]);
}
