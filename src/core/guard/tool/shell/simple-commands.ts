import { forEachChild, type ParsedScript, parse, type Redirect, type SyntaxNode } from "unbash";

/** One step of a script, as written: variables and patterns are not expanded. */
export type ScriptStep = { kind: "command"; assignments: string[]; words: string[] } | { kind: "write"; path: string };

function writtenBy({ operator, target }: Redirect): string | null {
  const path = target?.value ?? "";
  const isCopyOfDescriptor = operator === ">&" && /^(\d+|-)$/.test(path);
  return operator.includes(">") && !isCopyOfDescriptor && path !== "/dev/null" ? path : null;
}

/** Every command of a script, those in substitutions included, and every file that it redirects to. Throws on bad syntax. */
export function stepsOf(source: string): ScriptStep[] {
  const steps: ScriptStep[] = [];
  const visit = (node: SyntaxNode): void => {
    const error = node.type === "Script" ? (node as ParsedScript).errors?.[0] : undefined;
    if (error) throw new Error(error.message);
    if (node.type === "Command") {
      const assignments = node.prefix.flatMap((item) => (item.type === "Assignment" ? item.text : []));
      const words = (node.name ? [node.name, ...node.args] : []).map((word) =>
        word.type === "Word" ? word.value : word.text,
      );
      steps.push({ kind: "command", assignments, words });
    }
    const path = node.type === "Redirect" ? writtenBy(node) : null;
    if (path !== null) steps.push({ kind: "write", path });
    forEachChild(node, visit);
  };
  visit(parse(source));
  return steps;
}
