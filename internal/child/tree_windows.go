package child

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A tree is a Job Object. Windows ends it when our handle closes, even if we crash.
type tree struct{ job windows.Handle }

// loginPath is empty because programs started from the desktop get the whole PATH.
func loginPath() string { return "" }

func startTree(cmd *exec.Cmd) (*tree, error) {
	// Suspended, so that it starts nothing before it is in the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	if ext := strings.ToLower(filepath.Ext(cmd.Path)); ext == ".cmd" || ext == ".bat" {
		system, err := windows.GetSystemDirectory()
		if err != nil {
			return nil, err
		}
		if cmd.SysProcAttr.CmdLine, err = batchCommandLine(cmd.Path, cmd.Args[1:]); err != nil {
			return nil, err
		}
		cmd.Path = filepath.Join(system, "cmd.exe")
	}

	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("make a job object: %w", err)
	}
	t := &tree{job}
	if err := spawn(cmd); err != nil {
		t.release()
		return nil, err
	}
	if err := t.adopt(cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.release()
		return nil, fmt.Errorf("put it in a job object: %w", err)
	}
	return t, nil
}

// adopt puts a suspended process in the job and lets it run.
func (t *tree) adopt(pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	// os/exec does not keep the thread's handle, which ResumeThread would need.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// Windows has no TERM, and ending a job spares none of its processes.
func (t *tree) terminate()  { t.kill() }
func (t *tree) kill()       { _ = windows.TerminateJobObject(t.job, 1) }
func (t *tree) empty() bool { return true }
func (t *tree) release()    { _ = windows.CloseHandle(t.job) }
