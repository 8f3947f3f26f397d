// Package slurmtest runs a real Slurm of one node for a test, in a network namespace of its own.
package slurmtest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"jobrunner/internal/testenv"
)

// The cluster's one partition, and how many cores and stand-in GPUs its node has.
const (
	Partition = "beam"
	Cores     = 4
	GPUs      = 2
)

// Cluster is a Slurm that runs until the test ends.
type Cluster struct {
	tb   testing.TB
	dir  string
	host int // the process that holds the namespace
}

// Start skips the test unless Slurm and MUNGE are installed, and the user is root and may make namespaces.
func Start(tb testing.TB) *Cluster {
	tb.Helper()
	for _, name := range []string{"slurmctld", "slurmd", "sbatch", "munged", "munge", "unmunge", "unshare", "nsenter", "ip", "mknod"} {
		testenv.Program(tb, name)
	}
	if said, err := exec.Command("unshare", "--net", "true").CombinedOutput(); err != nil || os.Getuid() != 0 {
		tb.Skipf("a Slurm for the test needs root and a network namespace: %s", said)
	}
	c := &Cluster{tb: tb, dir: testenv.Must(os.MkdirTemp("", "slurm"))(tb)} // a socket's path must be short
	tb.Cleanup(func() { _ = os.RemoveAll(c.dir) })
	c.configure()
	c.host = c.daemon(exec.Command("unshare", "--net", "munged", "--foreground", "--force", "--num-threads=8", "--socket="+c.path("munge"),
		"--key-file="+c.path("key"), "--pid-file="+c.path("munged.pid"), "--seed-file="+c.path("seed")))
	c.Await("MUNGE", c.vouches)
	c.Run("ip", "link", "set", "lo", "up")
	c.Run("ip", "address", "add", "127.0.0.2/8", "dev", "lo") // names resolve only if there is an address besides 127.0.0.1
	c.daemon(c.Enter(exec.Command("slurmctld", "-D", "-i")))
	c.Await("the controller", func() bool { return c.Enter(exec.Command("sinfo")).Run() == nil })
	c.daemon(c.Enter(exec.Command("slurmd", "-D", "-N", "node")))
	tb.Cleanup(c.drain)
	c.Await("the node", func() bool {
		state, _ := c.Enter(exec.Command("sinfo", "--noheader", "--format=%t")).Output()
		return strings.TrimSpace(string(state)) == "idle"
	})
	return c
}

// vouches reports whether munged makes a credential and takes it back. Its socket exists before it listens.
func (c *Cluster) vouches() bool {
	socket := "--socket=" + c.path("munge")
	credential, err := exec.Command("munge", "--no-input", socket).Output()
	if err != nil {
		return false
	}
	decode := exec.Command("unmunge", socket)
	decode.Stdin = bytes.NewReader(credential)
	return decode.Run() == nil
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

const configuration = `ClusterName=test
SlurmctldHost=HOST(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
MessageTimeout=60
AuthInfo=socket=DIR/munge
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
GresTypes=gpu
NodeName=node NodeHostname=HOST NodeAddr=127.0.0.1 CPUs=%d RealMemory=4000 Gres=gpu:%d
PartitionName=%s Nodes=node State=UP
`

func (c *Cluster) configure() {
	host, _, _ := strings.Cut(testenv.Must(os.Hostname())(c.tb), ".")
	fill := strings.NewReplacer("HOST", host, "DIR", c.dir).Replace
	err := errors.Join(
		os.WriteFile(c.path("slurm.conf"), []byte(fill(fmt.Sprintf(configuration, Cores, GPUs, Partition))), 0o644),
		os.WriteFile(c.path("gres.conf"), []byte(fill(fmt.Sprintf("Name=gpu File=DIR/gpu[0-%d]\n", GPUs-1))), 0o644),
		os.WriteFile(c.path("key"), []byte(rand.Text()+rand.Text()), 0o600),
	)
	if err != nil {
		c.tb.Fatal(err)
	}
	for i := range GPUs { // Slurm takes only device nodes; these are twins of /dev/null
		if said, err := exec.Command("mknod", c.path(fmt.Sprint("gpu", i)), "c", "1", "3").CombinedOutput(); err != nil {
			c.tb.Skipf("the node's GPUs need device nodes: %s", said)
		}
	}
}

// daemon starts a process that the end of the test stops by its id.
func (c *Cluster) daemon(cmd *exec.Cmd) int {
	log := testenv.Must(os.CreateTemp(c.dir, "log"))(c.tb)
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		c.tb.Fatal(err)
	}
	c.tb.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have died
		overdue := time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		if overdue.Stop(); c.tb.Failed() {
			said, _ := os.ReadFile(log.Name())
			c.tb.Logf("%q said:\n%s", cmd.Args, said[max(0, len(said)-3000):])
		}
	})
	return cmd.Process.Pid
}

// Enter makes a command run where the cluster is, and no other can be reached.
func (c *Cluster) Enter(cmd *exec.Cmd) *exec.Cmd {
	cmd.Args = append([]string{"nsenter", "--net", "--target", strconv.Itoa(c.host), "--", cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.Env = testenv.Program(c.tb, "nsenter"), append(cmd.Environ(), "SLURM_CONF="+c.path("slurm.conf"))
	return cmd
}

// Run gives the output of a command that must succeed.
func (c *Cluster) Run(name string, args ...string) string {
	c.tb.Helper()
	said, err := c.Enter(exec.Command(name, args...)).CombinedOutput()
	if err != nil {
		c.tb.Fatalf("%s %q: %v\n%s", name, args, err, said)
	}
	return string(said)
}

// Await fails the test if something takes minutes to come about.
func (c *Cluster) Await(what string, done func() bool) {
	c.tb.Helper()
	for start := time.Now(); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			c.tb.Fatalf("still waiting for %s", what)
		}
	}
}

// Idle waits until no job is left in the queue.
func (c *Cluster) Idle() {
	c.tb.Helper()
	c.Await("the queue to empty", func() bool {
		queue, err := c.Enter(exec.Command("squeue", "--noheader")).Output()
		return err == nil && len(queue) == 0
	})
}

// drain ends the jobs of a test that has failed, which would outlive the daemons.
func (c *Cluster) drain() {
	c.Run("scancel", "--partition", Partition)
	c.Idle()
}
