package stack

import "syscall"

// OwnGroup puts a process in a group of its own, where a Ctrl-C at the terminal does not reach it.
func OwnGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
