// What each client sends to its model, and how a scripted step is sent back.
// `read` turns a request into {prompt} and {result} entries in order; `call` turns a step into [tool, input].

const USAGE = { input: 10, output: 5 };
const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");

const claude = {
  name: "claude",
  path: /^\/v1\/messages(\?|$)|:streamRawPredict/,
  hasTools: (body) => body.tools?.length > 0,
  read: (body) =>
    body.messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => (typeof content === "string" ? [{ text: content }] : content))
      .map((part) => (part.type === "tool_result" ? { result: textOf(part.content) } : { prompt: part.text ?? "" })),
  shell: (command) => ["Bash", { command }],
  write: (path, content) => ["Write", { file_path: path, content }],
  mcp: (tool, input) => [`mcp__gz-ia__${tool}`, input],
  answer({ say, tool, input }, id, body) {
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output };
    const block = tool ? { type: "tool_use", id: `toolu_${id}`, name: tool, input: {} } : { type: "text", text: "" };
    const delta = tool
      ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
      : { type: "text_delta", text: say };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, content: [], usage };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

const codex = {
  name: "codex",
  path: /^\/v1\/responses$/,
  hasTools: (body) => JSON.stringify(body).includes("exec_command"),
  read: (body) =>
    body.input.flatMap((item) => {
      if (item.type?.endsWith("_output")) return [{ result: textOf(item.output) }];
      return item.role === "user" ? [{ prompt: textOf(item.content) }] : [];
    }),
  shell: (cmd) => ["exec_command", { cmd, login: false, yield_time_ms: 30_000 }],
  write(path, content) {
    const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
    return ["apply_patch", `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch`];
  },
  mcp: (tool, input) => [`mcp__gz_ia/${tool}`, input],
  answer({ say, tool, input }, id) {
    const [name, namespace] = (tool ?? "").split("/").reverse();
    const call =
      typeof input === "string"
        ? { type: "custom_tool_call", call_id: `call_${id}`, name, input }
        : { type: "function_call", call_id: `call_${id}`, name, namespace, arguments: JSON.stringify(input) };
    const text = { type: "message", role: "assistant", id: `msg_${id}`, content: [{ type: "output_text", text: say }] };
    const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output, total_tokens: USAGE.input + USAGE.output };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item: tool ? call : text },
      { type: "response.completed", response: { id, usage } },
    ];
  },
};

const gemini = {
  name: "gemini",
  path: /:streamGenerateContent/,
  hasTools: (body) => body.tools?.length > 0,
  read: (body) =>
    body.contents
      .filter(({ role }) => role === "user")
      .flatMap(({ parts }) => parts)
      .map(({ functionResponse, text = "" }) =>
        functionResponse ? { result: Object.values(functionResponse.response).join("\n") } : { prompt: text },
      ),
  shell: (command) => ["run_shell_command", { command }],
  write: (path, content) => ["write_file", { file_path: path, content }],
  mcp: (tool, input) => [`mcp_gz-ia_${tool}`, input],
  answer({ say, tool, input }) {
    const parts = [tool ? { functionCall: { name: tool, args: input } } : { text: say }];
    const usageMetadata = {
      promptTokenCount: USAGE.input,
      candidatesTokenCount: USAGE.output,
      totalTokenCount: USAGE.input + USAGE.output,
    };
    return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }];
  },
};

const opencode = {
  name: "opencode",
  path: /^\/v1\/chat\/completions$/,
  hasTools: (body) => body.tools?.length > 0,
  read: (body) =>
    body.messages.flatMap(({ role, content }) => {
      if (role === "tool") return [{ result: textOf(content) }];
      return role === "user" ? [{ prompt: textOf(content) }] : [];
    }),
  shell: (command) => ["bash", { command, description: "A scripted command" }],
  write: (path, content) => ["write", { filePath: path, content }],
  mcp: (tool, input) => [`gz-ia_${tool}`, input],
  answer({ say, tool, input }, id) {
    const call = { name: tool, arguments: JSON.stringify(input) };
    const delta = tool ? { tool_calls: [{ index: 0, id, type: "function", function: call }] } : { content: say };
    const usage = { prompt_tokens: USAGE.input, completion_tokens: USAGE.output };
    return [
      { id, choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
      { id, choices: [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }], usage },
      "[DONE]",
    ];
  },
};

// These three speak as opencode does, and are told apart by a tool that only each has.
const offers = (tool) => (body) => body.tools?.some((offered) => offered.function.name === tool);

const copilot = {
  ...opencode,
  sent: offers("read_bash"),
  write: (path, content) => ["create", { path, file_text: content }],
  mcp: (tool, input) => [`gz-ia-${tool}`, input],
};

const qwen = {
  ...opencode,
  sent: offers("run_shell_command"),
  shell: gemini.shell,
  write: gemini.write,
  mcp: claude.mcp,
};

const cline = {
  ...opencode,
  sent: offers("run_commands"),
  shell: (command) => ["run_commands", { commands: [command] }],
  write: (path, content) => ["apply_patch", { input: codex.write(path, content)[1] }],
  mcp: (tool, input) => [`gz-ia__${tool}`, input],
};

export const WIRE_FORMATS = [claude, codex, gemini, copilot, qwen, cline, opencode];

/** An unsigned token of the kind that Codex keeps for a subscription. */
export function loginToken(secondsLeft) {
  const account = { chatgpt_account_id: "account", chatgpt_user_id: "user", chatgpt_plan_type: "plus" };
  const claims = { exp: Math.floor(Date.now() / 1000) + secondsLeft, "https://api.openai.com/auth": account };
  return [{ alg: "none" }, claims, "unsigned"]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
}
