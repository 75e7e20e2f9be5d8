import { script } from "@bomb.sh/tab";

// The library's own script needs the bash-completion package, and evaluates the half-typed line.
// Bash splits --flag=value into three words, and inserts a candidate as it is, so each is quoted: an agent names files.
const BASH_SCRIPT = `_gz_ia() {
  local candidate word words=()
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do
    [[ $word == = ]] || words+=("$word")
  done
  [[ \${COMP_WORDS[COMP_CWORD]} == = ]] && words+=("")
  COMPREPLY=()
  while IFS=$'\\t' read -r candidate _; do
    case $candidate in
      :0) compopt -o default ;;
      :*) ;;
      *) printf -v candidate %q "$candidate"; COMPREPLY+=("$candidate") ;;
    esac
  done < <(gz-ia complete -- "\${words[@]}" 2>/dev/null)
}
complete -F _gz_ia gz-ia
`;

// The library's own script inserts a candidate unquoted. The end serves both a file in $fpath and one that is sourced.
const ZSH_SCRIPT = `#compdef gz-ia
_gz_ia() {
  local line candidates=()
  compset -P '--*='
  for line in "\${(@f)$(gz-ia complete -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)}"; do
    case $line in
      :0) _files; return ;;
      :*|'') ;;
      *) line=\${\${line//\\\\/\\\\\\\\}//:/\\\\:}; candidates+=("\${\${line%$'\\t'}/$'\\t'/:}") ;;
    esac
  done
  _describe gz-ia candidates
}
if [[ $funcstack[1] == _gz-ia ]]; then _gz_ia; else compdef _gz_ia gz-ia; fi
`;

export function printScript(shell: string): void {
  if (shell === "bash") process.stdout.write(BASH_SCRIPT);
  else if (shell === "zsh") process.stdout.write(ZSH_SCRIPT);
  else script(shell, "gz-ia", "gz-ia");
}
