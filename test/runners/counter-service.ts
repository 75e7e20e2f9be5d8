import { scratchRepo } from "../support/scratch.ts";

/** Answers with how often it has been asked. It has a child, and forgets its variables as Redis does. */
export const SERVER = `const count = process.argv[2] + "/count";
  child_process.spawn("sleep", ["600"]);
  http.createServer((_, response) => (fs.appendFileSync(count, "x"), response.end(fs.readFileSync(count))))
    .listen(process.argv[1], "127.0.0.1", () => console.log("listening"))`;
export const ASK = `node -e 'fetch(process.env.COUNTER).then((reply) => reply.text()).then(console.log)'`;

export function repoWith(command, rest = "", make = scratchRepo) {
  const config = `${rest}\n[services.counter]\nport = 80\nenv = { COUNTER = "http://127.0.0.1:$PORT" }\ncommand = '''${command}'''`;
  return make({ files: { ".gz-ia/config.toml": config, "server.js": SERVER } });
}
export const START = 'exec env -i HOME="$HOME" PATH="$PATH" node -e "$(cat server.js)" $PORT "$GZ_IA_DATA"';
