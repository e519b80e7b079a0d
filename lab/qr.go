package lab

import (
	"net/http"

	qr "github.com/piglig/go-qr"

	"github.com/retrylab/retrylab/internal/shop"
)

// serveQR answers with a QR code of one of the lab's pages, at the address by which others reach it.
func (l *Lab) serveQR(path string) http.HandlerFunc {
	const pixelsPerModule, quietZone = 8, 4
	return func(w http.ResponseWriter, r *http.Request) {
		var png []byte
		code, err := qr.EncodeText(reachable(l.Address, r)+path, qr.Medium)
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
