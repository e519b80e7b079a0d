package e2e

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"
)

func TestAQRCodeLeadsToTheAddressByWhichOthersReachTheLab(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("zbarimg"); err != nil {
		t.Skip("needs zbarimg, of zbar-tools")
	}
	lab := startLab(t, gentle, "--share")
	for _, page := range []string{"/join", "/lessons"} {
		png := writeFile(t, "code.png", lab.want(http.StatusOK, "GET /qr"+page, "", "Host", "lab.example"))
		if read := string(must(exec.Command("zbarimg", "--quiet", "--raw", "--nodbus", png).Output())(t)); read != strings.Replace(lab.url, "127.0.0.1", "lab.example", 1)+page+"\n" {
			t.Errorf("the code for %s reads %q", page, read)
		}
	}
}
