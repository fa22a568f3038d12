# Runs the launcher's commands (see src/namespace/starter.ts), and waits for their children too, which Node cannot do.
# So a sandbox needs no process of its own to wait for it. This exits once its input has ended and it has no children.
# Commands inherit descriptors 3 to 5, which are the user namespace with the sandboxes' ids.
#
# A request is a size of ten digits, then words that each end with a NUL: options as NAME=VALUE, `--`, and a command.
# It answers `started PID`, or else `closed`, after which it takes no more. When a child ends it prints `ended PID CODE`,
# with 137 for any signal.
use v5.14;

my ($numbers, $address) = @ARGV;
my %calls = split ' ', $numbers;
my ($NO_HANG, $EXITED, $NO_WAIT, $CHILD_SIGNAL) = (1, 4, 0x1000000, pack 'Q', 1 << 16);
my %status_of;    # By process: its status file, and whether it is a supervisor.

sub must {
  my ($name, @arguments) = @_;
  my $result = syscall $calls{$name}, @arguments;
  $result >= 0 or die "$name: $!\n";
  $result;
}

sub file {
  open my $file, $_[0], $_[1] or die "$_[1]: $!\n";
  $file;
}

sub take {
  my $text = '';
  sysread STDIN, $text, $_[0] - length $text, length $text or return while length $text < $_[0];
  $text;
}

sub connected {
  my $socket;
  socket $socket, 1, 1, 0 and connect $socket, pack('S Z*', 1, $address) or die "$address: $!\n";
  $socket;
}

# True if children remain. A killed one leaves its supervisor to this process. That stays a zombie until its status is
# written, so the server can always find how it ended in one place or the other.
sub reap {
  while (syscall($calls{waitid}, 0, 0, my $found = "\0" x 128, $NO_HANG | $EXITED | $NO_WAIT, 0) == 0) {
    my ($how, $pid, $code) = unpack 'x8 l x4 l x4 l', $found;
    return 1 if !$pid;
    $code += 128 if $how != 1;
    my ($path, $is_supervisor) = @{ delete $status_of{$pid} // [] };
    if (($is_supervisor or $how != 1) and $path and open my $status, '+<', $path) {
      my ($child) = join('', <$status>) =~ /"child-pid": (\d+)/;
      if ($is_supervisor) { syswrite $status, qq({"exit-code": $code}\n) }
      elsif ($child) { $status_of{$child} = [$path, 1] }
    }
    waitpid $pid, 0;
    syswrite STDOUT, "ended $pid @{[$how == 1 ? $code : 137]}\n";
  }
  0;
}

# Joins a sandbox's network, from the user namespace above the one that owns it. No process is left there for nsenter to name.
sub join_network {
  my $network = file '<', "/proc/$_[0]/ns/net";
  my $owner = file '<&=', must 'ioctl', fileno $network, 0xb701;    # NS_GET_USERNS
  my $above = file '<&=', must 'ioctl', fileno $owner, 0xb702;      # NS_GET_PARENT
  must 'setns', fileno $_, 0 for $above, $network;
}

sub become {
  my ($given, $streams, @command) = @_;
  must 'dup3', fileno $streams->[$_], $_, 0 for 0 .. 2;
  close $_ for @$streams;
  must 'setsid';
  $SIG{PIPE} = 'DEFAULT';
  must 'sigprocmask', 1, $CHILD_SIGNAL, 0, 8;
  chdir $given->{cwd} or die "$given->{cwd}: $!\n";
  join_network $given->{network} if $given->{network};
  exec { $command[0] } @command or die "$command[0]: $!\n";
}

$SIG{PIPE} = 'IGNORE';
must 'prctl', 36, 1;    # PR_SET_CHILD_SUBREAPER
must 'sigprocmask', 0, $CHILD_SIGNAL, 0, 8;
my $signals = file '<&=', must 'signalfd', -1, $CHILD_SIGNAL, 8, 0;
vec(my $watched, fileno $signals, 1) = 1;
vec($watched, 0, 1) = 1;
while (reap or vec $watched, 0, 1) {
  select(my $ready = $watched, undef, undef, undef) > 0 or next;
  sysread $signals, my $signal, 128 if vec $ready, fileno $signals, 1;
  next if !vec $ready, 0, 1;
  my @words = (take(take(10) // 0) // '') =~ /([^\0]*)\0/g;
  my @streams = @words ? eval { map { connected } 0 .. 2 } : ();
  my %given;
  $given{$1} = $2 while @words and shift(@words) =~ /^(\w+)=(.*)/s;
  my $pid = @streams ? fork : undef;
  if (!defined $pid) {
    vec($watched, 0, 1) = 0;
    syswrite STDOUT, "closed\n";
  } elsif ($pid) {
    $status_of{$pid} = [$given{status}];
    syswrite STDOUT, "started $pid\n";
  } else {
    become \%given, \@streams, @words;
  }
}
