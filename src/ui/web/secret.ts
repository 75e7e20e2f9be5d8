import { createHash, randomBytes, randomInt, timingSafeEqual } from "node:crypto";

const CODE_TRIES = 5;

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();
const isSame = (one: string, other: string): boolean => timingSafeEqual(digestOf(one), digestOf(other));

const newSecret = (): string => randomBytes(32).toString("base64url");

/**
 * Lives only in this process's memory. A link stays in the browser's history, so its token opens the page once, and the
 * page is then given the key. A browser that we open cannot be handed a token, since arguments and files are open to an
 * agent. So the user carries a short code from the terminal to it.
 */
export class Secret {
  readonly key = newSecret();
  readonly code = String(randomInt(1_000_000)).padStart(6, "0");
  private readonly unusedTokens = new Set<string>();
  private triesLeft = CODE_TRIES;

  /** A path that opens the page once. */
  newLink(): string {
    const token = newSecret();
    this.unusedTokens.add(token);
    return `/?token=${token}`;
  }

  /** True once at most for each link. */
  useToken(token: string | undefined): boolean {
    return this.unusedTokens.delete(this.unused(token) ?? "");
  }

  /** A token is as good as the key until it is used, since it could be exchanged for that. */
  admits(given: string | undefined): boolean {
    return given !== undefined && (isSame(given, this.key) || this.unused(given) !== undefined);
  }

  private unused(given = ""): string | undefined {
    return [...this.unusedTokens].find((token) => isSame(given, token));
  }

  get isCodeSpent(): boolean {
    return this.triesLeft === 0;
  }

  /** True once at most. */
  redeem(typed: string): boolean {
    if (this.isCodeSpent) return false;
    const isRight = isSame(typed.replace(/\D/g, ""), this.code);
    this.triesLeft = isRight ? 0 : this.triesLeft - 1;
    return isRight;
  }
}
