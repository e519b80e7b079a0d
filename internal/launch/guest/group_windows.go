package guest

import (
	"os"
	"os/exec"
	"strconv"
)

func endGroup(leader *os.Process) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}

// endLeftovers does nothing: Windows finds a tree of processes only by its living root.
func endLeftovers(*os.Process) {}

// endWithParent does nothing: on Windows, a guest outlives a retrylab that is killed.
func endWithParent(*os.Process) (release func()) { return func() {} }
