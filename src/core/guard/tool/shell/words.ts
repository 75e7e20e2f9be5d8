import type { HereDocBody, ParameterExpansionPart, SyntaxNode, Word, WordPart } from "unbash";
import { wordsOf } from "../options.ts";
import { UNKNOWN } from "../scope.ts";
import { type Shell, spend } from "./state.ts";

/** Inspects the commands inside a node, and gives what they would print. */
export type Substitute = (node: SyntaxNode, shell: Shell) => string;

// Marks where a word falls into separate arguments.
const BREAK = "\ue001";
const MAX_ALTERNATIVES = 256;
const MAX_WORD = 2 ** 21;

/** The arguments that a word becomes. Patterns stay as they are written. */
export function expandWord(word: Word, shell: Shell, substitute: Substitute): string[] {
  let results = [""];
  for (const part of word.parts ?? [null]) {
    const endings = part === null ? [word.value] : alternativesOf(part, shell, substitute);
    spend(shell, Math.floor((results.length * endings.length) / 8));
    results = results.flatMap((start) => endings.map((end) => joined(start, end))).slice(0, MAX_ALTERNATIVES);
  }
  const fields = results.flatMap((text) => withHome(word, text, shell).split(BREAK));
  const keepsEmpty = /^["']/.test(word.text) && !word.text.includes("@");
  return keepsEmpty ? fields : fields.filter(Boolean);
}

/** A word as one string, as in an assignment or a here-document. */
export function expandText(word: Word | HereDocBody, shell: Shell, substitute: Substitute): string {
  const plain = word.type === "Word" ? word.value : word.text;
  const text = word.parts ? textOfAll(word.parts, shell, substitute).replaceAll(BREAK, " ") : plain;
  return word.type === "Word" ? withHome(word, text, shell) : text;
}

export function joinElements(elements: string[]): string {
  return elements.join(BREAK);
}

function joined(start: string, end: string): string {
  return start.length + end.length > MAX_WORD ? start : start + end;
}

function withHome(word: Word, text: string, shell: Shell): string {
  const [prefix] = /^~[\w+-]*(?=\/|$)/.exec(word.text) ?? [];
  if (prefix === undefined) return text;
  const name = { "~": "HOME", "~+": "PWD", "~-": "OLDPWD" }[prefix];
  return (name === undefined ? UNKNOWN : variableValue(name, shell)) + text.slice(prefix.length);
}

function alternativesOf(part: WordPart, shell: Shell, substitute: Substitute): string[] {
  if (part.type === "BraceExpansion") {
    const list = (part.parts ? textOfAll(part.parts, shell, substitute) : part.text).replace(/^\{|\}$/g, "");
    return list.includes(",") && !list.includes("{") ? list.split(",", MAX_ALTERNATIVES) : [part.text];
  }
  const text = textOf(part, shell, substitute);
  const splits = ["SimpleExpansion", "ParameterExpansion", "CommandExpansion"].includes(part.type);
  return [splits ? wordsOf(text).join(BREAK) : text];
}

function textOfAll(parts: readonly WordPart[], shell: Shell, substitute: Substitute): string {
  return parts.reduce((text, part) => joined(text, textOf(part, shell, substitute)), "");
}

function textOf(part: WordPart, shell: Shell, substitute: Substitute): string {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return part.value;
    case "DoubleQuoted":
    case "LocaleString":
      return textOfAll(part.parts, shell, substitute);
    case "SimpleExpansion":
      return variableValue(part.text.slice(1), shell);
    case "ParameterExpansion":
      return parameterValue(part, shell, substitute);
    case "CommandExpansion":
      return part.script ? substitute(part.script, shell).trimEnd() : UNKNOWN;
    case "ArithmeticExpansion":
    case "ProcessSubstitution":
      substitute(part, shell);
      return UNKNOWN;
    default:
      substitute(part, shell);
      return part.text;
  }
}

function parameterValue(part: ParameterExpansionPart, shell: Shell, substitute: Substitute): string {
  const { operation, prefix, index } = part;
  const value = variableValue(part.parameter, shell);
  if (operation?.type === "Default" && !operation.operator.endsWith("+") && !prefix && !index) {
    const fallback = expandText(operation.operand, shell, substitute);
    const isUnset = value === "" || (value === UNKNOWN && !shell.variables.has(part.parameter));
    return isUnset && !operation.operator.endsWith("?") ? fallback : value;
  }
  substitute(part, shell);
  if (operation?.type === "Remove" && operation.operator === "%" && operation.operand.text === "/") return value;
  if (operation || prefix) return UNKNOWN;
  return !index || ["@", "*"].includes(index.text) ? value : (value.split(BREAK)[Number(index.text)] ?? UNKNOWN);
}

function variableValue(name: string, shell: Shell): string {
  if (name === "PWD") return shell.cwd ?? UNKNOWN;
  if (name === "@" || name === "*") return joinElements(shell.parameters.slice(1));
  return (/^\d+$/.test(name) ? shell.parameters[Number(name)] : shell.variables.get(name)) ?? UNKNOWN;
}
