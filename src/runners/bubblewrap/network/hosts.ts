export interface HostRule {
  /** In lower case. `*.example.com` stands for every name under example.com. */
  name: string;
  /** Null allows every port. */
  port: number | null;
}

export const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"];

const normalName = (name: string): string => name.toLowerCase().replace(/^\[|\]$|\.$/g, "");

/** Reads `host`, `host:port` or `[address]:port`. */
export function parseHostRule(text: string): HostRule {
  const [, name = text, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(text) ?? [];
  return { name: normalName(name), port: port === undefined ? null : Number(port) };
}

export function isAllowed(rules: HostRule[], hostname: string, port: number): boolean {
  const wanted = normalName(hostname);
  return rules.some(
    (rule) =>
      (rule.port === null || rule.port === port) &&
      (rule.name.startsWith("*.") ? wanted.endsWith(rule.name.slice(1)) : wanted === rule.name),
  );
}
