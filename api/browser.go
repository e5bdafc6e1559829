package api

import (
	"embed"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"slices"

	swaggerui "github.com/swaggo/files/v2"

	"github.com/tofugate/tofugate/internal/config"
)

//go:embed browser
var browser embed.FS

var browserPage = template.Must(template.ParseFS(browser, "browser/index.html"))

// browserPolicy keeps the page, and so the token that is typed into it, to this gateway. A provider's
// descriptions are rendered there, and may link to images elsewhere.
const browserPolicy = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

var browserFiles = map[string]struct {
	from              fs.FS
	path, contentType string
}{
	"picker.js":            {browser, "browser/picker.js", "text/javascript; charset=utf-8"},
	"picker.css":           {browser, "browser/picker.css", "text/css; charset=utf-8"},
	"swagger-ui-bundle.js": {swaggerui.FS, "swagger-ui-bundle.js", "text/javascript; charset=utf-8"},
	"swagger-ui.css":       {swaggerui.FS, "swagger-ui.css", "text/css; charset=utf-8"},
}

func toBrowser(c *call) error {
	c.locate("/docs")
	c.w.WriteHeader(http.StatusFound)
	return nil
}

// browse serves the API browser. Its query is for the page's script to read.
func (s *server) browse(c *call) error {
	type entry struct{ Name, Provider string }
	var entries []entry
	protected := slices.Contains(c.as.Config.Protect, config.ProtectOpenAPI)
	types := c.as.OpenAPI.Types()
	if protected {
		types = nil // the script asks for them, once it has a token
	}
	for _, t := range types {
		e := entry{Name: t.As}
		if t.Provider != nil {
			e.Provider = t.Provider.Name
		}
		entries = append(entries, e)
	}
	c.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	c.w.Header().Set("Content-Security-Policy", browserPolicy)
	page := map[string]any{"Base": c.as.Config.BasePath, "Types": entries, "Protected": protected}
	_ = browserPage.Execute(c.w, page) // it fails only if the caller has gone
	return nil
}

func browserFile(c *call) error {
	file, ok := browserFiles[c.param("file")]
	if !ok {
		return noRoute(c)
	}
	content, err := file.from.Open(file.path)
	if err != nil {
		return err
	}
	defer content.Close()
	c.w.Header().Set("Content-Type", file.contentType)
	_, _ = io.Copy(c.w, content) // if the caller has gone, there is nobody to tell
	return nil
}
