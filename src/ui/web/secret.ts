import { createHash, randomBytes, randomInt, timingSafeEqual } from "node:crypto";

const CODE_TRIES = 5;

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();
const isSame = (one: string, other: string): boolean => timingSafeEqual(digestOf(one), digestOf(other));

/**
 * Lives only in this process's memory. A browser that we open cannot be handed the token, since arguments and files
 * are open to an agent. So the user carries a short code from the terminal to it.
 */
export class Secret {
  readonly token = randomBytes(32).toString("base64url");
  readonly code = String(randomInt(1_000_000)).padStart(6, "0");
  private triesLeft = CODE_TRIES;

  admits(token: string | undefined): boolean {
    return token !== undefined && isSame(token, this.token);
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
