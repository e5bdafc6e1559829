package backend

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

type answer struct {
	status int
	body   any
	effect Effect
}

func refusal(status int, message string) answer {
	return answer{status, map[string]string{"message": message}, None}
}

// A commit carries out a request, under the lock. sent has the id or the name from the URL.
type commit func(sent Object) answer

func (b *Backend) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /objects", b.handle(b.create))
	mux.Handle("GET /objects", b.handle(func(sent Object) answer {
		return answer{http.StatusOK, b.named(sent.Name), Read}
	}))
	mux.Handle("GET /search", b.handle(func(Object) answer {
		return answer{http.StatusOK, b.all(), Read}
	}))
	mux.Handle("GET /objects/{id}", b.handleStored(func(stored, _ Object) answer {
		return answer{http.StatusOK, stored, Read}
	}))
	mux.Handle("PUT /objects/{id}", b.handleStored(func(_, sent Object) answer {
		return answer{http.StatusOK, b.put(sent), Updated}
	}))
	mux.Handle("POST /objects/{id}/confirm", b.handleStored(func(stored, _ Object) answer {
		stored.Confirmed = true
		return answer{http.StatusOK, b.put(stored), Confirmed}
	}))
	mux.Handle("DELETE /objects/{id}", b.handleStored(func(stored, _ Object) answer {
		b.delete(stored.ID)
		return answer{http.StatusOK, stored, Deleted}
	}))
	return mux
}

func (b *Backend) create(sent Object) answer {
	sent.Confirmed = false
	if b.options.Duplicates == Allow {
		return answer{http.StatusCreated, b.put(sent), Created}
	}
	switch taken := b.named(sent.Name); {
	case len(taken) == 0:
		return answer{http.StatusCreated, b.put(sent), Created}
	case b.options.Duplicates == Overwrite:
		sent.ID = taken[0].ID
		return answer{http.StatusCreated, b.put(sent), Overwritten}
	}
	return refusal(http.StatusConflict, "an object with this name already exists")
}

// handleStored is handle for a route that names an object.
func (b *Backend) handleStored(do func(stored, sent Object) answer) http.Handler {
	return b.handle(func(sent Object) answer {
		if stored, ok := b.objects[sent.ID]; ok {
			return do(stored.Object, sent)
		}
		return refusal(http.StatusNotFound, "object not found")
	})
}

// handle puts the ledger, the options and the faults around a commit.
func (b *Backend) handle(do commit) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent := Object{Name: r.URL.Query().Get("name")}
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil && !errors.Is(err, io.EOF) {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		sent.ID = r.PathValue("id")
		token := strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer"))
		entry, injection := b.admit(Request{Method: r.Method, Path: r.URL.Path, Token: token}, sent)

		time.Sleep(b.options.Latency)
		if injection != nil && !injection.fault.AfterCommit && injection.strike(w) {
			return
		}
		result := refusal(http.StatusUnauthorized, "invalid token")
		if b.options.ValidToken == nil || b.options.ValidToken(token) {
			if b.options.Owner != nil && r.ContentLength != 0 {
				sent.Owner = b.options.Owner(sent)
			}
			result = b.commit(entry, do, sent)
		}
		if injection != nil && injection.fault.AfterCommit && injection.strike(w) {
			return
		}
		w.WriteHeader(result.status)
		_ = json.NewEncoder(w).Encode(result.body) // The client may have gone.
	})
}

// admit enters a request in the ledger, and returns its place there and its fault.
func (b *Backend) admit(r Request, sent Object) (int, *Injection) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if stored, ok := b.objects[sent.ID]; ok {
		r.Name = stored.Name
	}
	r.Name = cmp.Or(r.Name, sent.Name)
	b.ledger = append(b.ledger, r)
	return len(b.ledger) - 1, b.takeFault(r)
}

func (b *Backend) commit(entry int, do commit, sent Object) answer {
	b.mu.Lock()
	defer b.mu.Unlock()
	result := do(sent)
	b.ledger[entry].Effect = result.effect
	return result
}
