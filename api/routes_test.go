package api

import (
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

func rootDocument(t *testing.T) *doc.Node {
	t.Helper()
	root, err := doc.Parse([]byte(tofugate.OpenAPI()), doc.YAML)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestTheRootDocumentHasEveryRouteAndNoOther(t *testing.T) {
	var routed, described []string
	s := &server{config: &config.Config{}, log: slog.New(slog.DiscardHandler)}
	err := chi.Walk(s.routes(http.NotFoundHandler()), func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		routed = append(routed, method+" "+route)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range rootDocument(t).Get("paths").Fields {
		for _, entry := range path.Value.Fields {
			if entry.Value.Get("responses") != nil {
				described = append(described, strings.ToUpper(entry.Key)+" "+path.Key)
			}
		}
	}
	slices.Sort(routed)
	slices.Sort(described)
	if diff := cmp.Diff(routed, described); diff != "" {
		t.Errorf("routes (-api.go +openapi.yaml):\n%s", diff)
	}
}

func TestNoBasePathCanBeTakenForARoute(t *testing.T) {
	parse := func(basePath string) (*config.Config, error) {
		return config.Parse([]byte("{version: 1, base_path: '"+basePath+"'}"), "tofugate.yaml", config.Options{})
	}
	for given, want := range map[string]string{"/": "", "/infra/": "/infra", "/api/v1": "/api/v1", "/v1.2": "/v1.2"} {
		if cfg, err := parse(given); err != nil || cfg.BasePath != want {
			t.Errorf("%s: got %+v, %v", given, cfg, err)
		}
	}
	refused := []string{"", "infra", "//host", "/a//b", "/a/../b", "/a b", "/a%2Fb", "/a?b", "/{a}", "https://example.com/infra"}
	for _, path := range rootDocument(t).Get("paths").Fields {
		if first := strings.Split(path.Key, "/")[1]; first != "" {
			refused = append(refused, "/"+first, "/"+first+"/infra")
		}
	}
	for _, given := range refused {
		if _, err := parse(given); err == nil || !strings.Contains(err.Error(), "base_path") {
			t.Errorf("%q: got %v", given, err)
		}
	}
}

func TestTheRootDocumentHasEveryCodeWithItsStatus(t *testing.T) {
	want, got := map[string]string{}, map[string]string{}
	for _, code := range problem.Codes() {
		want[string(code)] = strconv.Itoa(code.Status())
	}
	table := rootDocument(t).At("/components/schemas/Problem/properties/code/description").Text
	for _, row := range regexp.MustCompile(`\| (\d+) \| (.*) \|`).FindAllStringSubmatch(table, -1) {
		for code := range strings.SplitSeq(row[2], ", ") {
			got[strings.Trim(code, "`")] = row[1]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("codes (-problem +openapi.yaml):\n%s", diff)
	}
}
