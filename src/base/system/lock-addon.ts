import { createRequire } from "node:module";
import { HarnessError } from "../model/error.ts";

/** The native half of fs-native-extensions. Only scripts/stand-ins/require-addon.cjs calls this. */
export function loadLockAddon(): unknown {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url)(`./locks-${platform}.node`);
  } catch (error) {
    throw new HarnessError(
      "failed",
      `gz-ia cannot take file locks on ${platform}: ${(error as Error).message.split("\n")[0]}`,
      ["Use macOS or a Linux with glibc, on x64 or arm64. On Windows, use WSL2."],
    );
  }
}
