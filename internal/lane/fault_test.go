package lane_test

import (
	"encoding/json"
	"testing"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/lane"
	"github.com/retrylab/retrylab/internal/shop"
)

func TestAFaultsJSONIsFlatAndHasTheKeysOfEveryKind(t *testing.T) {
	f := lane.NewFault(shop.Orders, fault.Status)
	f.Action = fault.StatusAction{Status: 503, Handled: true}
	text, err := json.Marshal(f)
	var keys map[string]json.RawMessage
	if err != nil || json.Unmarshal(text, &keys) != nil {
		t.Fatalf("%s, %v", text, err)
	}
	for key, want := range map[string]string{
		"at": `"orders"`, "kind": `"status"`, "enabled": "true", "probability": "1", "first": "0", "intent": "0", "from": `"0s"`, "until": `"none"`,
		"for": `{"p50":"0s","p99":"0s"}`, "status": "503", "retry_after": `"0s"`, "handled": "true", "every": `"0s"`, "after": `"0s"`, "point": `""`,
	} {
		if string(keys[key]) != want {
			t.Errorf("%s is %s, not %s", key, keys[key], want)
		}
	}
	var read lane.Fault
	if err := json.Unmarshal(text, &read); err != nil || read != f {
		t.Errorf("read back %+v, %v", read, err)
	}
}
