// How each vendor's API turns a request down: at a plan's usage limit, at a rate limit, for a bad key, with no credit
// left, when it is overloaded, and when it is broken.
// `seconds` is the time until the limit resets, if the server tells it.

const retryAfter = (seconds) => (seconds ? { "retry-after": String(seconds) } : {});
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

const anthropic = (type, message) => ({ type: "error", error: { type, message } });
const openai = (type, code, message, more) => ({ error: { type, code, message, ...more } });
const google = (code, status, message, details = []) => ({ error: { code, status, message, details } });
const detail = (type, fields) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields });

const openaiRate = (seconds) => [
  429,
  retryAfter(seconds),
  openai("tokens", "rate_limit_exceeded", "Rate limit reached for tokens per min."),
];
const openaiLogin = () => [401, {}, openai("invalid_request_error", "invalid_api_key", "Incorrect API key provided.")];
const openaiTroubles = {
  credit: () => [
    429,
    {},
    openai(
      "insufficient_quota",
      "insufficient_quota",
      "You exceeded your current quota, please check your plan and billing details.",
    ),
  ],
  overloaded: () => [529, {}, openai("server_error", undefined, "Overloaded")],
  broken: () => [500, {}, openai("server_error", undefined, "The server had an error while processing your request.")],
};

/** Each gives [status, headers, body]. */
export const REFUSALS = {
  claude: {
    usage: (seconds) => [
      429,
      {
        ...retryAfter(seconds),
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": String(inSeconds(seconds)),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
      },
      anthropic("rate_limit_error", "This request would exceed your account's rate limit."),
    ],
    rate: (seconds) => [429, retryAfter(seconds), anthropic("rate_limit_error", "Too many tokens a minute.")],
    login: () => [401, { "x-should-retry": "false" }, anthropic("authentication_error", "invalid x-api-key")],
    credit: () => [
      400,
      {},
      anthropic("invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    ],
    overloaded: () => [529, {}, anthropic("overloaded_error", "Overloaded")],
    broken: () => [500, {}, anthropic("api_error", "Internal server error")],
  },
  codex: {
    usage: (seconds) => [
      429,
      {},
      openai("usage_limit_reached", undefined, "The usage limit has been reached", {
        plan_type: "plus",
        resets_at: inSeconds(seconds),
      }),
    ],
    rate: openaiRate,
    login: openaiLogin,
    ...openaiTroubles,
    capacity: () => [503, {}, openai("server_error", "server_is_overloaded", "Our servers are currently overloaded.")],
  },
  gemini: {
    usage: () => [
      429,
      {},
      google(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota.", [
        detail("QuotaFailure", { violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] }),
      ]),
    ],
    rate: (seconds) => [
      429,
      {},
      google(
        429,
        "RESOURCE_EXHAUSTED",
        "Resource has been exhausted (e.g. check quota).",
        seconds ? [detail("RetryInfo", { retryDelay: `${seconds}s` })] : [],
      ),
    ],
    login: () => [
      400,
      {},
      google(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", [
        detail("ErrorInfo", { reason: "API_KEY_INVALID", domain: "googleapis.com" }),
      ]),
    ],
    credit: () => [429, {}, google(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted.")],
    overloaded: () => [529, {}, google(529, "UNAVAILABLE", "The model is overloaded. Please try again later.")],
    broken: () => [500, {}, google(500, "INTERNAL", "An internal error has occurred.")],
  },
  opencode: {
    usage: (seconds) => [
      429,
      retryAfter(seconds),
      openai("usage_limit_reached", undefined, "The usage limit has been reached"),
    ],
    rate: openaiRate,
    login: openaiLogin,
    ...openaiTroubles,
  },
};
