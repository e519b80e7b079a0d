package judge

import (
	"bytes"
	"encoding/json"
	"maps"
	"testing"
)

func FuzzReadBody(f *testing.F) {
	f.Add("", []byte(`{"amount": 1200.0, "id": "0123456789abcdef", "items": [null, true, 1e400]}`))
	f.Add("application/x-www-form-urlencoded", []byte("a=1&a=2&b=%zz"))
	f.Add("multipart/form-data; boundary=x", []byte("--x\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n--x--\r\n"))
	f.Add("text/plain", []byte{})
	f.Fuzz(func(t *testing.T, contentType string, content []byte) {
		body := ReadBody(contentType, content)
		if body.Digest == "" || len(body.IDs) > maxIDs {
			t.Errorf("%q is read as %+v", content, body)
		}
		retry := content
		var compact bytes.Buffer
		if json.Compact(&compact, content) == nil {
			retry = compact.Bytes()
		}
		if body.differs(ReadBody(contentType, retry)) || !maps.Equal(Fields(contentType, content), Fields(contentType, retry)) {
			t.Errorf("%q differs from %q", content, retry)
		}
	})
}
