import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, parse } from "node:path";
import { setFlagsFromString } from "node:v8";
import { build } from "rolldown";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

const CLI = "src/bin/cli.ts";
const PROGRAMS = readdirSync(join(root, "src/bin")).map((name) => `src/bin/${name}`);

const STARTED_OFTEN = ["cli", "worker"];
const USE_PRECOMPILED = 'require("./precompiled.cjs").loadPrecompiled();';

const standIns = Object.fromEntries(
  readdirSync(join(root, "scripts/stand-ins")).map((file) => [parse(file).name, join(root, "scripts/stand-ins", file)]),
);

/** Node takes longer to find and load a small file than to compile it, so what most commands load is kept together. */
const COMMON_CHUNKS = ["api/quick-path", "api/open-harness", "land/review/list"].map((module, index, { length }) => ({
  name: parse(module).name,
  test: (id) => id === join(root, `src/${module}.ts`),
  includeDependenciesRecursively: true,
  priority: length - index,
}));

/** What is imported with `import()` becomes a file of its own, so that a command compiles only what it runs. */
const bundle = (input, format, extension, groups = []) =>
  build({
    cwd: root,
    input,
    platform: "node",
    transform: {
      target: "node20",
      define: {
        GZ_IA_VERSION: JSON.stringify(version),
        GZ_IA_OWNS_PROCESS: String(format === "cjs"),
        "process.env.NODE_ENV": '"production"',
      },
    },
    resolve: { alias: standIns },
    output: {
      dir: dist,
      format,
      entryFileNames: `[name].${extension}`,
      chunkFileNames: `[name]-[hash].${extension}`,
      codeSplitting: { groups },
      intro: ({ isEntry, name }) => (isEntry && STARTED_OFTEN.includes(name) ? USE_PRECOMPILED : ""),
      // Precompiled code cannot call `import()`.
      dynamicImportInCjs: false,
      minify: true,
      strict: true,
    },
  });

/** The review page, for a browser. No program loads it: the server only reads the files. */
async function bundlePage() {
  const source = join(root, "src/ui/web/page");
  const result = await build({
    cwd: root,
    input: join(source, "main.tsx"),
    platform: "browser",
    transform: { define: { "process.env.NODE_ENV": '"production"', "process.env": "{}" } },
    // Some libraries are marked "use client", which means nothing here.
    onLog: (level, log, print) => log.code === "MODULE_LEVEL_DIRECTIVE" || print(level, log),
    output: { file: join(dist, "page/page.js"), minify: true },
  });
  const styles = ["base", "layout", "diff"].map((name) => readFileSync(join(source, `styles/${name}.css`), "utf8"));
  writeFileSync(join(dist, "page/page.css"), styles.join(""));
  copyFileSync(join(source, "icon.svg"), join(dist, "page/icon.svg"));
  return result;
}

/** Only for files that are named after their content: V8 checks no more than the length of a source. */
function precompile(results) {
  const { compile, precompiledFileOf } = createRequire(import.meta.url)(join(dist, "precompiled.cjs"));
  const bundles = results
    .flatMap(({ output }) => output)
    .filter(({ isEntry, fileName }) => !isEntry && fileName.endsWith(".cjs"))
    .map(({ fileName }) => join(dist, fileName));
  // By default V8 compiles a function only at its first call. It stores its flags too, so they must be back by then.
  setFlagsFromString("--no-lazy");
  const scripts = new Map(bundles.map((bundle) => [precompiledFileOf(bundle), compile(bundle)]));
  setFlagsFromString("--lazy");
  for (const [file, script] of scripts) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, script.createCachedData());
  }
}

function bundledLicences(results) {
  const inputs = results.flatMap(({ output }) => output.flatMap(({ moduleIds = [] }) => moduleIds));
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  return [...folders].sort().map((folder) => {
    const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(join(folder)).find((entry) => /^licen[cs]e/i.test(entry));
    return `# ${name} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
  });
}

rmSync(dist, { recursive: true, force: true });
const results = await Promise.all([
  // Programs are CommonJS, which Node starts faster than modules.
  bundle([CLI], "cjs", "cjs", COMMON_CHUNKS),
  bundle(
    PROGRAMS.filter((file) => file !== CLI),
    "cjs",
    "cjs",
  ),
  bundle(["src/index.ts"], "esm", "js"),
  bundlePage(),
]);
precompile(results);
chmodSync(join(dist, "cli.cjs"), 0o755);
for (const platform of ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"]) {
  const addon = `node_modules/fs-native-extensions/prebuilds/${platform}/fs-native-extensions.node`;
  copyFileSync(join(root, addon), join(dist, `locks-${platform}.node`));
}
writeFileSync(join(dist, "THIRD-PARTY-LICENSES.txt"), bundledLicences(results).join("\n\n"));

if (process.argv.includes("--types")) {
  const flags = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir", join(dist, "types")];
  execFileSync(join(root, "node_modules/.bin/tsc"), flags, { cwd: root, stdio: "inherit" });
}
