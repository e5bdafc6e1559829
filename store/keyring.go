package store

import (
	"slices"

	"github.com/tofugate/tofugate/store/internal/seal"
)

// keyring is every data key that a store has had, the oldest first. The last is the current one, and
// their number is the id of its row in `keys`. Its bytes are a stored format: they are what is wrapped.
type keyring []*seal.Key

// parseKeyring returns nil for bytes that are no keyring.
func parseKeyring(data []byte) (ring keyring) {
	if len(data)%seal.KeySize != 0 {
		return nil
	}
	for key := range slices.Chunk(data, seal.KeySize) {
		ring = append(ring, (*seal.Key)(key))
	}
	return ring
}

func (ring keyring) bytes() (data []byte) {
	for _, key := range ring {
		data = append(data, key[:]...)
	}
	return data
}

func (ring keyring) current() *seal.Key { return ring[len(ring)-1] }

// open opens what any of the keys sealed.
func (ring keyring) open(sealed []byte, place string) (plain []byte, err error) {
	for _, key := range slices.Backward(ring) {
		if plain, err = key.Open(sealed, place); err == nil {
			break
		}
	}
	return plain, err
}

// sum hashes a text that the store keeps no copy of. Each key hashes the sum of the one before, so
// that a rotation needs only the stored sum.
func (ring keyring) sum(purpose, text string) []byte {
	sum := ring[0].Sum(purpose, text)
	for _, key := range ring[1:] {
		sum = sumAgain(key, sum)
	}
	return sum
}

func sumAgain(key *seal.Key, sum []byte) []byte { return key.Sum("rotated", string(sum)) }
