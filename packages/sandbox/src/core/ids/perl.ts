/** Node cannot make arbitrary system calls. Perl can, starts in a millisecond or two, and comes with most systems. */

/** The numbers on x86-64 and on ARM64. */
const CALLS = {
  capset: [126, 91],
  clone: [56, 220],
  dup3: [292, 24],
  exit: [231, 94],
  fchownat: [260, 54],
  ioctl: [16, 29],
  landlock_create_ruleset: [444, 444],
  landlock_restrict_self: [446, 446],
  lsetxattr: [189, 6],
  mknodat: [259, 33],
  mount: [165, 40],
  mount_setattr: [442, 442],
  move_mount: [429, 429],
  open_tree: [428, 428],
  pidfd_send_signal: [424, 424],
  pivot_root: [155, 41],
  prctl: [157, 167],
  prlimit: [302, 261],
  setgroups: [116, 159],
  sethostname: [170, 161],
  setns: [308, 268],
  setresgid: [119, 149],
  setresuid: [117, 147],
  setsid: [112, 157],
  signalfd: [289, 74],
  sigprocmask: [14, 135],
  statx: [332, 291],
  umount2: [166, 39],
  unshare: [272, 97],
  utimensat: [280, 88],
  waitid: [247, 95],
}

const NUMBERS = Object.entries(CALLS)
  .map(([name, numbers]) => `${name} ${numbers[process.arch === "arm64" ? 1 : 0]}`)
  .join(" ")

/** Runs a script, by its path or after `-e`. Its first argument is then a list of system calls and their numbers. */
export const perlCommand = (...script: ReadonlyArray<string>): Array<string> => ["perl", ...script, NUMBERS]
