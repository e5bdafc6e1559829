// Package seal encrypts and fingerprints under one key. It knows nothing of what it seals.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
)

// KeySize is the length of a Key.
const KeySize = 32

// A sealed value is a format byte, a salt, and AES-256-GCM under a key made from that salt. One key
// with random nonces is safe for 2^32 messages only, which a busy gateway writes in weeks.
const (
	format     = 1
	saltSize   = 24
	HeaderSize = 1 + saltSize
)

// Errors of Open.
var (
	ErrBroken = errors.New("it is damaged, or was sealed under another key or for another place")
	ErrNewer  = errors.New("it was sealed by a newer version of tofugate")
)

var nonce [12]byte // every message has a key of its own

// Key is a secret key.
type Key [KeySize]byte

// NewKey returns a random key.
func NewKey() *Key {
	var k Key
	rand.Read(k[:])
	return &k
}

// Seal encrypts a value, and binds it to its place: it opens nowhere else.
func (k *Key) Seal(plain []byte, place string) []byte {
	sealed := make([]byte, HeaderSize, HeaderSize+len(plain)+aes.BlockSize)
	sealed[0] = format
	rand.Read(sealed[1:])
	return k.cipher(sealed).Seal(sealed, nonce[:], plain, []byte(place))
}

// Open decrypts what Seal made for the same place.
func (k *Key) Open(sealed []byte, place string) ([]byte, error) {
	if len(sealed) < HeaderSize {
		return nil, ErrBroken
	}
	if sealed[0] > format {
		return nil, ErrNewer
	}
	plain, err := k.cipher(sealed[:HeaderSize]).Open(nil, nonce[:], sealed[HeaderSize:], []byte(place))
	if err != nil {
		return nil, ErrBroken
	}
	return plain, nil
}

func (k *Key) cipher(header []byte) cipher.AEAD {
	block, err := aes.NewCipher(k.Sum("seal", string(header)))
	if err != nil {
		panic(err) // a sum is a valid key
	}
	aead, err := cipher.NewGCM(block)
	if err != nil {
		panic(err) // AES has the block size of GCM
	}
	return aead
}

// Sum is a keyed hash of the parts. Sums made for different purposes never collide.
func (k *Key) Sum(purpose string, parts ...string) []byte {
	message := append([]byte(purpose), 0)
	for _, part := range parts {
		message = append(binary.AppendUvarint(message, uint64(len(part))), part...)
	}
	mac := hmac.New(sha256.New, k[:])
	mac.Write(message)
	return mac.Sum(nil)
}
