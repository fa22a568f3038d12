/** What a sandbox gets on every backend, unless its spec says otherwise. */

export const DEFAULT_LIMITS = { memoryMb: 4096, processes: 1024, diskMb: 10_240 }

/** What a backend with no host system runs a task on that names no image. */
export const DEFAULT_IMAGE = "python:3.12-bookworm"

export const BASE_ENV = { TERM: "dumb", PAGER: "cat" }
/** With no image of the task's, a grader takes nothing from the agent's home. /dev is new at each start. */
export const GRADER_HOME = { path: "/dev/grader", env: { HOME: "/dev/grader", PYTHONNOUSERSITE: "1" } }

/** Docker's defaults. */
export const CAPABILITIES = [
  "AUDIT_WRITE",
  "CHOWN",
  "DAC_OVERRIDE",
  "FOWNER",
  "FSETID",
  "KILL",
  "MKNOD",
  "NET_BIND_SERVICE",
  "NET_RAW",
  "SETFCAP",
  "SETGID",
  "SETPCAP",
  "SETUID",
  "SYS_CHROOT",
]

/**
 * A harmless one, which a grader beside the agent holds. Linux lets no process trace one that has a capability which
 * it lacks, nor open that one's root, descriptors or memory in /proc.
 */
export const GRADER_CAPABILITY = "BLOCK_SUSPEND"

/** The exit code that a shell gives for SIGKILL. */
export const KILLED = 137
