/** The bash text that the host sends into a sandbox. Pure. */
import { isUtf8 } from "node:buffer"
import { posix } from "node:path"
import type { SandboxFile } from "../sandbox.ts"

/** One bash word that stands for exactly this text. */
export const shellQuote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`

export const shellWords = (texts: ReadonlyArray<string>): string => texts.map(shellQuote).join(" ")

/** A command that prints exactly these bytes. */
const emit = (content: string | Uint8Array, base64: string): string => {
  const bytes = Buffer.from(content)
  return isUtf8(bytes) && !bytes.includes(0)
    ? `\\builtin printf %s ${shellQuote(bytes.toString())}`
    : `\\builtin printf %s '${bytes.toString("base64")}' | ${base64} -d`
}

export const withStdin = (command: string, stdin: string): string =>
  `\\builtin eval -- ${shellQuote(command)} < <(${emit(stdin, "\\command -p base64")})`

/** What every new shell runs first. */
export const preludeScript = (workdir: string, env: Readonly<Record<string, string>>): string => {
  const folder = shellQuote(workdir)
  const variables = Object.entries(env).map(([name, value]) => shellQuote(`${name}=${value}`))
  return `cd ${folder} || { mkdir -p ${folder}; cd ${folder}; }; unset OLDPWD; export ${variables.join(" ")}`
}

const PRINT_STATE = String.raw`{ \unset SHLVL PWD OLDPWD; \shopt -p extglob; \export -p; \declare -f; } >&9`
const ASK_BASH = `bash --norc +m -ic ${shellQuote(`. ~/.bashrc; set +e; ${PRINT_STATE}`)} </dev/null 9>&1 &>/dev/null`

/**
 * Takes the variables and functions that ~/.bashrc gives an interactive shell. That is another process, so the file
 * cannot end this shell or set its options. A NUL ends the answer, as a daemon may keep the pipe open.
 */
export const READ_BASHRC = `[[ -f ~/.bashrc ]] && IFS= read -rd '' __rc < <(${ASK_BASH}; printf '\\0') && eval "$__rc" 2>/dev/null; unset __rc`

export const withBashrc = (command: string): string => `${READ_BASHRC}; \\builtin eval -- ${shellQuote(command)}`

/** Why a file script failed, by its exit code. */
export const REFUSALS: Readonly<Record<number, string>> = {
  64: "No such file or directory",
  65: "Is a directory",
  66: "Not a regular file",
  67: "Permission denied",
}

const REGULAR = "[[ -d $file ]] && return 65; [[ -e $file && ! -f $file ]] && return 66"
const SMALL_TEXT_BYTES = 2 ** 15

/** `read` fails at the end of the file, and so only for a small one with no NUL, which then needs no program. */
export const readScript = (path: string, bytes: number): string =>
  `file=${shellQuote(path)}; [[ -e $file ]] || return 64; ${REGULAR}; [[ -r $file ]] || return 67
text=; IFS= read -rd '' -n ${Math.min(bytes, SMALL_TEXT_BYTES)} text 2>/dev/null <"$file" && text=
if [[ $text ]]; then printf %s "$text"; else head -c ${bytes} -- "$file"; fi`

/** Stops at the first failure, and its last line then gives the index of that file. */
export const writeScript = (workdir: string, files: ReadonlyArray<SandboxFile>): string => {
  const parts = files.map(({ path, content, executable }, index) => {
    const file = posix.resolve(workdir, path)
    return `index=${index} file=${shellQuote(file)} folder=${shellQuote(posix.dirname(file))}; ${REGULAR}
[[ -d $folder ]] || mkdir -p -- "$folder" || return
${emit(content, "base64")} >"$file" || return
${executable ? 'chmod +x -- "$file" || return\n' : ""}`
  })
  return `write() {\n${parts.join("")}}; write || { status=$?; echo "#$index"; return $status; }`
}

/**
 * Fails if a command has left a process running, or a file in shared memory, which a restart would lose too. It prints
 * the id of each such process that no other of them has started. It passes over those that were started from outside the
 * sandbox, and the supervisor's own: its shells, which its variables name, and the relays that lead their process groups.
 * The newest of those may not have its name yet.
 */
export const NO_PROCESSES_SCRIPT = `found=0 own=" $$ $BASHPID $shell $pristine $relay "
for path in /dev/shm/{,.[!.]}*; do [[ -e $path ]] && found=1; done
for path in /proc/[0-9]*; do
  pid=\${path#/proc/} stat=; read -rd '' stat <"$path/stat"; set -- \${stat##*) }
  [[ ! $stat || $1 == Z || $2 == 0 || $own == *" $pid "* ]] && continue
  [[ $2 == $$ && $3 == $pid && ($pid == "$drain" || $stat == *\\(@(cat|setpriv)\\)*) ]] && continue
  found=1; [[ " 1$own" == *" $2 "* ]] && echo "$pid"
done 2>/dev/null
return $found`

const INITIALS = Array.from("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_", (first) => `"\${!${first}@}"`)
const SHELLS_OWN = [
  "BASH|BASH_[!E]*|BASHOPTS|BASHPID|DIRSTACK|EPOCHREALTIME|EPOCHSECONDS|EUID|FUNCNAME|GROUPS|HISTCMD|LINENO",
  "PIPESTATUS|PPID|RANDOM|SECONDS|SHELLOPTS|SRANDOM|UID|_|__line|__ok",
].join("|")

export const STATE_STARTS = "#state\n"
export const STATE_ENDS = "#end of state\n"

/** Prints, between those two lines, the commands that put another shell in this one's state. Traps print elsewhere. */
export const SAVE_SCRIPT = `{ \\builtin printf '${STATE_STARTS}cd -- %q\\n' "$PWD" >&9; \\builtin shopt -p >&9
for __line in ${INITIALS.join(" ")}; do
case $__line in ${SHELLS_OWN}) ;; *) \\builtin declare -p "$__line" >&9 ;; esac; done
\\builtin umask -p >&9; \\builtin declare -f >&9; \\builtin alias -p >&9; \\builtin trap -p >&9; \\builtin set +o >&9
\\builtin printf '${STATE_ENDS}' >&9; } 9>&1 >/dev/null 2>&1 || \\builtin :`

/** `names` are the variables that a new shell starts with, which the saved one may have unset. */
export const restoreScript = (names: ReadonlyArray<string>, saved: string): string =>
  `unset -v PATH ${shellWords(names)}\n${saved}`
