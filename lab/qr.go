package lab

import (
	"net/http"
	"net/url"
	"regexp"

	qr "github.com/piglig/go-qr"

	"github.com/retrylab/retrylab/internal/server/loopback"
	"github.com/retrylab/retrylab/internal/shop"
)

// invitation is where others find the lab.
type invitation struct {
	Address string
	// Reachable is false if only this machine can use the address.
	Reachable bool
}

// Parts cuts the address where a line may break without splitting a number.
func (i invitation) Parts() []string {
	return regexp.MustCompile(`^\w+://|:?[^:]+|:`).FindAllString(i.Address, -1)
}

func (l *Lab) invitation(r *http.Request) invitation {
	address := reachable(l.Address, r)
	target, err := url.Parse(address)
	return invitation{address, err == nil && !loopback.Is(target.Hostname())}
}

// serveQR answers with a QR code of one of the lab's pages, at the address by which others reach it.
func (l *Lab) serveQR(path string) http.HandlerFunc {
	const pixelsPerModule, quietZone = 8, 4
	return func(w http.ResponseWriter, r *http.Request) {
		var png []byte
		code, err := qr.EncodeText(l.invitation(r).Address+path, qr.Low) // a screen has no scratches, and larger modules read from further away
		if err == nil {
			png, err = code.ToPNGBytes(qr.NewQrCodeImgConfig(pixelsPerModule, quietZone))
		}
		if err != nil {
			refuse(w, http.StatusBadRequest, "the lab's address does not fit a QR code", "Reach the lab by a shorter name.")
			return
		}
		shop.Answer{Status: http.StatusOK, ContentType: "image/png", Body: png}.Write(w)
	}
}
