# Starts a supervisor on an image, as a container runtime would, and waits for it. Bubblewrap cannot do this, since no
# set-id program works under it. The arguments are NAME=VALUE words, which src/host/enter.ts describes.
#
# Descriptors: 3 takes the status, 4 holds the system call filter, and 5 is the user namespace with the sandboxes' ids.
use v5.14;

my %calls = split ' ', shift;
my %given;
push @{ $given{ $_->[0] } }, $_->[1] for map { [split /=/, $_, 2] } @ARGV;
sub all { @{ $given{ $_[0] } // [] } }
sub one { (all @_)[0] }

my %NEW = (mnt => 0x20000, cgroup => 0x2000000, uts => 0x4000000, ipc => 0x8000000, user => 0x10000000,
  pid => 0x20000000, net => 0x40000000);
my ($READ_ONLY, $NO_SUID, $NO_DEV, $NO_EXEC) = (1, 2, 4, 8);
my ($REMOUNT, $BIND, $RECURSIVE, $PRIVATE) = (0x20, 0x1000, 0x4000, 0x40000);
my ($AT_FDCWD, $AT_NOFOLLOW, $AT_EMPTY_PATH, $AT_RECURSIVE, $CLOSE_ON_EXEC) = (-100, 0x100, 0x1000, 0x8000, 0x80000);
my ($SIGCHLD, $RLIMIT_NPROC) = (17, 6);
my $last_id = one 'last-id';

# Perl passes a number as itself, and a string as a pointer to it.
sub attempt {
  my ($name, @arguments) = @_;
  syscall $calls{$name}, @arguments;
}

sub call {
  my $result = attempt @_;
  $result >= 0 or die join(' ', grep /^[[:print:]]+$/, @_), ": $!\n";
  $result;
}

sub opened {
  open my $file, $_[0], $_[1] or die "$_[1]: $!\n";
  $file;
}

sub put { syswrite opened('>', $_[0]), $_[1] or die "$_[0]: $!\n" }

sub map_ids { put "/proc/$_[0]/$_", "0 0 1\n" . ($last_id ? "1 1 $last_id\n" : '') for 'uid_map', 'gid_map' }

# A helper writes the ids, since that takes capabilities in the namespace above.
sub new_user_namespace {
  pipe my $wait, my $go;
  my $parent = $$;
  my $helper = fork // die "fork: $!\n";
  if (!$helper) {
    close $go;
    sysread $wait, my $nothing, 1;
    map_ids $parent;
    exit;
  }
  call 'unshare', $NEW{user};
  close $go;
  waitpid $helper, 0;
  $? == 0 or exit 1;
}

# Makes a folder and those above it, in the place of anything else, and calls `$then` on each. It follows no link.
sub make_folder {
  my ($folder, $then) = @_;
  my $path = '';
  for my $name (grep length, split m{/}, $folder) {
    $path .= "/$name";
    unlink $path;
    chmod 01777, $path if mkdir $path and $path eq '/tmp';
    $then->($path) if $then;
  }
}

sub copy_of_mount { attempt 'open_tree', $AT_FDCWD, $_[0], 1 | $AT_RECURSIVE | $AT_NOFOLLOW | $CLOSE_ON_EXEC }
sub attach { attempt 'move_mount', $_[0], '', $AT_FDCWD, $_[1], 4 }

sub is_mount_point {
  my ($path, $found) = ($_[0], "\0" x 256);
  syscall($calls{statx}, $AT_FDCWD, $path, $AT_NOFOLLOW, 0, $found) == 0 and unpack('x8 Q', $found) & 0x2000;
}

# Mounts a folder on itself, so that no process can rename or remove it.
sub pin {
  my ($path) = @_;
  for (1 .. 100) {
    return if is_mount_point $path;
    make_folder $path;
    attach copy_of_mount($path), $path;
  }
  die "$path keeps changing\n";
}

sub mount_devices {
  call 'mount', 'tmpfs', '/dev', 'tmpfs', $NO_SUID | $NO_DEV, 'mode=755';
  while (my ($name, $mount) = splice @_, 0, 2) {
    opened '>', "/dev/$name";
    attach($mount, "/dev/$name") == 0 or die "/dev/$name: $!\n";
  }
  mkdir "/dev/$_" for 'pts', 'shm';
  chmod 01777, '/dev/shm';
  call 'mount', 'devpts', '/dev/pts', 'devpts', $NO_SUID | $NO_EXEC, 'ptmxmode=666,mode=620' . ($last_id ? ',gid=5' : '');
  my %links = (ptmx => 'pts/ptmx', fd => '/proc/self/fd');
  @links{qw(stdin stdout stderr)} = map "/proc/self/fd/$_", 0 .. 2;
  symlink $links{$_}, "/dev/$_" for keys %links;
}

sub set_up_network {
  socket my $socket, 2, 2, 0 or die "socket: $!\n";
  ioctl $socket, 0x8914, my $up = pack('a16 s x22', 'lo', 1) or die "lo: $!\n";
  put '/proc/sys/net/ipv4/ip_unprivileged_port_start', '0';
  put '/proc/sys/net/ipv4/ping_group_range', "0 $last_id";
  call 'sethostname', 'sandbox', 7;
}

# The working directory holds the image's layers, and need not be reachable by its path.
sub create_root {
  my %devices = map { $_ => copy_of_mount "/dev/$_" } qw(null zero full random urandom tty);
  call 'mount', 'overlay', one('root'), 'overlay', $NO_DEV, one 'overlay';
  chdir one 'root' or die "chdir: $!\n";
  call 'pivot_root', '.', '.';
  make_folder $_ for all 'folder';
  # Linux mounts these two only while the host's are still in this namespace, and /sys only if the host has all of it.
  call 'mount', 'proc', '/proc', 'proc', $NO_SUID | $NO_DEV | $NO_EXEC, 0;
  attempt 'mount', 'sysfs', '/sys', 'sysfs', $READ_ONLY | $NO_SUID | $NO_DEV | $NO_EXEC, 0;
  mount_devices %devices;
  call 'umount2', '.', 2;
  chdir '/';
  # An agent that has closed the root must not keep a grader from starting.
  chmod((stat '/')[2] | 0111, '/') if one 'uid';
  set_up_network;
  put '/proc/sys/user/max_user_namespaces', '0';
  call 'mount', '/proc/sys', '/proc/sys', 0, $BIND, 0;
  call 'mount_setattr', $AT_FDCWD, '/proc/sys', 0, pack('Q4', $READ_ONLY), 32;
}

# Takes a copy of the agent's mounts, in which the folders that are to be mounted on cannot be moved.
sub join_root {
  my %agent = @_;
  call 'setns', fileno $agent{$_}, 0 for qw(net ipc uts mnt);
  # This empties the overlay's cache, in which a file of the image keeps an inode number that its new links lack.
  attempt 'mount', 0, '/', 0, $REMOUNT | $NO_DEV, 0;
  # Apptainer's root is no overlay, and is unbindable.
  call 'mount', 0, '/', 0, $PRIVATE, 0;
  make_folder $_, \&pin for all 'target';
  call 'unshare', $NEW{mnt};
  call 'mount', 0, '/', 0, $RECURSIVE | $PRIVATE, 0;
  call 'mount', 'tmpfs', $_, 'tmpfs', $READ_ONLY, 'mode=755' for all 'hide';
  call 'prctl', 36, 1;    # PR_SET_CHILD_SUBREAPER
}

# No process that descends from this one can signal or trace any other. Linux has this from 6.12.
sub scope_signals {
  my $rules = attempt 'landlock_create_ruleset', pack('Q3', 0, 0, 2), 24, 0;
  call 'landlock_restrict_self', $rules, 0 if $rules >= 0;
}

sub filter_calls {
  sysread opened('<&=', 4), my $filter, 65536;
  call 'prctl', 22, 2, pack('S x6 P', length($filter) / 8, $filter);    # PR_SET_SECCOMP
}

sub mask {
  my $mask = 0;
  $mask |= 1 << $_ for @_;
  $mask;
}

sub become_user {
  my %bounding = map { $_ => 1 } all 'capability';
  $bounding{$_} or attempt 'prctl', 24, $_ for 0 .. 63;    # PR_CAPBSET_DROP
  call 'prctl', 8, 1;                                      # PR_SET_KEEPCAPS
  call 'setgroups', scalar(my @groups = all 'group'), pack 'L*', all 'group' if $last_id;
  call 'setresgid', (0 + one 'gid') x 3;
  call 'setresuid', (0 + one 'uid') x 3;
  my ($held, $passed) = (mask(all(one('uid') ? 'ambient' : 'capability')), mask(all 'ambient'));
  my @sets = ($held, $held, $passed);
  call 'capset', pack('L2', 0x20080522, 0), pack 'L6', map({ $_ & 0xffffffff } @sets), map { $_ >> 32 } @sets;
  call 'prctl', 47, 2, 0 + $_, 0, 0 for all 'ambient';     # PR_CAP_AMBIENT_RAISE
}

# Kills every process that has these mounts. The working directory is the sandbox's /proc, which lists far fewer than the host's.
sub kill_all_with {
  my $wanted = 'mnt:[' . (stat $_[0])[1] . ']';
  while (1) {
    opendir my $processes, '.';
    my @found = grep { /^\d+$/ and readlink("$_/ns/mnt") eq $wanted } readdir $processes or return;
    for (@found) {
      open my $process, '<', $_ or next;
      attempt 'pidfd_send_signal', fileno $process, 9, 0, 0 if readlink("$_/ns/mnt") eq $wanted;
    }
    select undef, undef, undef, 0.001;
  }
}

my ($status, $ids) = (opened('>>&=', 3), opened('<&=', 5));
my ($beside, $within) = (scalar one('beside'), scalar one('within'));
my %agent = map { $_ => opened '<', "/proc/$beside/ns/$_" } $beside ? keys %NEW : ();
if ($beside) {
  call 'setns', fileno $agent{$_}, 0 for 'user', 'pid';
} else {
  call 'setns', fileno $ids, 0;
  # The rlimit with which a user namespace is made holds for all its users together, and is counted in the one above.
  if (one 'processes') {
    new_user_namespace;
    my $limits = pack 'Q2';
    syscall $calls{prlimit}, 0, $RLIMIT_NPROC, 0, $limits;
    attempt 'prlimit', 0, $RLIMIT_NPROC, pack('Q2', one('processes'), unpack 'x8 Q', $limits), 0;
  }
}

socketpair my $to_child, my $to_parent, 1, 1, 0;
my $flags = $SIGCHLD;
$flags |= $NEW{$_} for $within ? () : $beside ? qw(mnt cgroup) : qw(user mnt cgroup uts ipc pid net);
my $child = call 'clone', $flags, 0, 0, 0, 0;
if (!$child) {
  close $to_child;
  $beside or sysread $to_parent, my $has_ids, 1 or exit 1;
  my @mounts = map { copy_of_mount $_ } all 'source';
  if ($within) { call 'setns', fileno $agent{$_}, 0 for qw(net ipc uts cgroup mnt) }
  elsif ($beside) { join_root %agent }
  else { create_root }
  for my $index (0 .. $#mounts) {
    my ($target, $read_only) = ((all 'target')[$index], (all 'read-only')[$index]);
    my $attributes = pack 'Q4', $NO_SUID | $NO_DEV | ($read_only ? $READ_ONLY : 0);
    make_folder $target;
    attempt('mount_setattr', $mounts[$index], '', $AT_EMPTY_PATH | $AT_RECURSIVE, $attributes, 32) == 0
      and attach($mounts[$index], $target) == 0
      or die "nothing can be mounted on $target: $!\n";
  }
  syswrite $to_parent, '.';
  sysread $to_parent, my $go, 1 or exit 1;
  call 'setsid';
  scope_signals if one 'scope-signals';
  filter_calls;
  become_user;
  %ENV = map { split /=/, $_, 2 } all 'env';
  exec { one 'run' } all 'run' or die one('run'), ": $!\n";
}

syswrite $status, qq({"child-pid": $child}\n);
close $to_parent;
if (!$beside) {
  map_ids $child;
  syswrite $to_child, '.';
}
my $is_ready = sysread $to_child, my $ready, 1;
my $graders_mounts = $is_ready && $beside && !$within && opened '<', "/proc/$child/ns/mnt";
chdir "/proc/$child/root/proc" or chdir '/proc' if $graders_mounts;
syswrite $to_child, '.' if $is_ready;
# This process is larger than a shell, and Linux is not to choose it when the sandbox runs out of memory.
eval { put '/proc/self/oom_score_adj', '0' };
close $_ for \*STDIN, \*STDOUT, \*STDERR, values %agent;
waitpid $child, 0;
my $code = $? & 127 ? 128 + ($? & 127) : $? >> 8;
kill_all_with $graders_mounts if $graders_mounts;
# Commands can kill a supervisor that is not process 1, so that is no sign of a kill from outside.
$code = 1 if $is_ready && $beside && $code == 137;
syswrite $status, qq({"exit-code": $code}\n);
call 'exit', $code;    # Perl's own would first free all that it holds.
