import { InputError } from "../../base/errors.ts";
import type { Invocation } from "../invocation.ts";

// Each script hands the words so far to `kapp __complete`, which prints a candidate per line, then `:0` if the shell
// should complete a path instead. None of them evaluates what was typed.

const BASH = `# bash completion for kapp. Load it with: source <(kapp completion bash)
_kapp() {
  local line="\${COMP_LINE:0:COMP_POINT}" words reply value cut
  # COMP_WORDS is also split at "=" and ":", so the line is split again.
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  value="\${words[\${#words[@]}-1]}"
  [[ $value == -*=* ]] && value="\${value#*=}"
  # bash replaces only what follows the last colon.
  [[ $value == *:* && $COMP_WORDBREAKS == *:* ]] && cut="\${value%:*}:"
  COMPREPLY=()
  while IFS= read -r reply; do
    case $reply in
      :0) ;;
      :4) compopt +o default 2>/dev/null ;;
      *) COMPREPLY+=("\${reply#"$cut"}") ;;
    esac
  done < <("\${words[0]}" __completeNoDesc "\${words[@]:1}" 2>/dev/null)
  return 0
}
complete -o default -F _kapp kapp
`;

const ZSH = `#compdef kapp
# zsh completion for kapp. Load it with: source <(kapp completion zsh)
_kapp() {
  local -a replies candidates
  local reply tab=$'\\t'
  replies=("\${(@f)$("\${words[1]}" __complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  compset -P 1 '-*='
  if [[ \${replies[-1]} == :0 ]]; then
    _files
    return
  fi
  for reply in "\${(@)replies[1,-2]}"; do
    reply=\${reply//:/\\\\:}
    candidates+=("\${reply/$tab/:}")
  done
  _describe kapp candidates
}
if [[ \${funcstack[1]} == _kapp ]]; then _kapp; else compdef _kapp kapp; fi
`;

const FISH = `# fish completion for kapp. Load it with: kapp completion fish | source
function __kapp_complete
    set -l words (commandline -opc)
    set -l program $words[1]
    set -e words[1]
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^-[^=]*=' "$current")
    for reply in ($program __complete $words "$current" 2>/dev/null)
        switch $reply
            case :0
                for path in (__fish_complete_path (string replace -r -- '^-[^=]*=' '' "$current"))
                    printf '%s%s\\n' "$flag" $path
                end
            case :4
            case '*'
                printf '%s%s\\n' "$flag" $reply
        end
    end
end
complete -c kapp -e
complete -c kapp -f -a '(__kapp_complete)'
`;

const POWERSHELL =
  `# PowerShell completion for kapp. Load it with: kapp completion powershell | Out-String | Invoke-Expression
Register-ArgumentCompleter -Native -CommandName kapp -ScriptBlock {
    param($current, $command, $cursor)
    $words = @($command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } |
        ForEach-Object { $_.Extent.Text })
    $arguments = @($words | Select-Object -Skip 1) + $(if ($current) { $current } else { '""' })
    $flag = if ($current -match '^-[^=]*=') { $Matches[0] } else { '' }
    & $words[0] __complete @arguments 2>$null | Where-Object { $_ -notmatch '^:\\d+$' } | ForEach-Object {
        $word, $description = $_ -split "\`t", 2
        if (-not $description) { $description = $word }
        [System.Management.Automation.CompletionResult]::new("$flag$word", $word, 'ParameterValue', $description)
    }
}
`;

const SCRIPTS = new Map([["bash", BASH], ["zsh", ZSH], ["fish", FISH], ["powershell", POWERSHELL]]);

export const SHELLS = [...SCRIPTS.keys()];

export function runCompletion({ line: { operands: [shell] }, output }: Invocation): void {
  const script = SCRIPTS.get(shell);
  if (!script) throw new InputError(`invalid argument ${JSON.stringify(shell)} for "kapp completion"`);
  output.block(script, { data: true });
}
