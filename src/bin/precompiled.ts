// Compiling its own code is a fifth of what a short command costs, so the build does that once, and stores V8's result.

import { readFileSync, statSync } from "node:fs";
import { createRequire, type Module } from "node:module";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";

// V8 refuses the code of another version, but may crash on that of another build, so only this very binary gets it.
const { size, mtimeMs } = statSync(process.execPath);
const NODE = `${process.version}-${size}-${Math.floor(mtimeMs / 1000)}`;

export const precompiledFileOf = (bundle: string): string => join(dirname(bundle), NODE, basename(bundle, ".cjs"));

export function compile(bundle: string, cachedData?: Buffer): Script {
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(bundle, "utf8")}\n})`;
  return new Script(source, { filename: bundle, cachedData });
}

/** A bundle that this Node did not build is loaded in the usual way. */
export function loadPrecompiled(): void {
  const { extensions } = createRequire(import.meta.url);
  extensions[".cjs"] = (module: Module, bundle: string) => {
    const precompiled = precompiledFileOf(bundle);
    if (!statSync(precompiled, { throwIfNoEntry: false })) return extensions[".js"]?.(module, bundle);
    const run = compile(bundle, readFileSync(precompiled)).runInThisContext();
    run(module.exports, module.require.bind(module), module, bundle, dirname(bundle));
  };
}
