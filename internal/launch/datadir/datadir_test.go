package datadir_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/launch/datadir"
)

func TestServicesThatStartTogetherAgreeOnOneSecret(t *testing.T) {
	dir := datadir.Dir(filepath.Join(t.TempDir(), "new", "folder"))
	tokens := make([]string, 8)
	var starting sync.WaitGroup
	for i := range tokens {
		starting.Go(func() {
			signer, err := dir.Signer()
			if err != nil {
				t.Error(err)
				return
			}
			tokens[i] = signer.Sign(lane.OrdinaryClaims("demo", time.Unix(4e9, 0)))
		})
	}
	starting.Wait()
	for _, token := range tokens {
		if token != tokens[0] {
			t.Fatal("two secrets were made")
		}
	}
}

func TestAnEmptySecretIsRefusedByName(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	if err := os.WriteFile(dir.File("secret"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := dir.Signer(); err == nil || !strings.Contains(err.Error(), dir.File("secret")) {
		t.Error(err)
	}
}

func TestTheCertificateIsKeptAndNamesLoopback(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	first, err := dir.Certificate()
	if err != nil {
		t.Fatal(err)
	}
	again, err := dir.Certificate()
	if err != nil || !again.Leaf.Equal(first.Leaf) || first.Leaf.VerifyHostname("localhost") != nil || first.Leaf.VerifyHostname("127.0.0.1") != nil {
		t.Errorf("%v, for %v %v", err, first.Leaf.DNSNames, first.Leaf.IPAddresses)
	}
}
