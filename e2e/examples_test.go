//go:build external && unix

package e2e

import (
	"os/exec"
	"testing"
)

const examples = "../examples/"

func TestExternalTheNaiveShellExampleFailsAndTheCorrectOnePasses(t *testing.T) {
	wantNaiveToFail(t, []string{examples + "shell/naive.sh"}, []string{examples + "shell/correct.sh"})
}

func TestExternalTheNaivePythonExampleFailsAndTheCorrectOnePasses(t *testing.T) {
	wantNaiveToFail(t, []string{"python3", examples + "python/naive.py"}, []string{"python3", examples + "python/correct.py"})
}

func TestExternalCurlsOwnRetryIsSafeOnlyWithAFixedKey(t *testing.T) {
	curl := examples + "shell/curl-retry.sh"
	if _, lane := judgeGuest(t, 1, "run", examples+"keyless.yaml", "--json", "--", curl); lane.Duplicates == 0 || lane.WrongReferences[0].FirstAttempts[0].Key != "" {
		t.Errorf("with no key: %+v", lane)
	}
	if _, lane := judgeGuest(t, 0, "run", examples+"keyed.yaml", "--json", "--", curl, "key"); lane.Replayed == 0 {
		t.Errorf("with a key: %+v", lane)
	}
}

func TestExternalTheRoomsStartersRunAndLeaveWorkToDo(t *testing.T) {
	lab := startLab(t, gentle)
	lab.do("/do/pause")
	for language, interpreter := range map[string]string{"curl": "bash", "Python": "python3"} {
		guest := lab.join(language)
		// The last order's curl may time out, which is no fault of the script's.
		printed, _ := exec.CommandContext(t.Context(), interpreter, "-c", guest.code("starter-"+language)).CombinedOutput()
		t.Logf("%s", printed)
		guest.await("each order was sent once, and some were lost", func(row boardRow) bool {
			return row.Attempts == 20 && row.Placed > 0 && row.Missing > 0 && row.Duplicates == 0
		})
	}
}
