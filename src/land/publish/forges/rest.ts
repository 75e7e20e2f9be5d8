import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { now } from "../../../base/model/clock.ts";
import { dateAndTime } from "../../../base/model/duration.ts";
import { HarnessError, type Hint } from "../../../base/model/error.ts";
import { headline, printableLine } from "../../../base/model/text.ts";
import { parseJson } from "../../../base/system/files.ts";

export interface HttpReply {
  status: number;
  headers: Headers;
  text: string;
}

/** A way to reach a forge's API. `path` starts below the API's root, with no slash. */
export interface Transport {
  host: string;
  /** What to do when the forge does not know the user. */
  logIn: Hint;
  send(method: string, path: string, body?: unknown): Promise<HttpReply>;
}

export const TIMEOUT_MS = 60_000;
const LONGEST_WAIT_S = 10;
const TRIES = 3;
const MOST_PAGES = 100;

/** Forges give null, or nothing, for a text that is empty. */
export const text = v.nullish(v.string(), "");
export const webUrl = v.pipe(v.string(), v.regex(/^https?:\/\/[^\s\p{C}]+$/u));
/** An account that has been deleted is null. */
export const user = v.nullish(v.object({ login: v.string() }), { login: "ghost" });

/** A list that comes as a field of an object. */
export function listUnder<Item>(key: string, item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Item[]> {
  return v.pipe(
    v.object({ [key]: v.nullish(v.array(item), []) }),
    v.transform((reply) => reply[key] ?? []),
  );
}

/** How long a rate limit asks us to wait, or null if the reply is not about one. */
function secondsToWait({ status, headers, text }: HttpReply, nowMs: number): number | null {
  const header = (name: string): string | null => headers.get(`x-${name}`) ?? headers.get(name);
  const [after, reset] = [headers.get("retry-after"), header("ratelimit-reset")];
  const isSpent = header("ratelimit-remaining") === "0";
  if (status !== 429 && !(status === 403 && (after !== null || isSpent || /rate limit/i.test(text)))) return null;
  if (after !== null && /^\d+$/.test(after)) return Number(after);
  return isSpent && reset !== null ? Math.max(1, Math.ceil(Number(reset) - nowMs / 1000)) : 60;
}

function reasonIn({ text }: HttpReply): string {
  const { message, error, errors } = (parseJson(text) ?? {}) as Record<string, unknown>;
  const parts = [message ?? error, errors].flat().filter(Boolean) as { message?: string }[];
  const words = parts.map((part) => (typeof part === "string" ? part : (part.message ?? JSON.stringify(part))));
  return printableLine(headline(words.join(": "), 300));
}

function failure({ host, logIn }: Transport, request: string, reply: HttpReply): HarnessError {
  const { status } = reply;
  const message = `${host} answered ${status} to ${request}. ${reasonIn(reply)}`.trim();
  if (status === 401) return new HarnessError("failed", message, [logIn]);
  if (status === 403 || status === 404)
    return new HarnessError(status === 404 ? "not-found" : "failed", message, [
      "Check that it exists, and that your login may use it.",
      logIn,
    ]);
  return new HarnessError("failed", message, [
    status >= 500 ? "Run the command again later." : "Put that right, then run the command again.",
  ]);
}

/** What the three forges' APIs have in common: JSON, numbered pages and rate limits. */
export class Rest {
  constructor(private readonly transport: Transport) {}

  async call<T>(method: string, path: string, schema: v.GenericSchema<unknown, T>, body?: unknown): Promise<T> {
    return this.parse(path, schema, await this.send(method, path, body));
  }

  async plainText(path: string): Promise<string> {
    return (await this.send("GET", path)).text;
  }

  /** Every page. We count them ourselves, so that no reply can send the login to another address. */
  async list<T>(path: string, page: v.GenericSchema<unknown, T[]>): Promise<T[]> {
    const items: T[] = [];
    for (let number = 1; number <= MOST_PAGES; number++) {
      const reply = await this.send("GET", `${path}${path.includes("?") ? "&" : "?"}page=${number}`);
      const more = this.parse(path, page, reply);
      items.push(...more);
      const { headers } = reply;
      // Some of Gitea's lists give only their total, and not all in a header.
      const total = headers.get("x-total-count") ?? (parseJson(reply.text) as { total_count?: number }).total_count;
      const hasNext = headers.has("link")
        ? /rel="next"/.test(headers.get("link") ?? "")
        : Boolean(headers.get("x-next-page")) || items.length < Number(total);
      if (!hasNext || more.length === 0) return items;
    }
    throw new HarnessError("failed", `${this.transport.host} has over ${MOST_PAGES} pages of ${path}.`, [
      "Read them on the forge itself.",
    ]);
  }

  private async send(method: string, path: string, body?: unknown): Promise<HttpReply> {
    for (let attempt = 1; ; attempt++) {
      const reply = await this.transport.send(method, path, body);
      if (reply.status < 300) return reply;
      const seconds = secondsToWait(reply, now());
      if (seconds === null) throw failure(this.transport, `${method} ${path.split("?")[0]}`, reply);
      if (seconds > LONGEST_WAIT_S || attempt === TRIES) {
        throw new HarnessError("failed", `You have reached the rate limit of ${this.transport.host}.`, [
          `Run the command again after ${dateAndTime(now() + seconds * 1000)}.`,
        ]);
      }
      await sleep(seconds * 1000);
    }
  }

  private parse<T>(path: string, schema: v.GenericSchema<unknown, T>, reply: HttpReply): T {
    const { success, output } = v.safeParse(schema, parseJson(reply.text));
    if (success) return output;
    throw new HarnessError("failed", `${this.transport.host} gave an answer to ${path} that gz-ia cannot read.`, [
      "Check `forge` and `url` under [publish] in the config.",
    ]);
  }
}
