//go:build unix

package guest

import (
	"os"
	"syscall"
)

func endGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// endLeftovers is safe after the leader's end, since a group keeps its id while it has a member.
func endLeftovers(leader *os.Process) { _ = endGroup(leader) } // most often there are none
