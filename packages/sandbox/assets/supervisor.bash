# Runs commands for the host, which speaks to it on standard input and output (see src/core/shell/session.ts).
# It never evaluates an agent's or a grader's command itself, so nothing that a command sets can reach it. If a command
# takes away what it needs, such as /proc, it exits, and the host starts another.
#
# Descriptors: 3 is the commands' output, which a `cat` relays to the host. 4 feeds the kept shell, and 5 carries its
# exit statuses. 6 and 7 do the same for the pristine shell, which runs each fresh command in a subshell.
exec 2>/dev/null
set -m # Otherwise every program would start with SIGINT ignored.
LC_ALL=C
shell= pristine= relay= drain= output= prelude= deaths=0 untidy= listed=
mark=$'\x1f' # Comes before an exit status.

# SANDBOX_ULIMIT holds pairs of arguments for `ulimit`. SANDBOX_DEMOTE is a command that runs another with fewer rights.
demote=$SANDBOX_DEMOTE
if [[ $SANDBOX_ULIMIT ]]; then
  trap '' XFSZ # A file that grows too large gives an error, not a signal.
  limit() { (($# < 2)) || { ulimit "$1" "$2"; limit "${@:3}"; }; }
  limit $SANDBOX_ULIMIT
fi
unset SANDBOX_DEMOTE SANDBOX_ULIMIT

# Opens a new pipe, both ways, as descriptor $1. Since bash 5.1 a here-string gives one without a fork.
new_pipe() {
  exec 9<<<'' || exit
  if [[ -p /proc/self/fd/9 ]]; then read -ru9; else exec 9< <(:); fi
  eval "exec $1<>/proc/self/fd/9 9<&-" || exit
}

nap() {
  new_pipe 8
  read -rt 0.001 -u8
  exec 8<&-
}

# Replaces a subshell with a program that holds none of our descriptors.
become() {
  exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&-
  [[ $1 == bash && ! $demote ]] && exec -a bash "$BASH" "${@:2}"
  exec $demote "$@"
}

revive_relay() {
  kill -CONT $relay && return
  (exec </proc/self/fd/3 && become cat) &
  relay=$! output= listed=
}

# Commands open their output by this path, so they hold no descriptor of ours that they could close.
find_output() {
  revive_relay
  [[ $output ]] && return
  until [[ /proc/$relay/fd/0 -ef /proc/self/fd/3 && (! $demote || /proc/$relay/exe -ef $PATH/cat) ]]; do
    kill -0 "$relay" || exit
    nap
  done
  output=/proc/$relay/fd/0
}

start_shell() {
  new_pipe "$1"
  new_pipe "$2"
  (exec <&"$1" >&"$2" && become bash --norc -s) &
  listed=
}

revive_kept() {
  if [[ $shell ]]; then
    kill -0 "$shell" && return
    ((deaths++))
  fi
  start_shell 4 5
  shell=$! primed=
}

revive_fresh() {
  [[ $pristine ]] && kill -CONT "$pristine" && return
  start_shell 6 7
  pristine=$!
  { feed "$prelude" && echo '__start=$__line'; } >&6
}

# Processes that outlive their command keep its pipe, which from now on drains into nothing.
tidy() {
  kill -KILL "$relay"
  wait "$relay"
  exec 8</proc/self/fd/3 || exit
  (exec <&8 >/dev/null && become cat) &
  drain=$!
  disown
  exec 8<&-
  new_pipe 3
  relay= untidy=
  revive_relay
}

# A shell reads its input byte by byte, but not what `read -N` takes. This puts $1 in its variable __line.
feed() { printf 'LC_ALL=C \\builtin read -rN%d __line\n%s' "${#1}" "$1"; }
# The empty expansion sets LINENO, so that messages count lines from the start of the command.
renumber='${-:LINENO=1:0}'
evaluate='\builtin eval -- "$__line"'
# A shell whose `builtin` no longer works ends itself here.
report='__line=$? __ok=;\builtin printf ".'$mark'$__line\n%n" __ok;__ok=${__ok:?}'

start_kept() {
  [[ $primed ]] || { feed "$prelude" && echo "$evaluate </dev/null >/dev/null"; } >&4
  if ((${#command} < 200)); then
    printf '\\builtin eval -- %q%s </dev/null >|%s 2>&1\n%s\n' "$command" "$renumber" "$output" "$report"
  else
    feed "$command"
    printf '%s%s </dev/null >|%s 2>&1\n%s\n' "$evaluate" "$renumber" "$output" "$report"
  fi >&4
  primed=1 job=$shell channel=5
}

# Each subshell runs the prelude, as the working directory may be a new one. The space spares `read` an empty command.
start_fresh() {
  {
    feed "$command "
    printf '(eval "$__start" &>/dev/null;eval -- "${__line::-1}"%s) </dev/null &>%s\n' "$renumber" "$output"
    echo "echo .$mark\$?"
  } >&6
  job=$pristine channel=7
}

# Whether process $1 was there before the command, or descends from one that was.
is_older() {
  local pid=$1 stat
  ((pid == 1 || pid == $$ || pid == relay)) && return
  while ((pid > 1 && pid != $$ && pid != job)); do
    [[ " ${known[*]} " == *" /proc/$pid "* ]] && return
    stat=
    read -rd '' stat <"/proc/$pid/stat"
    stat=${stat##*) ? }
    pid=${stat%% *}
  done
  return 1
}

end_command() {
  local found=1 round path
  for ((round = 0; found && round < 100; round++)); do
    found=0
    for path in /proc/[0-9]*; do
      is_older "${path#/proc/}" || { kill -KILL "${path#/proc/}" && found=1; }
    done
    nap
  done
  wait "$job"
}

# Sets `status` once the command has ended, its shell has died, or the host has spoken, which $1 then acts on.
await_command() {
  local polls=0 left=1 byte
  status=
  while :; do
    # A `read` that times out can lose a byte, and on a busy machine any can time out. So the only one with a time limit
    # is for the first byte of a write, which carries nothing.
    ((left == 0)) || read -rt 0.1 -N1 -u$channel
    for ((left = 1024; left > 0; left--)); do
      read -t0 -u$channel && read -rN1 -u$channel byte || break
      case $status$byte in
        *$mark) status=$mark ;;
        $mark?*$'\n') status=${status:1} && return ;;
        $mark[0-9] | $mark?[0-9] | $mark??[0-9]) status+=$byte ;;
        *) status= ;;
      esac
    done
    check_command "$1" && return
  done
}

# Prints the clock ticks that all processes have used, and how many threads want a core: 9999 for too many to count.
sample() {
  local ticks=0 runnable=0 threads=(/proc/[0-9]*/task/[0-9]*) path stat
  ((${#threads[@]} > 256)) && threads=() runnable=9999
  for path in "${threads[@]}"; do
    # A process's own file has its first thread's state, and the time of all its threads and children, ended or not.
    [[ $path == /proc/${path##*/}/* ]] && path=/proc/${path##*/}
    stat=
    read -rd '' stat <"$path/stat"
    set -- ${stat##*) }
    (($# > 14)) || continue
    [[ $path == */task/* ]] || ((ticks += ${14} + ${15}))
    [[ $path == /proc/$$ ]] && continue
    [[ $path == */task/* ]] || ((ticks += ${12} + ${13}))
    [[ $1 == R ]] && ((runnable++))
  done
  printf '%s?%9d %4d' "$token" "$((ticks % 1000000000))" "$runnable"
}

# The rare part of that wait, apart since bash copies a function's whole body at each call.
check_command() {
  if ! kill -0 "$job"; then
    ((polls++ < 1000)) && read -t0 -u$channel && return 1
    wait "$job"
    status=$?
  elif read -t0; then
    read -rN80 header
    [[ $header == sample* ]] && sample && return 1
    "$1"
    status=stopped untidy=1
  else
    revive_relay
    return 1
  fi
}

run() {
  [[ $untidy ]] && tidy
  "revive_$1"
  [[ $output ]] && kill -CONT $relay || find_output
  # This process, the relay and the shells start no others between commands, so a list of only those still holds.
  ((listed && ${#known[@]} == 2 ${shell:++1} ${pristine:++1})) || known=(/proc/[0-9]*) listed=1
  printf '%s' "$token"
  "start_$1"
  await_command end_command
  [[ $1 == fresh ]] || kill -0 $shell || revive_kept
  printf '%s%7s %7d' "$token" "$status" "$deaths"
  printf '%s' "$flushed" >&3 || exit
  # After the answer, since the host need not wait for this.
  local now=(/proc/[0-9]*)
  [[ ${now[*]} == "${known[*]}" ]] || untidy=1
}

own_script() { eval "$command"; }
end_own() { kill -KILL -- "-$job"; }

# The host's own scripts, which read and write files, need no other shell, and print straight to the host.
run_own() {
  [[ $untidy ]] && tidy
  new_pipe 8
  printf '%s' "$token"
  {
    PATH+=:/usr/bin:/bin
    own_script 2>&1 8>&-
    echo ".$mark$?" >&8
  } </dev/null 3>&- 4>&- 5>&- 6>&- 7>&- &
  job=$! channel=8
  await_command end_own
  printf '%s%7s %7d%s' "$token" "$status" "$deaths" "$flushed"
  wait "$job"
  exec 8<&-
}

new_pipe 3
revive_relay
[[ $1 == warm ]] && revive_kept
echo ready
# A request is a header of fixed size, then `size` bytes.
while read -rN80 header; do
  set -- $header
  request=$1 size=$2 token=$3 flushed=$4 command=
  ((size == 0)) || read -rN "$size" command
  case $request in
    prelude) prelude=$command ;;
    kept | fresh) run "$request" ;;
    own) run_own ;;
    # After these two the host may not read the pipe to its end, so the next command gets a new one.
    stop) untidy=1 ;;
    flush) untidy=1 && find_output && printf '%s' "$flushed" >&3 ;;
    tidy) [[ $untidy ]] && tidy ;;
  esac
  command=
done
