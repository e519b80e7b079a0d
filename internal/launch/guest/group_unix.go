//go:build unix

package guest

import (
	"os"
	"os/exec"
	"syscall"
)

func endGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// endLeftovers is safe after the leader's end, since a group keeps its id while it has a member.
func endLeftovers(leader *os.Process) { _ = endGroup(leader) } // most often there are none

// endWithParent puts a shell in the leader's group, which kills the group when its input closes.
// The system closes it however this process ends, even by kill -9. Call release after the leader's end.
func endWithParent(leader *os.Process) (release func()) {
	watcher := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.Pid}
	input, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return func() {} // with no shell, the guest still ends in every other case
	}
	return func() { _, _ = input.Close(), watcher.Wait() }
}
