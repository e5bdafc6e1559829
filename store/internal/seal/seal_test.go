package seal

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var (
	anyBytes = rapid.SliceOf(rapid.Byte())
	anyKey   = rapid.Map(rapid.SliceOfN(rapid.Byte(), KeySize, KeySize), func(b []byte) *Key { return (*Key)(b) })
)

func TestOpenReturnsWhatWasSealed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, plain, place := anyKey.Draw(t, "key"), anyBytes.Draw(t, "plain"), rapid.String().Draw(t, "place")
		sealed := key.Seal(plain, place)
		if got, err := key.Open(sealed, place); err != nil || !bytes.Equal(got, plain) {
			t.Fatalf("opened %q, %v", got, err)
		}
		if len(plain) >= 8 && bytes.Contains(sealed, plain) {
			t.Fatal("the value is in clear")
		}
		// The nonce is fixed, so a salt that was used twice would give both values away.
		if again := key.Seal(plain, place); bytes.Equal(again[:HeaderSize], sealed[:HeaderSize]) || bytes.Equal(again[HeaderSize:], sealed[HeaderSize:]) {
			t.Fatal("two sealings share a key")
		}
	})
}

func TestOpenRefusesAnyChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, place := anyKey.Draw(t, "key"), rapid.String().Draw(t, "place")
		sealed := key.Seal(anyBytes.Draw(t, "plain"), place)
		bit := byte(1) << rapid.IntRange(0, 7).Draw(t, "bit")
		switch rapid.SampledFrom([]string{"key", "place", "flip", "cut", "extend"}).Draw(t, "change") {
		case "key":
			key[rapid.IntRange(0, KeySize-1).Draw(t, "at")] ^= bit
		case "place":
			place += rapid.StringN(1, -1, -1).Draw(t, "more")
		case "flip":
			sealed[rapid.IntRange(1, len(sealed)-1).Draw(t, "at")] ^= bit
		case "cut":
			sealed = sealed[:rapid.IntRange(0, len(sealed)-1).Draw(t, "at")]
		case "extend":
			sealed = append(sealed, bit)
		}
		if plain, err := key.Open(sealed, place); !errors.Is(err, ErrBroken) || plain != nil {
			t.Fatalf("opened %q, %v", plain, err)
		}
	})
}

func TestOpenKnowsOneFormat(t *testing.T) {
	key := NewKey()
	for first, want := range map[byte]error{format - 1: ErrBroken, format + 1: ErrNewer} {
		sealed := key.Seal([]byte("value"), "place")
		sealed[0] = first
		if _, err := key.Open(sealed, "place"); !errors.Is(err, want) {
			t.Errorf("format %d: got %v, want %v", first, err, want)
		}
	}
}

func TestSumsAreEqualOnlyForEqualInput(t *testing.T) {
	// So few letters that the parts often join to the same text.
	parts := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune{0, 1, 'a'}), 0, 2, -1), 0, 3)
	purposes := rapid.SampledFrom([]string{"label", "labela"})
	rapid.Check(t, func(t *rapid.T) {
		key := anyKey.Draw(t, "key")
		p, q, a, b := purposes.Draw(t, "p"), purposes.Draw(t, "q"), parts.Draw(t, "a"), parts.Draw(t, "b")
		if equal := bytes.Equal(key.Sum(p, a...), key.Sum(q, b...)); equal != (p == q && slices.Equal(a, b)) {
			t.Fatalf("equal sums: %t", equal)
		}
		if bytes.Equal(key.Sum(p, a...), NewKey().Sum(p, a...)) {
			t.Fatal("the sum does not depend on the key")
		}
	})
}

// Stores hold these forms, so they must never change. The values come from another implementation
// of HMAC and AES-GCM.
func TestStoredForms(t *testing.T) {
	var key Key
	if got := hex.EncodeToString(key.Sum("claim", "a", "bc")); got != "b7c953fed97740f66042a1b0cfac15986e4ca2c16b36a4373a8675d46450c162" {
		t.Errorf("the sum is %s", got)
	}
	sealed, err := hex.DecodeString("01000102030405060708090a0b0c0d0e0f101112131415161727c81c5624817f9b0a762004768d4598e7c264f90c")
	if err != nil {
		t.Fatal(err)
	}
	if plain, err := key.Open(sealed, "place"); err != nil || string(plain) != "value" {
		t.Errorf("opened %q, %v", plain, err)
	}
}
