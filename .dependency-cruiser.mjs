/**
 * The groups of src/, top to bottom, each with its folders in order. Code imports only what is listed after it.
 * Folders on one line may not import each other. docs/architecture.md says what each is for.
 */
const GROUPS = {
  bin: [],
  ui: [["cli", "dashboard", "mcp", "web"]],
  api: [],
  upkeep: [],
  run: [["messages", "train", "preview"], ["queue"], ["agents"], ["supervisor"]],
  land: [["publish"], ["train"], ["history"], ["integrate"], ["review"]],
  session: [["check"], ["manage"], ["changes"], ["worktree"], ["provision"]],
  runners: [],
  core: [["context"], ["providers", "tasks"], ["guard", "store", "config"]],
  base: [["git"], ["system"], ["model"]],
};

const LAYERS = Object.entries(GROUPS).flatMap(([group, lines]) =>
  lines.length === 0 ? [[group]] : lines.map((folders) => folders.map((folder) => `${group}/${folder}`)),
);
const within = (folders) => `^src/(${folders.join("|")})/`;

function importsOf(folder, depth) {
  const allowed = folder.startsWith("ui/") ? ["api", "base/model"] : LAYERS.slice(depth + 1).flat();
  return {
    name: `layer-${folder.replace("/", "-")}`,
    comment: `${folder}/ may import only: ${allowed.join(", ") || "itself"}`,
    severity: "error",
    from: { path: within([folder]) },
    to: { path: "^src/", pathNot: within([folder, ...allowed]) },
  };
}

export default {
  forbidden: [
    ...LAYERS.flatMap((folders, depth) => folders.map((folder) => importsOf(folder, depth))),
    { name: "no-circle", severity: "error", from: {}, to: { circular: true } },
    {
      name: "every-folder-is-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: within(LAYERS.flat()) },
    },
    { name: "no-unresolved", severity: "error", from: {}, to: { path: "^\\.", couldNotResolve: true } },
  ],
  // Counts type-only imports too. They are read with TypeScript 6, since 7 has no API that this tool can use.
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
