import { join } from "node:path";
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";

/** Gives a function that runs a command of the CLI and waits for it, in a Node that is kept for the next command. */
export function keptNode(cli, timeoutMs) {
  const answered = new Int32Array(new SharedArrayBuffer(4));
  const { port1, port2 } = new MessageChannel();
  const workerData = { cli, port: port2, answered, timeoutMs };
  new Worker(join(import.meta.dirname, "relay.mjs"), { workerData, transferList: [port2], execArgv: [] }).unref();
  return (args, cwd, env) => {
    const variables = Object.entries(env).filter(([, value]) => value !== undefined);
    Atomics.store(answered, 0, 0);
    port1.postMessage({ args: args.map(String), cwd, env: Object.fromEntries(variables) });
    Atomics.wait(answered, 0, 0, 2 * timeoutMs);
    return receiveMessageOnPort(port1)?.message ?? { error: new Error("The thread that runs commands has gone") };
  };
}
