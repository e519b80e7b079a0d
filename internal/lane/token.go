package lane

import (
	"fmt"
	"reflect"
	"time"

	"github.com/golang-jwt/jwt/v5"
	lru "github.com/hashicorp/golang-lru/v2"
)

// verifiedTokens is enough for every lane and guest of several rounds.
const verifiedTokens = 1024

// Signer turns claims into bearer tokens and back.
type Signer struct {
	secret []byte
	// verified spares each request the signature check and the decoding of the settings.
	verified *lru.Cache[string, *Claims]
}

// payload is written with packedClaims, and read with Claims.
type payload[C packedClaims | Claims] struct {
	jwt.RegisteredClaims
	Lane *C `json:"lane,omitempty"`
}

// packedClaims leaves out each service whose settings are the defaults, since a token travels
// with every request.
type packedClaims struct {
	Claims
	Gateway  *Gateway     `json:"gateway,omitempty"`
	Orders   *Orders      `json:"orders,omitempty"`
	Payments *Payments    `json:"payments,omitempty"`
	Faults   []tokenFault `json:"faults,omitempty"`
}

func pack(claims *Claims) *packedClaims {
	usual := Defaults()
	packed := &packedClaims{*claims, unless(claims.Gateway, usual.Gateway), unless(claims.Orders, usual.Orders), unless(claims.Payments, usual.Payments), nil}
	for _, f := range claims.Faults {
		packed.Faults = append(packed.Faults, tokenFault{f})
	}
	return packed
}

func unless[T any](settings, usual T) *T {
	if reflect.DeepEqual(settings, usual) {
		return nil
	}
	return &settings
}

// NewSigner signs with secret.
func NewSigner(secret []byte) *Signer {
	verified, _ := lru.New[string, *Claims](verifiedTokens) // fails only for a size below 1
	return &Signer{secret: secret, verified: verified}
}

// Sign makes a token.
func (s *Signer) Sign(claims *Claims) string {
	c := payload[packedClaims]{Subject: claims.Tenant, ExpiresAt: jwt.NewNumericDate(claims.Expires)}
	if !claims.Ordinary() {
		c.Lane = pack(claims)
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, c).SignedString(s.secret)
	if err != nil {
		panic(fmt.Sprintf("lane: signing claims: %v", err)) // HMAC takes any key, and claims always encode
	}
	return token
}

// Verify returns the claims of a token. They are shared and must not be changed.
func (s *Signer) Verify(token string) (*Claims, error) {
	if claims, known := s.verified.Get(token); known && time.Now().Before(claims.Expires) {
		return claims, nil
	}
	claims := &Claims{Services: Defaults().Services} // for whatever the token leaves out
	c := payload[Claims]{Lane: claims}
	_, err := jwt.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return s.secret, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithExpirationRequired(), jwt.WithStrictDecoding())
	if err != nil {
		return nil, err
	}

	claims.Tenant, claims.Expires = c.Subject, c.ExpiresAt.Time
	s.verified.Add(token, claims)
	return claims, nil
}
