package engine

import (
	"strings"
	"testing"
)

func TestShortlist(t *testing.T) {
	for _, c := range []struct {
		offered, after, want string
		more                 bool
	}{
		{"", "", "", false},
		{"cab", "", "abc", false},
		{"cab", "a", "bc", false},
		{"bbbbbbbbaaaa", "", "ab", false},
		{"dcba", "", "abc", true},
		{"zyxwvutsrqponmlkjihgfedcba", "c", "def", true},
		{"abcdefghijklmnopqrstuvwxyz", "w", "xyz", false},
	} {
		l := shortlist{after: c.after, size: 3}
		for _, position := range c.offered {
			l.offer(candidate{position: string(position)})
			if len(l.kept) >= 2*l.size {
				t.Fatalf("%q: it holds %d candidates", c.offered, len(l.kept))
			}
		}
		kept, more := l.result()
		var got strings.Builder
		for _, k := range kept {
			got.WriteString(k.position)
		}
		if got.String() != c.want || more != c.more {
			t.Errorf("%q after %q: got %q, %t", c.offered, c.after, &got, more)
		}
	}
}
